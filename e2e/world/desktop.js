import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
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
    const screen = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1280x800x24', '-nolisten', 'tcp', '-noreset', '-extension', 'GLX'], { stdio: ['ignore', 'pipe', 'ignore'] });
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

  async activeWindow() {
    return Number(await this.xdotool('getactivewindow').catch(() => 0));
  }

  activate(window) {
    return this.xdotool('windowactivate', '--sync', String(window));
  }

  /** Starts an app that is not Chrome, and gives it the keyboard. */
  async openApp() {
    const name = `app-${this.#processes.length}`;
    const app = this.#start('stdbuf', '-oL', 'xev', '-name', name, '-event', 'keyboard');
    let log = '';
    app.stdout.on('data', (text) => (log += text));
    const window = Number(await eventually(() => this.xdotool('search', '--onlyvisible', '--name', `^${name}$`)));
    await this.activate(window);
    return {
      window,
      // Only a key that goes down has this line.
      typed: () => Array.from(log.matchAll(/XmbLookupString gives 1 bytes: \(\w+\) "(.)"/g), ([, key]) => key).join(''),
      close: () => (app.kill(), once(app, 'exit')),
    };
  }

  /** Notes how long a `window`, or else the one that has the keyboard now, is `away` each time, in milliseconds, until `stop`. */
  async followKeyboard(window) {
    window ??= await eventually(() => this.activeWindow()); // Between two windows, none has it.
    const spy = this.#start('xprop', '-root', '-spy', '_NET_ACTIVE_WINDOW');
    const away = [];
    let left;
    const back = () => {
      if (left) away.push(performance.now() - left);
      left = undefined;
    };
    const lines = createInterface(spy.stdout).on('line', (line) => {
      if (Number(line.match(/0x\w+/)?.[0]) === window) back();
      else left ??= performance.now();
    });
    await once(lines, 'line');
    return { window, away, stop: () => (back(), spy.kill()) };
  }

  #start(command, ...args) {
    const child = spawn(command, args, { env: this.env, stdio: ['ignore', 'pipe', 'ignore'] });
    this.#processes.push(child);
    return child;
  }

  stop() {
    for (const child of this.#processes.reverse()) child.kill();
  }
}
