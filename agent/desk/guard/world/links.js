/**
 * Opens a link or a form in a new tab without activating Chrome. Chrome does that for a Ctrl-click that has no
 * user gesture, and takes a script's Ctrl only from an isolated world. The agent prepares for it before a client's
 * click or key arrives, so the copy is clicked in the very instant of the original. See links.go.
 *
 * @typedef {{url: string, copy: () => HTMLElement}} Original `copy` gives what to click
 */
(({ calls, focused, guards, listen, make, opensApp, options, refuse }) => {
  const CLICK_TIMEOUT_MS = 1500;
  const { getAttribute, getRootNode } = Element.prototype; // A form's fields hide its own properties.
  /** @type {{path: EventTarget[], event: PointerEvent} | undefined} */
  let press;
  /** @type {{origin: string, prefix: string, until: number, outcome: PromiseWithResolvers<boolean>} | undefined} */
  let expected;

  const isLink = (/** @type {any} */ node) => (node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement) && node.hasAttribute('href');
  const isButton = (/** @type {any} */ node) => node instanceof Element && Boolean(node.form) && ['submit', 'image'].includes(node.type);
  /** @type {(path: EventTarget[]) => any} the innermost element that acts on a click */
  const actorIn = (path) => path.find((node) => isLink(node) || isButton(node) || (node instanceof HTMLElement && /^(input|label|select|textarea)$/.test(node.localName)));
  const asksForTab = (/** @type {any} */ event) => event?.isTrusted && !event.shiftKey && (event.button === 1 || (/^Mac/.test(navigator.platform) ? event.metaKey : event.ctrlKey));

  /** Only Chrome can make a tab that has an opener, as a named one does. */
  const standsAlone = (/** @type {string | null} */ target, /** @type {string | null} */ rel) =>
    /^_blank$/i.test(target || document.querySelector('base[target]')?.target) && !/(^|\s)opener(\s|$)/i.test(rel ?? '');

  /** @type {(link: HTMLAnchorElement, event?: MouseEvent) => Original | undefined} */
  function readLink(link, event) {
    if (link.hasAttribute('download') || link.isContentEditable || event?.altKey || !(standsAlone(link.target, link.rel) || asksForTab(event))) return undefined;
    const { href, rel, referrerPolicy, ping } = link;
    return { url: href, copy: () => make('a', { href: expected.prefix + href, target: '_blank', rel, referrerPolicy, ping }) };
  }

  function field(/** @type {[string, string | File]} */ [name, value]) {
    if (typeof value === 'string') return make('input', { type: 'hidden', name, value });
    const chosen = new DataTransfer();
    if (value.name || value.size) chosen.items.add(value);
    return make('input', { type: 'file', name, files: chosen.files });
  }

  /** @type {(form: HTMLFormElement, submitter?: HTMLElement | null) => Original | undefined} */
  function readForm(form, submitter) {
    const setting = (/** @type {string} */ name) => submitter?.getAttribute(`form${name}`) ?? getAttribute.call(form, name);
    if (!form.isConnected || !standsAlone(setting('target'), setting('rel')) || /^dialog$/i.test(setting('method'))) return undefined;
    const copy = make('form', { target: '_blank' });
    for (const name of ['action', 'method', 'enctype', 'rel', 'accept-charset']) if (setting(name)) copy.setAttribute(name, setting(name));
    const filled = () => {
      const button = make('button');
      copy.append(button, ...[...new FormData(form, submitter)].map(field));
      make('div', { hidden: true }).attachShadow({ mode: 'closed' }).append(copy); // Its events stay in there.
      return button;
    };
    return { url: copy.action, copy: filled };
  }

  const originOf = (/** @type {Original | undefined} */ original) => (/^https?:/.test(original?.url) ? new URL(original.url).origin : '');

  /** Says what a key, or else the button that is down, is about to act on. See input.go. */
  calls.aim = (/** @type {string} */ key) => {
    const path = key ? [focused()] : press?.path;
    if (!path?.[0] || (key && (!document.hasFocus() || path[0].contentWindow))) return {};
    const actor = actorIn(path);
    const sends = isButton(actor) || (key === 'Enter' && actor instanceof HTMLInputElement && actor.form);
    if (sends) getRootNode.call(actor).addEventListener('submit', watchSubmit, options); // The window hears none in a shadow tree.
    const origin = originOf(sends ? readForm(actor.form, actor) : isLink(actor) && key !== ' ' ? readLink(actor, key ? undefined : press.event) : undefined);
    return { here: true, origin, form: Boolean(sends), acts: Boolean(sends) || isLink(actor) || (!key && !actor && !path[0].isContentEditable) };
  };

  calls.expectLink = (/** @type {string} */ origin, /** @type {string} */ prefix) => {
    expected?.outcome.resolve(false);
    expected = { origin, prefix, until: performance.now() + CLICK_TIMEOUT_MS, outcome: Promise.withResolvers() };
    setTimeout(expected.outcome.resolve, CLICK_TIMEOUT_MS, false);
  };
  calls.linkOpened = () => expected?.outcome.promise ?? false;

  /** Runs `act` after the page's last listener, wherever the page stops the event. If it stops it at once, Chrome acts. */
  function afterPage(/** @type {Event} */ event, /** @type {() => void} */ act) {
    const over = new AbortController();
    const path = event.composedPath();
    const finish = (/** @type {boolean} */ last, /** @type {Event} */ heard) => {
      if (heard !== event || !(last || event.cancelBubble)) return;
      over.abort();
      act();
    };
    for (const node of path)
      for (const capture of [true, false]) node.addEventListener(event.type, finish.bind(null, node === path.at(-1) && !capture), { capture, signal: over.signal });
    setTimeout(() => over.abort());
  }

  /** Showing a picker uses the gesture up. A text field has none to show, but other sites' frames may not use that. */
  function spendGesture() {
    for (const type of ['text', 'color']) {
      if (!navigator.userActivation.isActive) return;
      const input = make('input', { type });
      try {
        input.showPicker();
      } catch {
        continue;
      }
      input.type = 'hidden';
    }
  }

  /** @type {(event: Event, original?: Original) => void} */
  function openBehind(event, original) {
    if (!(performance.now() < expected?.until)) return;
    const wanted = !event.defaultPrevented && event.cancelable && originOf(original) === expected.origin;
    // One gesture is good for one tab, and the popup blocker is not there to see to that.
    const opens = wanted && navigator.userActivation.isActive;
    if (wanted) event.preventDefault();
    expected.until = 0;
    expected.outcome.resolve(opens);
    if (!opens) return;
    const copy = original.copy();
    const host = copy.getRootNode().host;
    const isForm = host instanceof Element;
    spendGesture();
    if (isForm) {
      // A form leaves in a later task, by when a client's script may have brought a new gesture. This event's task comes just before.
      make('details', { ontoggle: spendGesture, open: true });
      document.documentElement.append(host);
    }
    copy.dispatchEvent(new MouseEvent('click', { ctrlKey: true, metaKey: true }));
    if (isForm) host.remove();
  }

  function watchClick(/** @type {MouseEvent} */ click) {
    const link = actorIn(click.composedPath());
    if (!isLink(link) || click.button > 1 || !guards('behind')) return;
    afterPage(click, () => (opensApp(link.href) && !click.defaultPrevented && refuse('app') ? click.preventDefault() : openBehind(click, readLink(link, click))));
  }

  function watchSubmit(/** @type {SubmitEvent} */ event) {
    if (event.isTrusted && expected?.until) afterPage(event, () => openBehind(event, readForm(event.target, event.submitter)));
  }

  listen('pointerdown', (event) => event.isTrusted && (press = { path: event.composedPath(), event }));
  for (const type of ['pointerup', 'pointercancel']) listen(type, (event) => event.isTrusted && (press = undefined));
  for (const type of ['click', 'auxclick']) listen(type, watchClick);
  listen('submit', watchSubmit);
})
