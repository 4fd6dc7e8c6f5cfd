/** Finds the calls that would open a new tab or bring one forward, and the links that the window cannot hear. */
((kit) => {
  const { ask, opensApp, wrap } = kit;
  const { resolve, sendForm, taken, watchFrom, watchScripted, watchWindow } = kit.links;
  const closedHosts = new WeakSet();
  kit.isClosed = (/** @type {Element} */ node) => closedHosts.has(node) || (customElements.get(node.localName) && !node.shadowRoot);

  watchWindow(() => true);
  for (const [owner, name] of [[HTMLElement, 'click'], [HTMLAnchorElement, 'dispatchEvent'], [HTMLFormElement, 'requestSubmit']])
    wrap(owner.prototype, name, (proceed, _, element) => (watchScripted(element), proceed()));
  wrap(Element.prototype, 'attachShadow', (proceed, _, host) => {
    const root = proceed();
    if (root.mode === 'closed') {
      closedHosts.add(host);
      watchFrom(root);
    }
    return root;
  });
  wrap(HTMLFormElement.prototype, 'submit', (proceed, _, form) => (sendForm(form) ? undefined : proceed()));

  /** Chrome brings a popup forward when its opener focuses it. */
  const stayBehind = (/** @type {Window} */ popup) => wrap(popup, 'focus', (proceed) => (ask('guards', 'focus') ? undefined : proceed()));
  if (window === top && window.opener) stayBehind(window);

  /** @type {Map<string, Window>} */
  const named = new Map();
  wrap(window, 'open', (proceed, [address = '', name, features]) => {
    const [url, target] = [resolve(address), String(name || '_blank')];
    const has = (/** @type {string} */ feature) => new RegExp(`(^|[\\s,])${feature}(=(1|yes|true))?($|[\\s,])`, 'i').test(features ?? '');
    const rel = ['noreferrer', 'noopener'].find(has);
    if ((opensApp(url) || (address && rel && target === '_blank')) && taken({ url, attributes: { rel } })) return null;
    if (address && ask('leavePage', { url, target, attributes: { rel } })) return rel ? null : top;
    if (named.get(target)?.closed === false) ask('spendGesture'); // With a gesture, using a popup again brings it forward.
    const popup = proceed();
    ask('opened');
    if (popup && !target.startsWith('_')) named.set(target, popup);
    try {
      if (popup?.opener === window && popup !== window) stayBehind(popup);
    } catch {
      // It was open already, and shows another site.
    }
    return popup;
  });
  wrap(window, 'close', (proceed) => void ((window === top && ask('closeLater')) || proceed()));
})
