import { once } from 'node:events';
import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';

/** Serves pages from its cache, tells its site of each, and fetches what a page asks it to. */
const SERVICE_WORKER = `
  oninstall = () => skipWaiting();
  onactivate = (event) => event.waitUntil(clients.claim());
  onmessage = ({ data, ports }) => fetch(data, { mode: 'no-cors' }).catch(() => {}).then(() => ports[0].postMessage(0));
  onfetch = (event) => {
    const { pathname, searchParams } = new URL(event.request.url);
    if (pathname !== '/cached') return;
    const page = new Response('<title>from the cache</title>' + (searchParams.get('html') ?? ''), { headers: { 'Content-Type': 'text/html' } });
    event.respondWith(fetch('/served').then(() => page));
  };`;

/** Any number of sites, each at NAME.localhost, which count what reaches them. */
export class Sites {
  #seen = [];
  #moved = new Map();
  #sockets = new WebSocketServer({ noServer: true });
  #server = createServer((request, response) => {
    const { pathname, searchParams } = this.#note(request);
    const to = searchParams.get('to') ?? this.#moved.get(pathname);
    if (to) return response.writeHead(302, { Location: to }).end();
    if (searchParams.has('fresh')) response.setHeader('Cache-Control', 'no-store');
    if (pathname === '/worker.js') return response.setHeader('Content-Type', 'text/javascript').end(SERVICE_WORKER);
    if (pathname.endsWith('download')) response.setHeader('Content-Disposition', 'attachment');
    response.setHeader('Content-Type', 'text/html');
    response.end(`<!doctype html><title>${pathname.slice(1)}</title><link rel=icon href=data:,><body>${searchParams.get('html') ?? ''}`);
  }).on('upgrade', (request, socket, head) => {
    this.#note(request);
    this.#sockets.handleUpgrade(request, socket, head, (client) => client.close());
  });

  #note({ url, headers }) {
    const address = new URL(url, `http://${headers.host}`);
    this.#seen.push({ site: address.hostname.replace(/\.localhost\.?$/, ''), name: address.pathname.slice(1) });
    return address;
  }

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.port = this.#server.address().port;
    return this;
  }

  /** The address of a page. It has the `html` that is given, or redirects `to` another. No cache keeps one that is `fresh`. */
  url(site, name, query) {
    return `http://${site}.localhost:${this.port}/${name}${query ? `?${new URLSearchParams(query)}` : ''}`;
  }

  /** Has a page redirect from now on. */
  move(name, to) {
    this.#moved.set(`/${name}`, to);
  }

  /** The names of what a site has been asked for. */
  got(site) {
    return this.#seen.filter((request) => request.site === site).map(({ name }) => name);
  }

  forget() {
    this.#seen = [];
  }

  stop() {
    this.#server.close().closeAllConnections();
  }
}
