import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { chromium } from 'playwright-core';
import { QUIET_CHROME, chromePath } from './world.js';

/** The person's browser on another machine. It reaches the dashboard as through `ssh -L`, on a port of its own. */
export class Afar {
  #sockets = new Set();
  #tunnel = createServer((near) => {
    if (this.cut) return near.destroy();
    const far = connect(this.dashboardPort, '127.0.0.1');
    for (const [from, to] of [[near, far], [far, near]]) {
      this.#sockets.add(from.setNoDelay());
      from.on('error', () => {}).on('close', () => (this.#sockets.delete(from), to.destroy()));
      from.pipe(to);
    }
  });

  async start(world) {
    this.world = world;
    this.browser = await chromium.launch({ executablePath: chromePath(), args: QUIET_CHROME, env: { PATH: process.env.PATH, HOME: world.dir } });
    await once(this.#tunnel.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  /** A fresh address, as it is at this end of the tunnel. */
  async address() {
    const address = new URL(await this.world.ok('dashboard', '--print'));
    this.dashboardPort = address.port;
    address.host = `localhost:${this.#tunnel.address().port}`;
    return address.href;
  }

  /** Opens the dashboard until the test ends. The page's `complaints` are its errors and what its content policy refused. */
  async open(options, address) {
    const page = await this.browser.newPage(options);
    this.world.afterTest(() => page.close());
    page.setDefaultTimeout(20_000);
    page.complaints = [];
    page.on('pageerror', (error) => page.complaints.push(error.message));
    page.on('console', (message) => /Content Security Policy/.test(message.text()) && page.complaints.push(message.text()));
    await page.goto(address ?? (await this.address()));
    return page;
  }

  /** Drops the tunnel's connections, and takes no more until `cut` is false. */
  drop() {
    this.cut = true;
    for (const socket of this.#sockets) socket.destroy();
  }

  async stop() {
    await this.browser?.close();
    this.drop();
    this.#tunnel.close();
  }
}

/** Waits until the middle of a canvas is red, green or blue. */
export function turns(canvas, colour) {
  const look = (canvas, channel) =>
    new Promise((resolve, reject) => {
      const deadline = performance.now() + 20_000;
      const probe = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
      (function check() {
        probe.drawImage(canvas, canvas.width >> 1, canvas.height >> 1, 1, 1, 0, 0, 1, 1);
        const pixel = [...probe.getImageData(0, 0, 1, 1).data].slice(0, 3);
        if (pixel.every((value, index) => value > 100 === (index === channel))) resolve();
        else if (performance.now() > deadline) reject(new Error(`the picture stays ${pixel}`));
        else requestAnimationFrame(check);
      })();
    });
  return canvas.evaluate(look, ['red', 'green', 'blue'].indexOf(colour));
}
