/** What a page's leaving needs: see leave.go. */
(({ calls, listen, make, opensApp, options, refuse }) => {
  /** @type {NavigateEvent | undefined} A page has none for what another site begins. */
  let latest;

  function navigating(/** @type {NavigateEvent} */ event) {
    latest = event;
    if (event.cancelable && opensApp(event.destination.url) && refuse('app')) event.preventDefault();
  }
  navigation.addEventListener('navigate', navigating, options);

  let unheardUntil = 0;
  const skipListeners = (/** @type {Event} */ event) => void (Date.now() < unheardUntil && event.stopImmediatePropagation());
  /** Keeps the page's listeners from an attempt that they have heard, and that is begun again. Chrome then has nothing to ask. */
  calls.leaveUnheard = (/** @type {number} */ withinMs) => {
    unheardUntil = Date.now() + withinMs;
    addEventListener('beforeunload', skipListeners, { ...options, once: true });
  };

  /** Begins the page's latest navigation again, and says whether it could. */
  calls.leaveAgain = (/** @type {string} */ url) => {
    if (latest?.destination.url !== url || latest.formData || latest.defaultPrevented) return false;
    const { navigationType, sourceElement } = latest;
    const source = sourceElement?.form ?? sourceElement;
    const link = make('a', { href: url, target: '_self' });
    for (const name of source ? ['rel', 'referrerpolicy'] : []) link.setAttribute(name, Element.prototype.getAttribute.call(source, name) ?? '');
    const begin = { reload: () => location.reload(), replace: () => location.replace(url) }[navigationType] ?? (() => link.click());
    setTimeout(begin); // The agent must have our answer before Chrome asks again.
    return true;
  };

  // A page that comes back from the back/forward cache has no load event, and clients lose its frames.
  // Chrome drops a cached page that gets a message.
  if (window !== top) return;
  /** @type {BroadcastChannel[]} */
  let channels = [];
  listen('pagehide', ({ persisted }) => {
    const name = `tabwarden ${Math.random()}`;
    channels = persisted ? [new BroadcastChannel(name), new BroadcastChannel(name)] : [];
    for (const channel of channels) channel.onmessage = () => {};
  });
  listen('freeze', () => channels[0]?.postMessage(null));
})
