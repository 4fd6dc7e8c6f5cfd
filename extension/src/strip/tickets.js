// A worker can be stopped while it opens a tab, and the agent then asks the next worker again with
// the same ticket. How far each open has come is noted, so that a ticket gets only one tab.
import { NO_GROUP } from './strip.js';

/** @typedef {{since?: number, tabId?: number, grouped?: boolean}} Progress */

const KEPT_MS = 60_000;

const key = (/** @type {string} */ ticket) => `ticket ${ticket}`;

/**
 * Needs no waiting for: Chrome takes the note before whatever it is asked next.
 * @type {(ticket: string, progress: Progress) => void}
 */
export function noteProgress(ticket, progress) {
  if (!ticket) return;
  chrome.storage.session.set({ [key(ticket)]: progress }).catch(console.warn);
  if (progress.since) setTimeout(() => chrome.storage.session.remove(key(ticket)), KEPT_MS);
}

/**
 * @param {string} ticket
 * @param {string} url
 * @returns {Promise<Progress>} with the tab, if an earlier attempt made one
 */
export async function progressOf(ticket, url) {
  /** @type {Progress} */
  const progress = (ticket && (await chrome.storage.session.get(key(ticket)))[key(ticket)]) || {};
  const { since } = progress;
  if (!since) return progress;
  // The worker stopped before Chrome named the tab. One of the person's has an opener, or is showing.
  const address = URL.parse(url)?.href;
  const made = (await chrome.tabs.query({ active: false, pinned: false, groupId: NO_GROUP })).filter(
    (tab) => tab.openerTabId === undefined && (tab.lastAccessed ?? 0) >= since && (tab.pendingUrl ?? tab.url) === address,
  );
  return made.length === 1 ? { tabId: made[0].id } : {};
}
