/**
 * Turns copying, cutting and pasting to the session's clipboard. Every key, command and button for
 * them ends in one of three events, and Chrome leaves the real clipboard alone if that is cancelled.
 *
 * @typedef {Record<string, string>} Contents by media type; an image is a data: URL
 */
(({ calls, guards, hear, listen, request }) => {
  const MAX_LENGTH = 16 << 20;
  /** @type {Contents} what the agent has handed over for a paste that is on its way */
  let handed = {};
  calls.hand = (/** @type {Contents} */ contents) => void (handed = document.hasFocus() ? contents : {});

  function store(/** @type {Contents} */ contents) {
    const texts = Object.entries(contents).map(([type, text]) => [type, String(text)]);
    const fits = texts.flat().reduce((sum, text) => sum + text.length, 0) <= MAX_LENGTH;
    if (fits) request('copy', Object.fromEntries(texts));
    else request('wanted', 'large-copy');
    return fits;
  }

  /** @returns {any} */
  function focused() {
    let element = document.activeElement;
    while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  }

  /** @returns {Contents | undefined} */
  function selected() {
    const [field, selection] = [focused(), getSelection()];
    if (field?.type === 'password') return undefined;
    const inField = field?.matches('input, textarea');
    const text = inField && field.selectionStart !== null ? field.value.slice(field.selectionStart, field.selectionEnd) : String(selection);
    if (inField && text) return { 'text/plain': text };
    if (!selection?.rangeCount || selection.isCollapsed) return undefined;
    const holder = document.implementation.createHTMLDocument().body;
    holder.append(selection.getRangeAt(0).cloneContents());
    return { 'text/plain': String(selection), 'text/html': holder.innerHTML };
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
    const dataTransfer = new DataTransfer();
    for (const [type, text] of Object.entries(handed))
      if (!type.startsWith('image/')) dataTransfer.setData(type, text);
      else dataTransfer.items.add(new File([Uint8Array.fromBase64(text.split(',')[1] ?? '')], 'image', { type }));
    const { 'text/plain': text, 'text/html': html } = handed;
    handed = {};
    if (!replay(event, dataTransfer) || !(text || html)) return;
    const field = focused();
    const intent = new InputEvent('beforeinput', { inputType: 'insertFromPaste', data: text, dataTransfer, bubbles: true, cancelable: true, composed: true });
    if (!field?.matches(':read-write') || !field.dispatchEvent(intent)) return;
    if (!(html && field.isContentEditable && insertMarkup(html))) document.execCommand('insertText', false, text ?? '');
  }

  /** The markup may be another site's, so it is stripped of scripts as in a real paste. */
  function insertMarkup(/** @type {string} */ html) {
    try {
      const holder = document.implementation.createHTMLDocument().createElement('div');
      holder.setHTML(html);
      return document.execCommand('insertHTML', false, holder.innerHTML);
    } catch {
      return false; // The page takes only Trusted Types.
    }
  }

  for (const [type, handle] of Object.entries({ copy, cut: copy, paste })) listen(type, (event) => event.isTrusted && guards('clipboard') && handle(event));

  hear('copy', (contents) => guards('clipboard') && store(contents));
  hear('read', (/** @type {Animation} */ answer) => {
    if (!guards('clipboard') || !navigator.userActivation.isActive || document.featurePolicy?.allowsFeature('clipboard-read') === false) return false;
    request('read').then((contents) => Object.assign(answer, { id: JSON.stringify(contents ?? {}) }).finish());
    return true;
  });
})
