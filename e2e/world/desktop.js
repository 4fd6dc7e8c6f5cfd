import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { eventually } from './wait.js';

const run = promisify(execFile);

/** Options for a test that needs X11 or D-Bus. On a Mac the other tests use the real screen. */
export const linuxOnly = { skip: process.platform !== 'linux' && 'needs X11' };

/** A private screen with a window manager, and a keyboard. */
export class Desktop {
  env = {};
  #processes = [];

  async start() {
    if (linuxOnly.skip) return this;
    const screen = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1280x800x24', '-nolisten', 'tcp', '-noreset'], { stdio: ['ignore', 'pipe', 'ignore'] });
    this.#processes.push(screen);
    await once(screen, 'spawn');
    const [number] = await once(screen.stdout, 'data');
    this.env = { PATH: process.env.PATH, DISPLAY: `:${String(number).trim()}` };
    this.#processes.push(spawn('openbox', { env: this.env, stdio: 'ignore' }));
    await eventually(() => this.xdotool('get_num_desktops'));
    return this;
  }

  async xdotool(...args) {
    return (await run('xdotool', args, { env: this.env })).stdout.trim();
  }

  stop() {
    for (const child of this.#processes.reverse()) child.kill();
  }
}
