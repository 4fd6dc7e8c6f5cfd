// What is done about a tab that is already on a site that its session may not use.
import { release } from '../strip/groups.js';
import { explain } from '../ui/explain.js';
import { report } from './netrules.js';
import { allNotes } from '../strip/notes.js';
import { barTo, evictionOf, isNewTab } from './plan.js';
import { settle } from '../strip/strip.js';

/** @typedef {import('./plan.js').Plan} Plan */

/** @type {Set<number>} */
const refusing = new Set();

/** @param {string} why */
export const handOverRefusal = (why) => `This tab stays yours: ${why}.`;

/**
 * Gives a tab back to the person as it is, and tells them why.
 * @type {(tab: {id: number, url?: string}, session: string, why: string) => void}
 */
export function refuseHandOver({ id, url = '' }, session, why) {
  if (refusing.has(id)) return;
  refusing.add(id);
  report({ session, tab: id, url: url.replace(/(\/\/[^/]*\/).*/, '$1'), type: 'main_frame' }); // The session learns no more than the site.
  release(id)
    .catch(console.warn)
    .finally(() => (refusing.delete(id), explain(handOverRefusal(why))));
}

/**
 * Sends a tab to the gate, which explains. A new-tab page is only made blank.
 * @type {(plan: Plan, session: string, tabId: number, address: string) => void}
 */
export const evict = (plan, session, tabId, address) =>
  void chrome.tabs.update(tabId, { url: isNewTab(plan, session, address) ? 'about:blank' : evictionOf(plan, session, address) }).catch(console.warn);

/**
 * Deals with a tab whose site has just been closed. One that the person lent may have their work in it, so they get it back as it is.
 * @type {(plan: Plan, session: string, tabId: number, address: string) => Promise<void>}
 */
export async function vacate(plan, session, tabId, address) {
  if ((await allNotes())('origin', tabId) !== 'given') return evict(plan, session, tabId, address);
  report({ session, tab: tabId, url: address, type: 'main_frame' });
  await settle(tabId, () => release(tabId));
}

/**
 * Empties the frames that are on closed sites, and leaves the page around them as it is.
 * @type {(plan: Plan, session: string, tabId: number, frames: {frameId: number, url: string}[]) => void}
 */
export function evictFrames(plan, session, tabId, frames) {
  for (const { frameId, url } of frames) {
    if (frameId === 0 || !barTo(plan, session, url, 'part')) continue;
    const empty = () => location.replace('about:blank');
    chrome.scripting.executeScript({ target: { tabId, frameIds: [frameId] }, func: empty, injectImmediately: true }).catch(() => {}); // A blocked one takes no script.
  }
}

/**
 * Sends a tab of the person's that is at the gate on to where it was going.
 * @type {(plan: Plan, tabId: number, address: string) => void}
 */
export function leaveGate(plan, tabId, address) {
  const url = address.slice(address.indexOf('?') + 1);
  if (plan.gate && address.startsWith(plan.gate) && /^https?:/.test(url)) chrome.tabs.update(tabId, { url }).catch(console.warn);
}
