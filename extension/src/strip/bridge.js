// Answers the page bridge. Pages are untrusted: each gets answers only about its own session.
import { open, plan } from '../sites/fence.js';
import { give } from './groups.js';
import { report } from '../sites/netrules.js';
import { sessionOf } from './sessions.js';
import { settings } from '../settings.js';
import { barTo } from '../sites/plan.js';
import { ownerOf, readStrip } from './strip.js';

/**
 * @typedef {{session: string, tabId: number}} Caller
 * @typedef {import('./strip.js').Tab} Tab
 */

const OPENS_PER_MINUTE = 20;

/** @type {Map<string, number[]>} when each session's pages last opened tabs */
const opens = new Map();

/** @param {Tab} tab */
const describe = ({ id, title, url, active, window }) => ({ id, title, url, active, windowId: window });

/** @type {(tabs: Tab[], session: string) => Tab[]} */
const ownedBy = (tabs, session) => tabs.filter((tab) => sessionOf(tab.group) === session);

/** @type {(session: string, url: string | undefined) => boolean} by default, only a new-tab page is */
const isSpare = (session, url = '') => url.startsWith('chrome://') && !barTo(plan, session, url, 'page');

/** @param {string} session */
function refuseIfPaused(session) {
  if (settings.paused.includes(session)) throw new Error(`the person has paused session "${session}": wait until they resume it`);
}

/** @type {Record<string, (caller: Caller, payload: Record<string, unknown>) => Promise<object>>} */
const commands = {
  ping: async ({ tabId }) => ({ pong: true, tabId, version: chrome.runtime.getManifest().version }),

  'list-owned-tabs': async ({ session }) => ({ tabs: ownedBy((await readStrip()).tabs, session).map(describe) }),

  async 'get-tab-state'({ session, tabId }) {
    const { tabs } = await readStrip();
    const owned = ownedBy(tabs, session).map(describe);
    const chromeTabIds = ownedBy(tabs, '').flatMap(({ id, url }) => (isSpare(session, url) ? [id] : []));
    return { tab: owned.find(({ id }) => id === tabId), tabs: owned, chromeTabIds };
  },

  async 'open-tab'({ session, tabId }, { url }) {
    refuseIfPaused(session);
    const address = typeof url === 'string' ? URL.parse(url) : null;
    if (!address || !['http:', 'https:'].includes(address.protocol)) throw misuse('open-tab needs a url that starts with http:// or https://');
    const bar = barTo(plan, session, address.href, 'page');
    if (bar && !bar.ask) {
      report({ session, tab: tabId, url: address.href, type: 'main_frame' });
      throw new Error(`tabwarden: ${bar.why}`);
    }
    const recent = (opens.get(session) ?? []).filter((time) => Date.now() - time < 60_000);
    if (recent.length >= OPENS_PER_MINUTE) throw new Error(`open-tab is limited to ${OPENS_PER_MINUTE} tabs a minute. Wait, or reuse a tab.`);
    opens.set(session, [...recent, Date.now()]);
    return { tabId: await open(session, address.href) };
  },

  async 'move-to-claude-group'({ session }, { tabId }) {
    refuseIfPaused(session);
    if (typeof tabId !== 'number' || tabId !== (tabId | 0) || tabId < 0) throw misuse('move-to-claude-group needs a tabId that is a whole number');
    const tab = await chrome.tabs.get(tabId).catch(() => undefined);
    const spare = tab && !tab.active && !tab.pinned && isSpare(session, tab.url) && isSpare(session, tab.pendingUrl ?? tab.url);
    // One error for every case, so that a page learns nothing about the person's tabs.
    if (!spare || (await ownerOf(tabId)))
      throw new Error(
        'Only an unowned new-tab page that the person is not looking at can be claimed. ' +
          "The person can hand over any other: by dragging it into your group, or with tabwarden's toolbar button.",
      );
    await give(tabId, session, 'given');
    return { tabId };
  },
};

/** @param {string} cause */
const misuse = (cause) => new Error(`${cause}. The commands are ${Object.keys(commands).join(', ')}.`);

/**
 * @param {number} tabId the tab whose page asks
 * @param {{json?: string, flaw?: string}} query
 * @returns {Promise<object | null>} null for a page that is to hear nothing
 */
export async function answer(tabId, { json = 'null', flaw }) {
  const session = await ownerOf(tabId);
  if (!session) return null;
  try {
    if (flaw) throw misuse(flaw);
    const payload = JSON.parse(json);
    if (typeof payload?.command !== 'string') throw misuse('the payload must be an object with a command');
    if (!Object.hasOwn(commands, payload.command)) throw misuse(`there is no command ${JSON.stringify(payload.command.slice(0, 64))}`);
    return { ok: true, session, ...(await commands[payload.command]({ session, tabId }, payload)) };
  } catch (error) {
    return { ok: false, error: /** @type {Error} */ (error).message };
  }
}

/** Chrome gives content scripts only to pages that load after the extension does. */
export async function reachOpenTabs() {
  if ((await chrome.storage.session.get('reached')).reached) return;
  for (const { id = 0 } of await chrome.tabs.query({ url: ['http://*/*', 'https://*/*'], discarded: false }))
    chrome.scripting.executeScript({ target: { tabId: id }, files: ['strip/content.js'], injectImmediately: true }).catch(() => {});
  await chrome.storage.session.set({ reached: true });
}
