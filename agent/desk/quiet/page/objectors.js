/**
 * Says when a frame listens for being left, and catches its objection to a departure that no script
 * has seen coming. See departure.go.
 */
((kit) => {
  const { ask, hear, listen, wrap } = kit;
  const handler = Object.getOwnPropertyDescriptor(window, 'onbeforeunload');
  const { set: setHandler } = handler;
  let listens = false;
  let leadsHandler = false;
  /** @type {WeakMap<Event, boolean>} */
  const turnedBack = new WeakMap();

  /** Is for an objection, and says whether the navigation has been cancelled, so that there is no need for it. */
  function needless(/** @type {Event} */ event) {
    if (!event.isTrusted || !navigator.userActivation.hasBeenActive) return false; // Chrome would not ask.
    if (!turnedBack.has(event)) turnedBack.set(event, ask('turnBack'));
    return turnedBack.get(event);
  }

  const returnValue = Object.getOwnPropertyDescriptor(BeforeUnloadEvent.prototype, 'returnValue');
  wrap(returnValue, 'set', (proceed, [value], event) => void ((value !== '' && needless(event)) || proceed()));
  Object.defineProperty(BeforeUnloadEvent.prototype, 'returnValue', returnValue);
  wrap(BeforeUnloadEvent.prototype, 'preventDefault', (proceed, _, event) => void (needless(event) || proceed()));

  /** A handler objects by what it returns, so a listener of ours goes before it. Chrome waits for each, so there is none otherwise. */
  function leadHandler() {
    if (leadsHandler) return;
    leadsHandler = true;
    const own = window.onbeforeunload;
    setHandler.call(window, null);
    listen('beforeunload', (event) => event.isTrusted && ask('wary') && ask('objects') && needless(event) && event.stopImmediatePropagation());
    setHandler.call(window, own);
  }

  /** No script can ask another site's frame whether it objects, so such a frame says when it might. */
  const warn = () => listens && window !== top && !frameElement && navigator.userActivation.hasBeenActive && ask('mayObject');

  function notice() {
    if (!listens) ask('listener');
    listens = true;
    warn();
  }

  /** The markup can set a handler too. */
  function look() {
    if (!window.onbeforeunload) return void warn();
    leadHandler();
    notice();
  }

  wrap(handler, 'set', (proceed) => void (proceed(), look()));
  Object.defineProperty(window, 'onbeforeunload', handler);
  wrap(EventTarget.prototype, 'addEventListener', (proceed, [type]) => void (proceed(), type === 'beforeunload' && notice()));
  for (const type of ['DOMContentLoaded', 'focusin', 'pointerup', 'input']) listen(type, look);
  hear('newGuard', () => void (listens && ask('listener'), warn()));

  // Nothing says whether a page that is older than this script listens.
  if (document.scripts.length) notice();
  look();
})
