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
  /** @type {(job: Original) => boolean} whether Chrome is to do nothing */
  const taken = (job) => (opensApp(job.url) ? refuse('app') : ask('open', job));

  /** A navigate event does not name a link or form in a shadow tree, so world/leave.js is told of it here. */
  const announce = (/** @type {Element} */ source, /** @type {string} */ url) =>
    getRootNode.call(source) instanceof ShadowRoot && ask('hiddenSource', { url, attributes: attributesFor(source) });

  const isLink = (/** @type {any} */ node) => node instanceof Element && node.matches(':any-link');
  const leadsAway = (/** @type {Element} */ link) => !link.hasAttribute('download') && !/^_(self|top|parent)$/i.test(targetOr(link.getAttribute('target')));
  const hrefOf = (/** @type {Element} */ link) => link.getAttributeNode('href') ?? link.getAttributeNode('xlink:href');

  /** @type {(link: Element) => Original & {target: string} | undefined} nothing if a click on it leads nowhere */
  function readLink(link) {
    if (!hrefOf(link) || link.hasAttribute('download') || link.isContentEditable) return undefined;
    return { url: resolve(hrefOf(link).value), target: targetOr(link.getAttribute('target')), attributes: { ...attributesFor(link), ping: link.getAttribute('ping') } };
  }

  /** @type {(original: Original & {target: string}) => boolean} */
  const opensTab = ({ url, target, attributes }) => opensApp(url) || standsAlone(target, attributes.rel);

  const aimsElsewhere = (/** @type {{target: string} | undefined} */ original) => /^_(blank|top|parent)$/i.test(original?.target ?? '');

  function followLink(/** @type {MouseEvent} */ click, /** @type {Element} */ link) {
    const original = !click.altKey && readLink(link);
    if (!original) return;
    announce(link, original.url);
    if (opensTab(original) || asksForTab(click) ? taken(original) : ask('leavePage', original)) {
      click.preventDefault();
      if (click.cancelable) return;
      const href = link.removeAttributeNode(hrefOf(link));
      queueMicrotask(() => link.setAttributeNode(href));
    } else if (click.isTrusted && kit.hidesKey?.()) {
      // A link that is clicked with the key loses its opener. A copy clicked meanwhile keeps it.
      click.preventDefault();
      const copy = Object.assign(document.createElement('a'), { href: original.url, target: original.target });
      for (const [name, value] of Object.entries(original.attributes)) if (value) copy.setAttribute(name, value);
      plainClick.call(copy);
    }
  }

  /** @type {(path: EventTarget[]) => any} the innermost element that acts on a click */
  const actorIn = (path) => path.find((node) => isLink(node) || (node instanceof Element && (node.matches('input, label') || (node.form && node.type === 'submit'))));

  function watchClick(/** @type {MouseEvent} */ click) {
    const acts = actorIn(click.composedPath());
    if (!isLink(acts) || !(click instanceof MouseEvent) || click.button > 1 || !ask('guards', 'tabs')) return;
    if (aimsElsewhere(readLink(acts)) || asksForTab(click)) ask('mayOpen');
    afterPage(click, () => followLink(click, acts));
  }

  /** @type {(form: HTMLFormElement, submitter: HTMLElement | null | undefined, name: string) => string | null} */
  const settingOf = (form, submitter, name) => submitter?.getAttribute(`form${name}`) ?? getAttribute.call(form, name);

  /** @type {(form: HTMLFormElement, submitter?: HTMLElement | null) => Record<string, string | null>} */
  const formAttributes = (form, submitter) => ({
    ...attributesOf(form, 'rel', 'accept-charset'),
    method: settingOf(form, submitter, 'method'),
    enctype: settingOf(form, submitter, 'enctype'),
  });

  /** @type {(form: HTMLFormElement, submitter?: HTMLElement | null) => Original & {target: string} | undefined} less its data, which the page would notice being read */
  function readForm(form, submitter) {
    const attributes = formAttributes(form, submitter);
    if (!form.isConnected || /^dialog$/i.test(attributes.method ?? '')) return undefined;
    return { url: resolve(settingOf(form, submitter, 'action') || document.URL), target: targetOr(settingOf(form, submitter, 'target')), attributes };
  }

  /** @type {(form: HTMLFormElement, submitter?: HTMLElement | null) => boolean} whether Chrome is to do nothing */
  function sendForm(form, submitter) {
    const original = readForm(form, submitter);
    if (!original) return false;
    announce(submitter ?? form, original.url);
    if (!ask('guards', 'tabs')) return false;
    const filled = () => ({ ...original, entries: [...new FormData(form, submitter)] });
    if (standsAlone(original.target, original.attributes.rel) || (submitter && asksForTab(cause))) return taken(filled());
    return ask('aimsAtPage', original) && ask('leavePage', filled());
  }

  function watchSubmit(/** @type {SubmitEvent} */ event) {
    if (!event.isTrusted || !ask('guards', 'tabs')) return;
    if (aimsElsewhere(readForm(event.target, event.submitter))) ask('mayOpen');
    afterPage(event, () => sendForm(event.target, event.submitter) && event.preventDefault());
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
    if (ask('wrapped')) watchFrom(element);
    else ask('watchFrom', element);
  }

  /** The attributes that shape the request of a link, a form or a form's button. */
  function attributesFor(/** @type {any} */ source) {
    if (isLink(source)) return attributesOf(source, 'rel', 'referrerpolicy');
    return source instanceof HTMLFormElement ? formAttributes(source) : source.form && formAttributes(source.form, source);
  }

  kit.hear('aboutToOpen', () => watched?.eventPhase);
  kit.links = { attributesFor, isLink, leadsAway, resolve, sendForm, taken, watchFrom, watchScripted, watchWindow };
})
