/** Finds the links, forms and calls that would open a new tab, and hands them to world/tabs.js. */
((kit) => {
  const { ask, listen, opensApp, wrap } = kit;
  const { getAttribute } = Element.prototype; // A form's fields hide its own properties.
  const { click: plainClick } = HTMLElement.prototype;
  const seen = new WeakSet();
  const closedHosts = new WeakSet();
  /** @type {MouseEvent | KeyboardEvent | undefined} the latest click or key */
  let cause;

  /** Runs `act` after the page's last listener, wherever the page stops the event, unless it cancels it. */
  function afterPage(/** @type {Event} */ event, /** @type {() => void} */ act) {
    if (seen.has(event)) return;
    seen.add(event);
    const over = new AbortController();
    const finish = () => {
      if (over.signal.aborted) return;
      over.abort();
      if (event.eventPhase && !event.defaultPrevented) act();
    };
    const path = event.composedPath();
    const end = event.bubbles ? path.at(-1) : path[0];
    for (const node of path)
      for (const capture of [true, false]) {
        const last = node === end && !capture;
        node.addEventListener(event.type, (heard) => heard === event && (last || event.cancelBubble) && finish(), { capture, signal: over.signal });
      }
    event.stopImmediatePropagation = () => {
      Event.prototype.stopImmediatePropagation.call(event);
      queueMicrotask(finish);
    };
    if (event.cancelBubble) finish();
  }

  /** @type {(element: Element, ...names: string[]) => Record<string, string | null>} */
  const attributesOf = (element, ...names) => Object.fromEntries(names.map((name) => [name, getAttribute.call(element, name)]));
  const resolve = (/** @type {string} */ url) => URL.parse(url, document.baseURI)?.href ?? '';
  const targetOr = (/** @type {string | null} */ own) => own || document.querySelector('base[target]')?.target || '_self';
  const asksForTab = (/** @type {any} */ event) => Boolean(event?.isTrusted && (event.button === 1 || event.ctrlKey || event.metaKey || event.shiftKey));
  /** Only Chrome can make a tab that has an opener, as a named one does. */
  const standsAlone = (/** @type {string} */ target, /** @type {string | null} */ rel) => /^_blank$/i.test(target) && !/(^|\s)opener(\s|$)/i.test(rel ?? '');
  /** @type {(job: {url: string, attributes: object, entries?: unknown[]}) => boolean} whether Chrome is to do nothing */
  const taken = (job) => (opensApp(job.url) ? kit.refuse('app') : ask('open', job));

  kit.isLink = (/** @type {any} */ node) => node instanceof Element && node.matches(':any-link');
  kit.isClosed = (/** @type {Element} */ node) => closedHosts.has(node) || (customElements.get(node.localName) && !node.shadowRoot);
  kit.leadsAway = (/** @type {Element} */ link) => !link.hasAttribute('download') && !/^_(self|top|parent)$/i.test(targetOr(link.getAttribute('target')));

  function followLink(/** @type {MouseEvent} */ click, /** @type {Element} */ link) {
    const href = link.getAttributeNode('href') ?? link.getAttributeNode('xlink:href');
    if (!href || link.hasAttribute('download') || link.isContentEditable || click.altKey) return;
    const [url, target] = [resolve(href.value), targetOr(link.getAttribute('target'))];
    const attributes = attributesOf(link, 'rel', 'referrerpolicy', 'ping');
    if ((opensApp(url) || asksForTab(click) || standsAlone(target, attributes.rel)) && taken({ url, attributes })) {
      click.preventDefault();
      if (click.cancelable) return;
      link.removeAttributeNode(href);
      queueMicrotask(() => link.setAttributeNode(href));
    } else if (click.isTrusted && kit.hidesKey()) {
      // A link that is clicked with the key loses its opener. A copy clicked meanwhile keeps it.
      click.preventDefault();
      const copy = Object.assign(document.createElement('a'), { href: url, target });
      for (const [name, value] of Object.entries(attributes)) if (value) copy.setAttribute(name, value);
      plainClick.call(copy);
    }
  }

  function watchClick(/** @type {MouseEvent} */ click) {
    const acts = click.composedPath().find((node) => kit.isLink(node) || (node instanceof Element && (node.matches('input, label') || (node.form && node.type === 'submit'))));
    if (kit.isLink(acts) && click instanceof MouseEvent && click.button < 2 && ask('guards', 'tabs')) afterPage(click, () => followLink(click, acts));
  }

  /** @type {(form: HTMLFormElement, submitter?: HTMLElement | null) => boolean} whether Chrome is to do nothing */
  function sendForm(form, submitter) {
    const setting = (/** @type {string} */ name) => submitter?.getAttribute(`form${name}`) ?? getAttribute.call(form, name);
    const attributes = { ...attributesOf(form, 'rel', 'accept-charset'), method: setting('method'), enctype: setting('enctype') };
    const newTab = standsAlone(targetOr(setting('target')), attributes.rel) || (submitter && asksForTab(cause));
    if (!newTab || !form.isConnected || /^dialog$/i.test(attributes.method ?? '') || !ask('guards', 'tabs')) return false;
    return taken({ url: resolve(setting('action') || document.URL), attributes, entries: [...new FormData(form, submitter)] });
  }

  function watchSubmit(/** @type {SubmitEvent} */ event) {
    if (event.isTrusted && ask('guards', 'tabs')) afterPage(event, () => sendForm(event.target, event.submitter) && event.preventDefault());
  }

  /** The window never hears a detached link's events or a form's in a shadow tree, and cannot see into a closed one. */
  function watchFrom(/** @type {any} */ node) {
    const root = node instanceof Node ? node.getRootNode() : document;
    if (root === document) return;
    for (const type of ['click', 'auxclick']) root.addEventListener(type, watchClick, true);
    root.addEventListener('submit', watchSubmit, true);
  }

  for (const type of ['click', 'auxclick']) listen(type, watchClick);
  listen('submit', watchSubmit);
  for (const type of ['click', 'keydown'])
    listen(type, (event) => {
      cause = event;
      watchFrom(event.composedPath()[0]);
    });
  for (const [owner, name] of [[HTMLElement, 'click'], [HTMLAnchorElement, 'dispatchEvent'], [HTMLFormElement, 'requestSubmit']])
    wrap(owner.prototype, name, (proceed, _, element) => ((cause = undefined), watchFrom(element), proceed()));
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
    if (named.get(target)?.closed === false) ask('spendGesture'); // With a gesture, using a popup again brings it forward.
    const popup = proceed();
    if (popup && !target.startsWith('_')) named.set(target, popup);
    try {
      if (popup?.opener === window && popup !== window) stayBehind(popup);
    } catch {
      // It was open already, and shows another site.
    }
    return popup;
  });
})
