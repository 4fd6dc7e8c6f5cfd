/** Says when a frame has begun to listen for being left, since no script can find that out afterwards. */
((kit) => {
  const { ask, hear, listen, wrap } = kit;
  const handler = Object.getOwnPropertyDescriptor(window, 'onbeforeunload');
  const { set: setHandler } = handler;
  let listens = false;

  /** A departure that no script has seen coming gets as far as the real event. See departure.go. */
  function unforeseen(/** @type {Event} */ event) {
    if (event.isTrusted && ask('wary') && ask('objects') && ask('turnBack')) event.stopImmediatePropagation();
  }

  /** Our listener must be the first, and must not be there unless the page has one: Chrome waits for each. */
  function notice() {
    if (listens) return;
    listens = true;
    const own = window.onbeforeunload;
    setHandler.call(window, null);
    listen('beforeunload', unforeseen);
    setHandler.call(window, own);
    ask('listener');
  }

  // No script can ask another site's frame whether it objects, so such a frame says when it might.
  const warn = () => listens && window !== top && !frameElement && navigator.userActivation.hasBeenActive && ask('mayObject');

  wrap(handler, 'set', (proceed, [value]) => void (value && notice(), proceed(), warn()));
  Object.defineProperty(window, 'onbeforeunload', handler);
  wrap(EventTarget.prototype, 'addEventListener', (proceed, [type]) => (type === 'beforeunload' ? void (notice(), proceed(), warn()) : proceed()));

  const lookAgain = () => void (window.onbeforeunload && notice(), warn()); // The markup may set one too.
  for (const type of ['DOMContentLoaded', 'focusin', 'pointerup', 'input']) listen(type, lookAgain);
  hear('newGuard', () => void (listens && ask('listener'), lookAgain()));
  lookAgain();
})
