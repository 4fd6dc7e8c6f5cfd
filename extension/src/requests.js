// What the worker asks of the agent. Each request is answered by itself, so none waits behind another.
// See agent/api/server/extension.go.
import { offer, tell } from './commands.js';
import { agentAnswers } from './presence.js';

/** @typedef {{verb: string} & Record<string, unknown>} Action */

const TIMEOUT_MS = 5000;
const NO_AGENT = 'The agent does not answer. Start it with `tabwarden start`.';

/** @type {Map<number, (error: string) => void>} */
const waiting = new Map();
let lastId = 0;

/**
 * @param {Action} action
 * @param {number} [timeout] in milliseconds
 * @returns {Promise<void>} once the agent has carried it out
 */
export async function request(action, timeout = TIMEOUT_MS) {
  if (!agentAnswers()) throw new Error(NO_AGENT);
  const id = ++lastId;
  const error = await new Promise((answered) => {
    waiting.set(id, answered);
    setTimeout(answered, timeout, NO_AGENT);
    tell('request', { id, action });
  });
  waiting.delete(id);
  if (error) throw new Error(error);
}

offer({ answer: (id, error) => waiting.get(id)?.(error) });
