/**
 * What the scripts in world/ share. They run in an isolated world in each frame, out of the page's reach, and
 * alone talk to the agent: see frames.go. page.js talks to them by events of our own on one object that both
 * worlds see. A page that tries can forge or overhear those.
 */
(() => {
  const ANSWER_TIMEOUT_MS = 1500;
  const line = visualViewport; // document.open() does not clear its listeners.
  const life = new AbortController();
  const options = { capture: true, signal: life.signal };
  const scriptless = () => matchMedia('(scripting: none)').matches;
  /** @type {Map<number, (value: any) => void>} */
  const waiting = new Map();
  /** @type {[string, (event: any) => void][]} */
  const listeners = [];
  let lastId = 0;
  let state = {};
  let abandoned = false;

  /** @type {(name: string, detail?: unknown) => void} */
  const tell = (name, detail) => void line.dispatchEvent(new CustomEvent(`tabwarden/${name}`, { detail }));
  /** @type {(name: string, answer: (detail: any) => unknown) => void} */
  const hear = (name, answer) => line.addEventListener(`tabwarden/${name}`, (event) => answer(event.detail) && event.preventDefault(), options);

  /** @type {(type: string, listener: (event: any) => void) => void} hears an event before the page does */
  function listen(type, listener) {
    listeners.push([type, listener]);
    addEventListener(type, listener, options);
  }
  const rewrites = new MutationObserver(() => listeners.forEach(([type, listener]) => addEventListener(type, listener, options)));
  rewrites.observe(document, { childList: true });

  /** A page that the agent has stopped answering guards nothing, since it may be the person's by now. */
  const guards = (/** @type {'behind' | 'clipboard'} */ what) => !abandoned && state[what];

  function setAbandoned(/** @type {boolean} */ now) {
    if (abandoned === now) return;
    abandoned = now;
    tell('review');
  }

  /** @type {(kind: string, detail?: object) => Promise<any>} resolves to nothing if the agent does not answer */
  const request = (kind, detail) =>
    new Promise((resolve) => {
      const id = ++lastId;
      const timer = setTimeout(() => (setAbandoned(true), waiting.delete(id), resolve(undefined)), ANSWER_TIMEOUT_MS);
      waiting.set(id, (value) => (clearTimeout(timer), resolve(value)));
      globalThis.tabwardenSend?.(JSON.stringify({ id, kind, ...detail }));
    });

  /** @type {(what: string) => boolean} whether the page must do without one of the wants in wants.go */
  function refuse(what) {
    if (!guards('behind')) return false;
    request('wanted', { what });
    return true;
  }

  /** What the agent may call. */
  const calls = {
    guards,
    configure(/** @type {object} */ next) {
      state = next;
      tell('review');
    },
    answer(/** @type {number} */ id, /** @type {unknown} */ value) {
      setAbandoned(false);
      waiting.get(id)?.(value);
      waiting.delete(id);
    },
    stop() {
      life.abort();
      rewrites.disconnect();
      calls.configure({});
    },
  };
  globalThis.tabwarden = calls;

  tell('retire'); // An agent that was killed has left its world behind.
  hear('retire', calls.stop);
  hear('present', () => true);
  hear('scriptless', scriptless);
  hear('guards', guards);
  hear('wanted', refuse);
  if (scriptless()) request('exempt');
  // The person may be arriving at a page whose agent has gone.
  for (const type of ['visibilitychange', 'focus']) listen(type, ({ target }) => state.behind && (target === window || target === document) && request('ping'));

  /** @type {(url: string) => boolean} whether a whole address is for another app, as mailto: and zoommtg: are */
  const opensApp = (url) => URL.canParse(url) && !/^(https?|about|blob|data|file|filesystem|javascript|view-source|chrome(-[a-z]+)?):/.test(url);

  /** @type {(tag: string, properties?: object, owner?: Document) => any} */
  const make = (tag, properties, owner = document) => Object.assign(owner.createElementNS('http://www.w3.org/1999/xhtml', tag), properties);

  /** @returns {any} */
  function focused() {
    let element = document.activeElement;
    while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  }

  return { calls, focused, guards, hear, listen, make, opensApp, options, refuse, request, tell };
})
