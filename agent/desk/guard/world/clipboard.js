/**
 * Turns copying, cutting and pasting to the session's clipboard. Every key, command and button for
 * them ends in one of three events, and Chrome leaves the real clipboard alone if that is cancelled.
 *
 * @typedef {Record<string, string>} Contents by media type; an image is in base64
 */
(({ calls, focused, guards, hear, listen, request, tell }) => {
  const MAX_LENGTH = 16 << 20;
  const TEXT_STYLES = ['color', 'font-style', 'font-weight', 'text-decoration-line', 'white-space'];
  const isImage = (/** @type {string} */ type) => type.startsWith('image/');
  const inertBody = () => document.implementation.createHTMLDocument().body;
  /** @type {(type: string, text: string) => File} */
  const fileOf = (type, text) => new File([isImage(type) ? Uint8Array.fromBase64(text) : text], type.replace('/', '.'), { type });
  /** @type {Contents} what the agent has handed over for a paste that is on its way */
  let handed = {};
  calls.hand = (/** @type {Contents} */ contents) => void (handed = document.hasFocus() ? contents : {});

  function store(/** @type {Contents} */ contents) {
    const fits = Object.entries(contents).flat().reduce((sum, text) => sum + text.length, 0) <= MAX_LENGTH;
    return fits ? request('copy', { contents }) : void request('wanted', { what: 'large-copy' });
  }

  /** @type {(node: Node, range: Range, into: Element) => void} appends what shows of a node within a range, with whole addresses */
  function copyVisible(node, range, into) {
    const element = node instanceof Text ? node.parentElement : node;
    if (!(element instanceof Element) || !range.intersectsNode(node)) return;
    const style = getComputedStyle(element);
    if (style.display !== 'contents' && !element.checkVisibility()) return;
    const shows = style.visibility === 'visible' && style.userSelect !== 'none';
    if (node instanceof Text) return void (shows && into.append(node.data.slice(node === range.startContainer ? range.startOffset : 0, node === range.endContainer ? range.endOffset : undefined)));
    if (!shows && !node.hasChildNodes()) return;
    const copy = into.appendChild(into.ownerDocument.importNode(element));
    for (const name of ['href', 'src']) if (copy.hasAttribute(name) && typeof element[name] === 'string') copy.setAttribute(name, element.currentSrc || element[name]);
    copy.removeAttribute('srcset');
    const around = getComputedStyle(element.parentElement ?? element);
    for (const name of TEXT_STYLES) if (style[name] !== around[name] && !/^(a|b|em|i|strong|u)$/.test(copy.localName)) copy.style?.setProperty(name, style[name]);
    for (const child of node.childNodes) copyVisible(child, range, copy);
  }

  /** Like Chrome, this keeps the link, emphasis, heading, list or table that a selection lies in. */
  function markupOf(/** @type {Range} */ range) {
    const [holder, common] = [inertBody(), range.commonAncestorContainer];
    let root = common instanceof Text ? common.parentElement : common;
    while (root?.parentElement && /^(inline$|table-.*(row|group))/.test(getComputedStyle(root).display)) root = root.parentElement;
    const whole = /^(blockquote|h[1-6]|ol|pre|table|ul)$/.test(root?.localName);
    for (const node of whole ? [root] : (root?.childNodes ?? [])) copyVisible(node, range, holder);
    return holder.innerHTML;
  }

  /** @returns {Contents | undefined} */
  function selected() {
    const [field, selection] = [focused(), getSelection()];
    if (field?.type === 'password') return undefined;
    const inField = field?.matches('input, textarea');
    const text = inField && field.selectionStart !== null ? field.value.slice(field.selectionStart, field.selectionEnd) : String(selection);
    if (inField && text) return { 'text/plain': text };
    if (!selection?.rangeCount || selection.type !== 'Range') return undefined;
    return { 'text/plain': String(selection), 'text/html': markupOf(selection.getRangeAt(0)) };
  }

  /** Gives the page the event again with other data, and says whether it left the rest to the browser. */
  function replay(/** @type {ClipboardEvent} */ event, /** @type {DataTransfer} */ clipboardData) {
    event.preventDefault();
    event.stopImmediatePropagation();
    return event.composedPath()[0].dispatchEvent(new ClipboardEvent(event.type, { clipboardData, bubbles: true, cancelable: true, composed: true }));
  }

  function copy(/** @type {ClipboardEvent} */ event) {
    const data = new DataTransfer();
    const usual = replay(event, data);
    const contents = usual ? selected() : data.types.length && Object.fromEntries(data.types.map((type) => [type, data.getData(type)]));
    if (!contents || !store(contents) || !usual || event.type !== 'cut') return;
    const erase = () => document.execCommand('delete');
    if (!erase()) queueMicrotask(erase); // It cannot run inside the page's own execCommand('cut').
  }

  function paste(/** @type {ClipboardEvent} */ event) {
    const [contents, dataTransfer] = [handed, new DataTransfer()];
    handed = {};
    for (const [type, text] of Object.entries(contents))
      if (isImage(type)) dataTransfer.items.add(fileOf(type, text));
      else if (text) dataTransfer.setData(type, text);
    if (!replay(event, dataTransfer) || !dataTransfer.types.length) return;
    const { 'text/plain': text, 'text/html': html, 'image/png': image } = contents;
    const field = focused();
    const rich = field?.isContentEditable && getComputedStyle(field).webkitUserModify === 'read-write';
    const intent = new InputEvent('beforeinput', { inputType: 'insertFromPaste', ...(field?.isContentEditable ? { dataTransfer } : { data: text }), bubbles: true, cancelable: true, composed: true });
    if (!field?.matches(':read-write') || !field.dispatchEvent(intent)) return;
    if (rich && html) document.execCommand('insertHTML', false, harmless(html));
    else if (rich && image) document.execCommand('insertImage', false, `data:image/png;base64,${image}`);
    else if (text) document.execCommand('insertText', false, text);
  }

  /** The markup may be another site's, so it is stripped of scripts as in a real paste. */
  function harmless(/** @type {string} */ html) {
    const holder = inertBody();
    holder.setHTML(html, { sanitizer: { removeElements: ['base', 'link', 'meta', 'style', 'title'] } });
    return holder.innerHTML;
  }

  for (const [type, handle] of Object.entries({ copy, cut: copy, paste })) listen(type, (event) => event.isTrusted && guards('clipboard') && handle(event));

  /** @type {(name: string, job: (detail: any) => Promise<unknown>) => void} serves one of page.js's */
  const serve = (name, job) =>
    hear(name, (detail) => {
      if (!guards('clipboard')) return;
      const finish = (/** @type {object} */ outcome) => tell(`done ${detail.id}`, outcome);
      job(detail).then((value) => finish({ value }), ({ message }) => finish({ error: message }));
    });

  serve('write', async ({ contents }) => {
    const textOf = async (type, data) => (data instanceof Blob ? (isImage(type) ? new Uint8Array(await data.arrayBuffer()).toBase64() : data.text()) : String(data));
    const parts = await Promise.all(Object.entries(contents).map(async ([type, data]) => [type, await textOf(type, data)]));
    if (!(await store(Object.fromEntries(parts)))) throw new Error("that was not copied: a session's clipboard holds up to 16 MiB, while its agent runs");
  });

  serve('read', async ({ text }) => {
    if (!navigator.userActivation.isActive || document.featurePolicy?.allowsFeature('clipboard-read') === false)
      throw new Error("a page may read the session's clipboard only just after a click or a key");
    const contents = (await request('read')) ?? {};
    return text ? (contents['text/plain'] ?? '') : Object.fromEntries(Object.entries(contents).map(([type, data]) => [type, fileOf(type, data)]));
  });
})
