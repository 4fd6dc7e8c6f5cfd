/**
 * Runs in a page just before a click's button comes up. If the click would do the same with `key`
 * held, it hides that key from the page for this one click and returns true. See input.go.
 * @param {number} x
 * @param {number} y
 * @param {'Control' | 'Meta'} key
 */
((x, y, key) => {
  let hit = document.elementFromPoint(x, y);
  for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
  if (!hit) return false;

  // Chrome itself reads the key for links, forms and controls, and we cannot see into frames or
  // closed shadow trees. Of all those, only a link to a new tab can be put right afterwards.
  /** @type {HTMLAnchorElement | undefined} */
  let link;
  for (let node = hit; node; node = node.assignedSlot ?? node.parentElement ?? node.getRootNode().host) {
    if (node instanceof HTMLAnchorElement && node.target === '_blank' && node.href && !node.hasAttribute('download')) link ??= node;
    else if (node.matches(':any-link, input, label, select, iframe, frame, embed, object, fencedframe')) return false;
    else if (node.form && node.type === 'submit') return false;
    else if (customElements.get(node.localName) && !node.shadowRoot) return false;
  }

  const flag = key === 'Meta' ? 'metaKey' : 'ctrlKey';
  const events = MouseEvent.prototype;
  const real = Object.getOwnPropertyDescriptors(events);
  if (real[flag].set) return false; // The last click is still being hidden.
  const hidden = {
    [flag]: { get: () => false, set: () => {}, configurable: true },
    getModifierState: {
      value(name) {
        return name !== key && real.getModifierState.value.call(this, name);
      },
      configurable: true,
    },
  };
  const armed = new AbortController();
  const { signal } = armed;
  Object.defineProperties(events, hidden);
  signal.onabort = () => Object.defineProperties(events, { [flag]: real[flag], getModifierState: real.getModifierState });
  setTimeout(() => armed.abort(), 2000);

  /** A link clicked with the key loses its opener. A copy clicked during that click keeps it. */
  function followLink(/** @type {MouseEvent} */ click) {
    if (click.defaultPrevented) return;
    click.preventDefault();
    const copy = document.createElement('a');
    for (const name of ['href', 'target', 'rel', 'referrerPolicy', 'ping']) copy[name] = link[name];
    copy.click();
  }

  /** Calls followLink after the page's last listener, wherever the page stops the event. */
  function followLinkLast(/** @type {MouseEvent} */ click) {
    for (const node of click.composedPath())
      for (const capture of [true, false]) {
        const last = node === window && !capture;
        node.addEventListener('click', (event) => event === click && (last || click.cancelBubble) && followLink(click), { capture, signal });
      }
    click.stopImmediatePropagation = () => {
      Event.prototype.stopImmediatePropagation.call(click);
      Promise.resolve().then(() => followLink(click));
    };
    if (click.cancelBubble) followLink(click);
  }

  function hide(/** @type {MouseEvent} */ event) {
    if (!event.isTrusted) return;
    Object.defineProperties(event, hidden); // A page may keep the event and read it later.
    if (event.type === 'click' && event.composedPath().includes(link)) followLinkLast(event);
    const { port1, port2 } = new MessageChannel(); // Unlike a timer, this works under a fake clock.
    port1.onmessage = () => (armed.abort(), port1.close());
    port2.postMessage(null);
  }

  for (const type of ['pointerup', 'mouseup', 'click', 'dblclick']) addEventListener(type, hide, { capture: true, signal });
  return true;
})
