import { EventEmitter, once } from 'node:events';
import WebSocket from 'ws';

/** A DevTools connection with no library's opinions in between. */
export class Wire extends EventEmitter {
  heard = [];
  #calls = new Map();
  #nextId = 1;

  static async open(address, options) {
    const socket = new WebSocket(address, { maxPayload: 0, perMessageDeflate: false, ...options });
    await once(socket, 'open');
    return new Wire(socket);
  }

  constructor(socket) {
    super();
    this.socket = socket;
    this.closed = new Promise((resolve) => socket.on('close', resolve).on('error', () => {}));
    this.closed.then(() => this.#calls.forEach(({ reject }) => reject(new Error('the connection closed'))));
    socket.on('message', (text) => this.#take(JSON.parse(text)));
  }

  #take(message) {
    const call = this.#calls.get(message.id);
    this.#calls.delete(message.id);
    if (message.error && call) call.reject(Object.assign(new Error(message.error.message), { call: call.sent }));
    else if (call) call.resolve(message.result);
    else {
      this.heard.push(message);
      this.emit(message.method ?? 'stray', message.params, message.sessionId);
    }
  }

  call(method, params, sessionId) {
    return new Promise((resolve, reject) => {
      const id = this.#nextId++;
      this.#calls.set(id, { resolve, reject, sent: { method, params } });
      this.socket.send(JSON.stringify({ id, method, params, sessionId }), (error) => error && reject(error));
    });
  }

  async targets(type = 'page') {
    return (await this.call('Target.getTargets', { filter: [{ type }] })).targetInfos;
  }

  /** Attaches to a target, and returns a way to call it and to run functions in it. */
  async enter(targetId) {
    const { sessionId } = await this.call('Target.attachToTarget', { targetId, flatten: true });
    const call = (method, params) => this.call(method, params, sessionId);
    const run = async (code, ...args) => {
      const expression = `(${code}).apply(null, ${JSON.stringify(args)})`;
      const { result, exceptionDetails } = await call('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true, userGesture: true });
      if (exceptionDetails) throw new Error(exceptionDetails.exception?.description);
      return result.value;
    };
    return { sessionId, targetId, call, run, leave: () => this.call('Target.detachFromTarget', { sessionId }) };
  }

  async newTab(url = 'about:blank') {
    return this.enter((await this.call('Target.createTarget', { url })).targetId);
  }

  close() {
    this.socket.terminate();
    return this.closed;
  }
}
