/**
 * A foreign frame often has its page remove it, by a message, in the very click that follows its link.
 * So its messages wait here until that is done. See world/messages.js.
 */
(({ foreign, hear, listen, wrap }) => {
  const PATIENCE_MS = 3000;
  const [later, cancel, deliver] = [setTimeout.bind(window), clearTimeout.bind(window), dispatchEvent.bind(window)];
  /** @type {Map<MessageEventSource | null, {events: MessageEvent[], overdue: number}>} by frame */
  const waiting = new Map();

  function hold(/** @type {MessageEventSource | null} */ frame) {
    if (!waiting.has(frame)) waiting.set(frame, { events: [], overdue: later(release, PATIENCE_MS, frame) });
  }

  function release(/** @type {MessageEventSource | null} */ frame) {
    const { events = [], overdue } = waiting.get(frame) ?? {};
    waiting.delete(frame);
    cancel(overdue);
    for (const { data, origin, ports, source } of events) deliver(new MessageEvent('message', { data, origin, ports: [...ports], source }));
  }

  listen('message', (/** @type {MessageEvent} */ event) => {
    if (event.data === 'tabwarden:hold') hold(event.source);
    else if (event.data === 'tabwarden:release') release(event.source);
    else if (waiting.has(event.source)) waiting.get(event.source).events.push(event);
    else return;
    event.stopImmediatePropagation();
  });

  // What it sends through a channel waits at its own end.
  if (!foreign) return;
  const { postMessage: post } = MessagePort.prototype;
  /** @type {{port: MessagePort, data: unknown, transfer: Transferable[]}[] | undefined} */
  let unsent;
  let overdue = 0;

  function releasePorts() {
    const messages = unsent ?? [];
    unsent = undefined;
    cancel(overdue);
    for (const { port, data, transfer } of messages) post.call(port, data, transfer);
  }

  hear('holdPorts', () => void (unsent ||= ((overdue = later(releasePorts, PATIENCE_MS)), [])));
  hear('releasePorts', releasePorts);
  wrap(MessagePort.prototype, 'postMessage', (proceed, [data, options], port) => {
    if (!unsent) return proceed();
    const transfer = [...(options?.[Symbol.iterator] ? options : (options?.transfer ?? []))];
    return void unsent.push({ port, ...structuredClone({ data, transfer }, { transfer }) });
  });
  wrap(MessagePort.prototype, 'close', (proceed, _, port) => (unsent?.some((message) => message.port === port) && releasePorts(), proceed()));
})
