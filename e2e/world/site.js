import { once } from 'node:events';
import { createServer } from 'node:http';

const DEFAULT_PAGE = '<textarea autofocus></textarea><button onclick="this.textContent = +this.textContent + 1">0</button>';

/** A web site on loopback. A page's title is its name. */
export class Site {
  requests = [];
  #pages = new Map();
  #stall;
  #server = createServer(async (request, response) => {
    const name = decodeURIComponent(new URL(request.url, 'http://site').pathname.slice(1));
    this.requests.push({ name, ...request.headers });
    await this.#stall;
    if (name.endsWith('.txt')) return response.setHeader('Content-Disposition', 'attachment').end(`the text of ${name}`);
    response.setHeader('Content-Type', 'text/html; charset=utf-8').setHeader('Cache-Control', 'no-store');
    response.end(`<!doctype html><title>${name}</title>${this.#pages.get(name) ?? DEFAULT_PAGE}`);
  });

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.port = this.#server.address().port;
    return this;
  }

  /** The address of a page, which gets `html` as its body if that is given. */
  url(name, html) {
    if (html !== undefined) this.#pages.set(name, html);
    return `http://127.0.0.1:${this.port}/${name}`;
  }

  /** The same page on another site, and so in another of Chrome's processes. */
  elsewhere(name, html) {
    return this.url(name, html).replace('127.0.0.1', 'localhost');
  }

  /** Answers nothing until the function that it returns is called. */
  stall() {
    let goOn;
    this.#stall = new Promise((resolve) => (goOn = resolve));
    return goOn;
  }

  forgetPages() {
    this.#pages.clear();
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}
