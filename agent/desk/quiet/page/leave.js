/**
 * Chrome brings a tab forward to ask "Leave site?". So before a page is left, this asks its
 * listeners whether they object, and if the client then agrees to go, mutes them. See leave.go.
 */
((kit) => {
  const { ask, hear, links, opensApp, refuse, wrap } = kit;
  const later = setTimeout.bind(window);
  let muted = false;

  function objects() {
    if (muted || !navigator.userActivation.hasBeenActive) return false; // Chrome would not ask either.
    const event = document.createEvent('BeforeUnloadEvent');
    event.initEvent('beforeunload', false, true);
    return !dispatchEvent(event) || Boolean(event.returnValue);
  }

  /** Makes the next beforeunload event harmless, if it comes soon. */
  function mute() {
    if (muted) return;
    const [events, handler, over] = [BeforeUnloadEvent.prototype, window.onbeforeunload, new AbortController()];
    const { preventDefault, returnValue } = Object.getOwnPropertyDescriptors(events); // See objectors.js.
    const silent = handler && ((/** @type {Event} */ event) => void handler.call(window, event));
    muted = true;
    window.onbeforeunload = silent;
    Object.defineProperties(events, { preventDefault: { value() {}, configurable: true }, returnValue: { ...returnValue, set() {} } });
    over.signal.onabort = () => {
      muted = false;
      if (window.onbeforeunload === silent) window.onbeforeunload = handler;
      Object.defineProperties(events, { preventDefault, returnValue });
    };
    addEventListener('beforeunload', () => over.abort(), { signal: over.signal });
    later(() => over.abort(), 2000);
  }

  /** @type {(frame: Window) => Screen[]} the line to a frame and to those inside it, as far as they are this site's */
  function linesOf(frame) {
    const inner = Array.from({ length: frame.length }, (_, index) => frame[index]).filter(Boolean).flatMap(linesOf);
    try {
      return [frame.screen, ...inner];
    } catch {
      return inner;
    }
  }

  /** Asks the client if need be, and says whether this frame is to stay where it is, at least for now. */
  function stays(/** @type {object} */ departure) {
    if (ask('postpone', departure)) return true;
    const mayAsk = window === top || (frameElement && (!frameElement.sandbox?.length || frameElement.sandbox.contains('allow-modals')));
    if (!mayAsk || !ask('guards', 'leave')) return false;
    const objectors = linesOf(window).filter((line) => ask('objects', null, line));
    if (objectors.length && ask('stay')) return true;
    for (const line of objectors) ask('mute', null, line);
    return false;
  }

  hear('objects', objects);
  hear('mute', mute);
  hear('staysFor', (url) => URL.parse(url)?.href.split('#')[0] === location.href.split('#')[0]);
  hear('staysForEntry', (url) => navigation.entries().some((entry) => entry.sameDocument && entry.url === url));

  /** What world/leave.js needs to begin a navigation again. */
  function departureOf(/** @type {NavigateEvent} */ { destination, formData, navigationType, sourceElement }) {
    const attributes = sourceElement && links.attributesFor(sourceElement);
    const hidden = Boolean(!attributes && (sourceElement || formData));
    return { url: destination.url, type: navigationType, attributes, hidden, entries: formData && [...formData] };
  }

  const intercepted = new WeakSet();
  wrap(window.NavigateEvent?.prototype, 'intercept', (proceed, _, event) => (intercepted.add(event), proceed()));

  function navigating(/** @type {NavigateEvent} */ event) {
    const { cancelable, defaultPrevented, destination, downloadRequest } = event;
    if (!cancelable || defaultPrevented || destination.sameDocument || downloadRequest !== null || intercepted.has(event)) return;
    if (opensApp(destination.url) ? refuse('app') : stays(departureOf(event))) event.preventDefault();
    else ask('leaving');
  }

  // Ours must be the last listener, since the page's may keep the navigation in this document.
  const { addEventListener: add } = EventTarget.prototype;
  add.call(navigation, 'navigate', navigating);
  wrap(Navigation.prototype, 'addEventListener', (proceed) => {
    proceed();
    navigation.removeEventListener('navigate', navigating);
    add.call(navigation, 'navigate', navigating);
  });

  // A step through the history to another document cannot be cancelled once it has begun.
  for (const [name, stepsOf] of Object.entries({ back: () => -1, forward: () => 1, go: (/** @type {unknown} */ steps) => Number(steps) || 0 }))
    wrap(History.prototype, name, (proceed, [argument]) => {
      const steps = stepsOf(argument);
      const entry = navigation.entries()[(navigation.currentEntry?.index ?? NaN) + steps];
      const leaves = steps !== 0 && window === top && (entry ? !entry.sameDocument : steps < 0 && history.length > navigation.entries().length);
      return leaves && stays({ steps }) ? undefined : proceed();
    });
})
