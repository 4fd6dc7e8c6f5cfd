/**
 * Chrome opens a popup behind if the click that makes it has Ctrl (Cmd on macOS) held, so the
 * gateway adds that key as the button comes up. This says when that is safe, and hides the key from
 * the page for that one click. See input.go.
 */
((kit) => {
  const { hear, listen } = kit;
  const { isLink, leadsAway } = kit.links;
  const later = setTimeout.bind(window);
  const { postMessage: post } = MessagePort.prototype; // before messages.js holds it
  /** @type {{x: number, y: number} | undefined} */
  let press;
  /** @type {typeof press} the one whose button is about to come up */
  let taken;
  let hiding = false;
  kit.hidesKey = () => hiding;

  listen('pointerdown', (event) => event.isTrusted && (press = { x: event.clientX, y: event.clientY }));
  for (const type of ['pointerup', 'pointercancel']) listen(type, (event) => event.isTrusted && (press = undefined));

  /** The element at a point, and those around it. */
  function elementsAt(/** @type {{x: number, y: number}} */ { x, y }) {
    let hit = document.elementFromPoint(x, y);
    for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
    const path = [];
    for (let node = hit; node; node = node.assignedSlot ?? node.parentElement ?? node.getRootNode().host) path.push(node);
    return path;
  }

  const isFrame = (/** @type {Element} */ node) => node.matches('iframe, frame, embed, object, fencedframe');
  const isControl = (/** @type {any} */ node) => node.matches('input, label, select') || (node.form && node.type === 'submit');

  /** Chrome itself reads the key for links and controls, and we cannot see into frames or closed shadow trees. */
  const mayReadKey = (/** @type {any} */ node) => isControl(node) || (isLink(node) && !leadsAway(node)) || isFrame(node) || kit.isClosed(node);

  function hide(/** @type {'Control' | 'Meta'} */ key) {
    const flag = key === 'Meta' ? 'metaKey' : 'ctrlKey';
    const events = MouseEvent.prototype;
    const real = Object.getOwnPropertyDescriptors(events);
    const hidden = {
      [flag]: { get: () => false, configurable: true },
      getModifierState: {
        value(name) {
          return name !== key && real.getModifierState.value.call(this, name);
        },
        configurable: true,
      },
    };
    const armed = new AbortController();
    hiding = true;
    Object.defineProperties(events, hidden);
    armed.signal.onabort = () => {
      hiding = false;
      Object.defineProperties(events, { [flag]: real[flag], getModifierState: real.getModifierState });
    };
    later(() => armed.abort(), 2000);

    function hideOn(/** @type {MouseEvent} */ event) {
      if (!event.isTrusted) return;
      Object.defineProperties(event, hidden); // A page may keep the event and read it later.
      const { port1, port2 } = new MessageChannel(); // Unlike a timer, this works under a fake clock.
      port1.onmessage = () => (armed.abort(), port1.close());
      post.call(port2, null);
    }
    for (const type of ['pointerup', 'mouseup', 'click', 'dblclick']) addEventListener(type, hideOn, { capture: true, signal: armed.signal });
    return true;
  }

  // A press counts once. Its button may come up unseen, and it must not then stand for a later one.
  hear('pressed', () => {
    [taken, press] = [press, undefined];
    return taken;
  });
  hear('hideKey', (key) => taken && !hiding && !elementsAt(taken).some(mayReadKey) && hide(key));
  hear('mayOpenPopup', (point) => !elementsAt(point).some((node) => isControl(node) || isLink(node) || node.matches(':read-write')));
})
