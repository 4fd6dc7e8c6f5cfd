/** The line to the agent. It adds `told`, `guards`, `request` and `calls` to the kit. See frames.go. */
((kit) => {
  const { ask, hear, listen } = kit;
  const PATIENCE_MS = 1500;
  const send = globalThis.tabwardenSend;
  /** @type {Map<number, (value: any) => void>} */
  const waiting = new Map();
  let lastId = 0;
  let told = {};
  let abandoned = false;
  kit.told = () => told;

  /** A page that the agent has stopped answering guards nothing, since it may be the person's by now. */
  const guards = (kit.guards = (/** @type {string} */ what) => !abandoned && told.behind && !told.left.split(' ').includes(what));

  /** @type {(kind: string, detail?: unknown) => Promise<any>} resolves to nothing if the agent does not answer */
  kit.request = (kind, detail) =>
    new Promise((resolve) => {
      const id = ++lastId;
      const timer = setTimeout(() => ((abandoned = true), waiting.delete(id), resolve(undefined)), PATIENCE_MS);
      waiting.set(id, (value) => (clearTimeout(timer), resolve(value)));
      send(JSON.stringify({ id, kind, detail }));
    });

  /** What the agent may call. */
  kit.calls = globalThis.tabwarden = {
    ask,
    configure: (/** @type {object} */ state, question = '') => void ([told, kit.leaveQuestion] = [state, question]),
    answer(/** @type {number} */ id, /** @type {unknown} */ value) {
      abandoned = false;
      waiting.get(id)?.(value);
      waiting.delete(id);
    },
  };

  // The person may be arriving, or this page may be back from the history with an old state.
  const check = async (/** @type {Event} */ { isTrusted, target }) => {
    if (isTrusted && (target === window || target === document) && told.behind) told = (await kit.request('state')) ?? told;
  };
  listen('visibilitychange', check);
  listen('focus', check);

  hear('guards', guards);
  hear('wanted', (what) => {
    if (!guards(what)) return false;
    kit.request('wanted', what);
    return true;
  });
})
