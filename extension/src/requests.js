// What the worker asks of the agent. A worker cannot call the agent, so the agent always keeps one
// call of its own waiting here. See agent/extension.go.
import { offer } from './commands.js';

/**
 * @typedef {'pause' | 'resume' | 'done' | 'show' | 'open-dashboard' | 'keep-off' | 'guard-keyboard' | 'question' | 'await-fence'} Verb
 * @typedef {{verb: Verb, session?: string, ask?: number, no?: boolean, site?: string, url?: string, on?: boolean, tab?: number, question?: string}} Action
 * @typedef {{action: Action, finish: (error: string) => void}} Request
 */

const PATIENCE_MS = 3000;
const NO_AGENT = 'The agent does not answer. Start it with `tabwarden start`.';

/** @type {Set<Request>} */
const waiting = new Set();
/** @type {Request | undefined} the one that the agent is carrying out */
let taken;
/** @type {((action: Action) => void) | undefined} */
let agent;

function handOn() {
  const [next] = waiting;
  if (!agent || !next) return;
  waiting.delete(next);
  agent(next.action);
  [taken, agent] = [next, undefined];
}

/**
 * @param {Action} action
 * @returns {Promise<void>} once the agent has carried it out
 */
export const request = (action) =>
  new Promise((resolve, reject) => {
    if (!agent && !taken) return reject(new Error(NO_AGENT));
    /** @type {Request} */
    const mine = {
      action,
      finish(error) {
        clearTimeout(overdue);
        waiting.delete(mine);
        if (taken === mine) taken = undefined;
        return error ? reject(new Error(error)) : resolve();
      },
    };
    const overdue = setTimeout(mine.finish, PATIENCE_MS, NO_AGENT);
    waiting.add(mine);
    handOn();
  });

offer({
  /** Takes what went wrong with the last request, or '', and waits for the next. */
  nextRequest: (error) =>
    new Promise((resolve) => {
      taken?.finish(error);
      agent = resolve;
      handOn();
    }),
});
