/**
 * Finds the links and forms that would open a new tab, and hands them to world/tabs.js. The page's
 * world does that where it can, since only there is stopImmediatePropagation() seen.
 */
((kit) => {
  const { ask, listen, opensApp, refuse } = kit;
  const { getAttribute, getRootNode } = Element.prototype; // A form's fields hide its own properties.
  const { click: plainClick } = HTMLElement.prototype;
  const seen = new WeakSet();
  /** @type {MouseEvent | KeyboardEvent | undefined} the latest click or key */
  let cause;
  /** @type {Event | undefined} the latest click on a link, or sending of a form */
  let watched;

  /** Runs `act` after the page's last listener, wherever the page stops the event, unless it cancels it. */
  function afterPage(/** @type {Event} */ event, /** @type {() => void} */ act) {
    if (seen.has(event)) return;
    seen.add((watched = event));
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
  const taken = (job) => (opensApp(job.url) ? refuse('app') : ask('open', job));

  /** A navigate event does not name a link or form in a shadow tree, so world/leave.js is told of it here. */
  const announce = (/** @type {Element} */ source, /** @type {object} */ original) => getRootNode.call(source) instanceof ShadowRoot && ask('hiddenSource', original);

  const isLink = (/** @type {any} */ node) => node instanceof Element && node.matches(':any-link');
  const leadsAway = (/** @type {Element} */ link) => !link.hasAttribute('download') && !/^_(self|top|parent)$/i.test(targetOr(link.getAttribute('target')));

  function followLink(/** @type {MouseEvent} */ click, /** @type {Element} */ link) {
    const href = link.getAttributeNode('href') ?? link.getAttributeNode('xlink:href');
    if (!href || link.hasAttribute('download') || link.isContentEditable || click.altKey) return;
    const [url, target] = [resolve(href.value), targetOr(link.getAttribute('target'))];
    const attributes = attributesOf(link, 'rel', 'referrerpolicy', 'ping');
    announce(link, { url, attributes: attributesFor(link) });
    if ((opensApp(url) || asksForTab(click) || standsAlone(target, attributes.rel)) && taken({ url, attributes })) {
      click.preventDefault();
      if (click.cancelable) return;
      link.removeAttributeNode(href);
      queueMicrotask(() => link.setAttributeNode(href));
    } else if (click.isTrusted && kit.hidesKey?.()) {
      // A link that is clicked with the key loses its opener. A copy clicked meanwhile keeps it.
      click.preventDefault();
      const copy = Object.assign(document.createElement('a'), { href: url, target });
      for (const [name, value] of Object.entries(attributes)) if (value) copy.setAttribute(name, value);
      plainClick.call(copy);
    }
  }

  function watchClick(/** @type {MouseEvent} */ click) {
    const acts = click.composedPath().find((node) => isLink(node) || (node instanceof Element && (node.matches('input, label') || (node.form && node.type === 'submit'))));
    if (isLink(acts) && click instanceof MouseEvent && click.button < 2 && ask('guards', 'tabs')) afterPage(click, () => followLink(click, acts));
  }

  /** @type {(form: HTMLFormElement, submitter: HTMLElement | null | undefined, name: string) => string | null} */
  const settingOf = (form, submitter, name) => submitter?.getAttribute(`form${name}`) ?? getAttribute.call(form, name);

  /** @type {(form: HTMLFormElement, submitter?: HTMLElement | null) => Record<string, string | null>} */
  const formAttributes = (form, submitter) => ({
    ...attributesOf(form, 'rel', 'accept-charset'),
    method: settingOf(form, submitter, 'method'),
    enctype: settingOf(form, submitter, 'enctype'),
  });

  /** @type {(form: HTMLFormElement, submitter?: HTMLElement | null) => boolean} whether Chrome is to do nothing */
  function sendForm(form, submitter) {
    const [url, attributes] = [resolve(settingOf(form, submitter, 'action') || document.URL), formAttributes(form, submitter)];
    announce(form, { url, attributes });
    const newTab = standsAlone(targetOr(settingOf(form, submitter, 'target')), attributes.rel) || (submitter && asksForTab(cause));
    if (!newTab || !form.isConnected || /^dialog$/i.test(attributes.method ?? '') || !ask('guards', 'tabs')) return false;
    return taken({ url, attributes, entries: [...new FormData(form, submitter)] });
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

  /** @param {() => boolean} ours says whether an event that the window hears is this world's to deal with */
  function watchWindow(ours) {
    for (const type of ['click', 'keydown'])
      listen(type, (event) => {
        cause = event;
        if (ours()) watchFrom(event.composedPath()[0]);
      });
    for (const type of ['click', 'auxclick']) listen(type, (event) => ours() && watchClick(event));
    listen('submit', (event) => ours() && watchSubmit(event));
  }

  /** Is for a script that is about to click or submit an element. */
  function watchScripted(/** @type {Element} */ element) {
    cause = undefined;
    watchFrom(element);
  }

  /** The attributes that shape the request of a link, a form or a form's button. */
  function attributesFor(/** @type {any} */ source) {
    if (isLink(source)) return attributesOf(source, 'rel', 'referrerpolicy');
    return source instanceof HTMLFormElement ? formAttributes(source) : source.form && formAttributes(source.form, source);
  }

  kit.hear('aboutToOpen', () => watched?.eventPhase);
  kit.links = { attributesFor, isLink, leadsAway, resolve, sendForm, taken, watchFrom, watchScripted, watchWindow };
})
