// Knows whether the agent is there, by a request that its gate never answers. See agent/sites/fence/gate.go.

/** A request that ends sooner was refused. A later end may be only the machine's sleep. */
const REFUSAL_MS = 1000;

/** The gate of the agent that is there, or ''. */
let followed = '';
/** @type {Set<() => void>} */
const watchers = new Set();

export const agentAnswers = () => followed !== '';

/** @param {() => void} watcher */
export const whenAgentLeaves = (watcher) => void watchers.add(watcher);

export async function followAgent(/** @type {string} */ gate) {
  if (gate === followed) return;
  followed = gate;
  for (let lasted = true; lasted && gate === followed; ) {
    const began = Date.now();
    await fetch(gate, { mode: 'no-cors', cache: 'no-store' }).catch(() => {});
    lasted = Date.now() - began > REFUSAL_MS;
  }
  if (gate !== followed) return;
  followed = '';
  for (const watcher of watchers) watcher();
}
