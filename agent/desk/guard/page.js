/**
 * All that runs among the page's own scripts. It wraps what would take the screen or the clipboard and has no
 * switch in DevTools, for as long as the tab is behind. Each call asks the isolated world what to do: see kit.js.
 */
(({ Clipboard, ClipboardEvent, ClipboardItem, CustomEvent, DataTransfer, DOMException, Object, Promise, Proxy, Reflect, visualViewport: line }) => {
  const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;
  const { addEventListener, dispatchEvent, removeEventListener } = line;
  const prototypeOf = (/** @type {string} */ name) => window[name]?.prototype;
  /** @type {(name: string, detail?: unknown) => boolean} */
  const ask = (name, detail) => !apply(dispatchEvent, line, [new CustomEvent(`tabwarden/${name}`, { detail, cancelable: true })]);
  const deny = (/** @type {string} */ why) => new Promise((_, reject) => reject(new DOMException(`tabwarden: ${why}`, 'NotAllowedError')));

  /** @type {(what: string) => (proceed: () => unknown) => unknown} `what` is one of the wants in wants.go */
  const refuses = (what) => (proceed) => (ask('wanted', what) ? deny(`a tab that is behind may not ask for this (${what}). Show the tab and ask the person.`) : proceed());
  /** @type {(own: (argument: any) => unknown) => (proceed: () => unknown, args: any[]) => unknown} */
  const clipboard = (own) => (proceed, args) => (ask('guards', 'clipboard') ? own(args[0]) : proceed());

  /** @type {(name: string, detail?: object) => Promise<any>} */
  const job = (name, detail) =>
    new Promise((resolve) => {
      const id = ++jobs;
      apply(addEventListener, line, [`tabwarden/done ${id}`, ({ detail }) => resolve(detail.error ? deny(detail.error) : detail.value), { once: true }]);
      ask(name, { id, ...detail });
      if (ask('scriptless')) resolve(name === 'read' ? deny('reading the clipboard needs scripts to be on') : undefined);
    });
  let jobs = 0;

  async function write(/** @type {ClipboardItem[]} */ [item]) {
    const contents = {};
    for (const type of item?.types ?? []) contents[type] = await item.getType(type);
    return job('write', { contents });
  }

  async function read() {
    const blobs = await job('read');
    return Object.keys(blobs).length ? [new ClipboardItem(blobs)] : [];
  }

  // The manual lists these, and there may be no more than 12.
  const WRAPPED = [
    [Clipboard?.prototype, 'writeText', clipboard((text) => job('write', { contents: { 'text/plain': `${text}` } }))],
    [Clipboard?.prototype, 'readText', clipboard(() => job('read', { text: true }))],
    [Clipboard?.prototype, 'write', clipboard(write)],
    [Clipboard?.prototype, 'read', clipboard(read)],
    // A page that was loaded before its guard may hear the real event first.
    [ClipboardEvent?.prototype, 'clipboardData', (proceed, _, event) => (event.isTrusted && ask('guards', 'clipboard') ? new DataTransfer() : proceed())],
    [window, 'print', (proceed) => (ask('wanted', 'print') ? undefined : proceed())],
    [prototypeOf('Element'), 'requestFullscreen', refuses('fullscreen')],
    [prototypeOf('MediaDevices'), 'getDisplayMedia', refuses('screen')],
    [prototypeOf('HTMLVideoElement'), 'requestPictureInPicture', refuses('picture-in-picture')],
    [prototypeOf('DocumentPictureInPicture'), 'requestWindow', refuses('picture-in-picture')],
    [prototypeOf('PresentationRequest'), 'start', refuses('cast')],
    [prototypeOf('Navigator'), 'share', refuses('share')],
  ];

  // What the page has put in a built-in's place stays its own.
  const swaps = WRAPPED.flatMap(([owner, name, around]) => {
    const property = owner && getOwnPropertyDescriptor(owner, name);
    const slot = property?.get ? 'get' : 'value';
    const real = property?.[slot];
    if (!real?.name?.endsWith(name) || !`${real}`.includes('[native code]')) return [];
    const wrapper = new Proxy(real, { apply: (_, self, args) => around(() => apply(real, self, args), args, self) });
    return (/** @type {boolean} */ on) => getOwnPropertyDescriptor(owner, name)?.[slot] === (on ? real : wrapper) && defineProperty(owner, name, { [slot]: on ? wrapper : real });
  });

  /** Puts the page's listeners behind the isolated world's, since a window calls them in the order that they came. See leave.go. */
  function requeue(/** @type {CustomEvent} */ { detail }) {
    const handler = window.onbeforeunload;
    for (const { listener, useCapture: capture, once } of detail)
      if (listener === handler) {
        window.onbeforeunload = null;
        window.onbeforeunload = handler;
      } else for (const edit of [removeEventListener, addEventListener]) apply(edit, window, ['beforeunload', listener, { capture, once }]);
  }

  function listen(/** @type {Function} */ edit) {
    apply(edit, line, ['tabwarden/review', review]);
    apply(edit, line, ['tabwarden/requeue', requeue]);
  }

  function review() {
    const on = ask('guards', 'behind');
    for (let at = 0; at < swaps.length; at++) swaps[at](on);
    if (!ask('present')) listen(removeEventListener);
  }
  // Where scripts are off, Chrome would only complain of a listener.
  if (!ask('scriptless')) listen(addEventListener);
  review();
})(window);
