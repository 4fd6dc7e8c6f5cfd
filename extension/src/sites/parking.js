// A closed site's service worker gets a navigation before any network rule does, and the agent can
// keep it only from a tab that exists. So a new tab first waits at the gate, which never answers it.
import { agentAnswers } from '../presence.js';
import { request } from '../requests.js';

/** A little longer than the agent takes to give up. */
const FENCE_MS = 25_000;

/** @typedef {import('./plan.js').Plan} Plan */

/** @type {(plan: Plan, url: string) => string} the address at which to open a tab that is to show `url` */
export const parked = (plan, url) => (/^http/i.test(url) ? `${plan.gate}#${new URLSearchParams({ url })}` : url);

/** @type {(plan: Plan, address?: string) => string | undefined} where a tab is to go, if it is parked at this address */
export function boundFor(plan, address = '') {
  const [before, after] = address.split('#');
  return before === plan.gate ? URL.parse(new URLSearchParams(after).get('url') ?? '')?.href : undefined;
}

/**
 * Sends a parked tab on, once the agent has done its part or has gone.
 * @type {(plan: Plan, session: string, tabId: number) => Promise<void>}
 */
export async function unpark(plan, session, tabId) {
  const { pendingUrl, url: shown } = await chrome.tabs.get(tabId);
  const url = boundFor(plan, pendingUrl ?? shown);
  if (!url) return;
  await request({ verb: 'await-fence', session, tab: tabId }, FENCE_MS).catch(async (error) => {
    if (!agentAnswers()) return; // bypass.js stands in.
    await chrome.tabs.remove(tabId);
    throw error;
  });
  await chrome.tabs.update(tabId, { url });
}
