/** Turns navigator.clipboard to the session's clipboard. See world/clipboard.js. */
(({ ask, wrap }) => {
  /** @type {(name: string, own: (argument: any) => Promise<unknown>) => void} */
  const replace = (name, own) => wrap(window.Clipboard?.prototype, name, (proceed, [argument]) => (ask('guards', 'clipboard') ? own(argument) : proceed()));
  const refusal = (/** @type {string} */ why) => new DOMException(`tabwarden: ${why}`, 'NotAllowedError');
  const isImage = (/** @type {string} */ type) => type.startsWith('image/');

  async function write(/** @type {Record<string, string>} */ contents) {
    if (!ask('copy', contents)) throw refusal("a session's clipboard holds up to 16 MiB");
  }

  /** @returns {Promise<Record<string, string>>} */
  async function read() {
    const answer = new Animation(); // Both worlds can hold one, and awaiting it takes no listener.
    if (!ask('read', answer)) throw refusal("a page may read the session's clipboard only just after a click or a key");
    return JSON.parse((await answer.finished).id);
  }

  /** @type {(type: string, blob: Blob) => Promise<string>} */
  const encode = async (type, blob) => (isImage(type) ? `data:${type};base64,${new Uint8Array(await blob.arrayBuffer()).toBase64()}` : blob.text());
  /** @type {(type: string, text: string) => Blob} */
  const decode = (type, text) => new Blob([isImage(type) ? Uint8Array.fromBase64(text.split(',')[1] ?? '') : text], { type });

  replace('writeText', (text) => write({ 'text/plain': String(text) }));
  replace('readText', async () => (await read())['text/plain'] ?? '');
  replace('write', async ([item]) => {
    const parts = await Promise.all((item?.types ?? []).map(async (type) => [type, await encode(type, await item.getType(type))]));
    return write(Object.fromEntries(parts));
  });
  replace('read', async () => {
    const parts = Object.entries(await read()).map(([type, text]) => [type, decode(type, text)]);
    return parts.length ? [new ClipboardItem(Object.fromEntries(parts))] : [];
  });

  // A page that was loaded before its tab joined the session may hear the real event before we do.
  const data = Object.getOwnPropertyDescriptor(ClipboardEvent.prototype, 'clipboardData');
  wrap(data, 'get', (proceed, _, event) => (event.isTrusted && ask('guards', 'clipboard') ? new DataTransfer() : proceed()));
  Object.defineProperty(ClipboardEvent.prototype, 'clipboardData', data);
})
