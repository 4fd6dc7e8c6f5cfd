// The channel to the agent, which is attached to this worker over DevTools. The agent calls commands by
// name, and the worker tells it things by kind. See extension/worker.go.

/** @typedef {(...args: any[]) => unknown} Command */

/** @type {{tabwarden?: unknown, tabwardenRelease?: string, tabwardenHears?: (json: string) => void}} */
const scope = /** @type {object} */ (globalThis);

/** @type {Map<string, Command>} */
const commands = new Map();

let afterEdit = async () => {};

export const describe = (/** @type {unknown} */ error) => (error instanceof Error ? error.message : String(error));

/** Whether an agent has ever attached. It may have gone since: see presence.js. */
export const heard = () => Boolean(scope.tabwardenHears);

/** @type {(kind: 'strip' | 'doubt' | 'arrivals' | 'block' | 'refusal' | 'request' | 'write', value: unknown) => void} */
export const tell = (kind, value) => scope.tabwardenHears?.(JSON.stringify({ kind, value }));

/**
 * Offers commands that leave the strip alone, and so are as quick with a long one as with a short one.
 * @param {Record<string, Command>} named
 */
export function offer(named) {
  for (const [name, run] of Object.entries(named)) commands.set(name, run);
}

/**
 * Offers commands that answer only once the agent has been told the strip as they left it.
 * @param {Record<string, Command>} named
 */
export function offerEdits(named) {
  for (const [name, run] of Object.entries(named)) commands.set(name, (...args) => Promise.try(run, ...args).finally(afterEdit));
}

/** @param {typeof afterEdit} step tells the agent the strip */
export const followEditsWith = (step) => void (afterEdit = step);

scope.tabwardenRelease = '{digest}';

scope.tabwarden = async (/** @type {string} */ name, /** @type {unknown[]} */ args) => {
  try {
    const command = commands.get(name);
    if (!command) throw new Error(`the extension has no command named ${name}`);
    return JSON.stringify({ value: await command(...args) });
  } catch (error) {
    return JSON.stringify({ error: describe(error) });
  }
};
