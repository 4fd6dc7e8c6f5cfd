/**
 * What the scripts of both worlds share. Those in page/ run among the page's own, because only there
 * can its functions be wrapped. Those in world/ run in an isolated world, out of the page's reach,
 * and alone talk to the agent. Those in both/ run in each. A page can forge or overhear what passes
 * between the two. Where scripts are switched off, Chrome calls no listener in the page's world, though
 * a client's script can still run there. The isolated world hears all as usual.
 */
((/** @type {'page' | 'world'} */ side) => {
  // Both worlds see this one event target, and document.open() does not clear its listeners.
  const line = screen;
  const scriptless = matchMedia('(scripting: none)').matches;
  const deaf = scriptless && side === 'page'; // Chrome would only complain of each listener, in the client's console.
  const { addEventListener, dispatchEvent } = deaf ? { addEventListener() {}, dispatchEvent: line.dispatchEvent } : EventTarget.prototype;
  const [Message, Carrier] = [CustomEvent, MouseEvent];
  /** @type {[string, (event: any) => void][]} */
  const listeners = [];
  const listenAgain = () => listeners.forEach(([type, listener]) => addEventListener.call(window, type, listener, true));
  if (!deaf) new MutationObserver(listenAgain).observe(document, { childList: true });
  const complain = console.error.bind(console);

  /** @type {(name: string, detail?: unknown, to?: Screen) => boolean} whether either world says yes. It gets a copy of the detail, or an event target itself. */
  function ask(name, detail, to = line) {
    const [Kind, payload] = detail instanceof EventTarget ? [Carrier, { relatedTarget: detail }] : [Message, { detail }];
    return !dispatchEvent.call(to, new Kind(`tabwarden:${name}`, { ...payload, cancelable: true }));
  }
  const reason = (/** @type {string} */ what) => `tabwarden: a tab that is behind may not ask for this (${what}). Show the tab and ask the person.`;

  return {
    ask,
    reason,
    scriptless,

    /** @type {(what: string) => boolean} whether the page must do without one of the things in wants.go */
    refuse: (what) => ask('wanted', what) && (complain(reason(what)), true),

    /** @type {(name: string, answer: (detail: any) => unknown) => void} */
    hear(name, answer) {
      addEventListener.call(line, `tabwarden:${name}`, (event) => !event.defaultPrevented && answer(event.relatedTarget ?? event.detail) && event.preventDefault());
    },

    /** @type {(type: string, listener: (event: any) => void) => void} hears an event before the page does */
    listen(type, listener) {
      listeners.push([type, listener]);
      addEventListener.call(window, type, listener, true);
    },

    /**
     * Puts `around` in a method's place, if this Chrome has the method. A proxy keeps its name and length.
     * @type {(owner: any, name: string, around: (proceed: () => any, args: any[], self: any) => unknown) => void}
     */
    wrap(owner, name, around) {
      if (typeof owner?.[name] !== 'function') return;
      owner[name] = new Proxy(owner[name], { apply: (real, self, args) => around(() => Reflect.apply(real, self, args), args, self) });
    },

    /** Whether this frame is kept apart from its page, as another site's or by a sandbox. */
    foreign: Object.getPrototypeOf(top) === null,

    withoutQuery: (url = '') => url.split(/[?#]/)[0],

    /** @type {(url: string) => boolean} whether an address is for another app, as mailto: and zoommtg: are */
    opensApp: (url) => !/^(https?|about|blob|data|file|filesystem|javascript|view-source|chrome(-[a-z]+)?):$/.test(URL.parse(url, document.baseURI)?.protocol ?? 'about:'),
  };
})
