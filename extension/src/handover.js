// The person's ways to give a tab away and take it back: popup, context menu and shortcut.
import { show } from './front.js';
import { give, release } from './groups.js';
import { DEFAULT_SESSION, sessionOf } from './sessions.js';
import { settings } from './settings.js';
import { allGroups, ownerOf, readStrip, watchStrip } from './strip.js';

/**
 * @typedef {{name: string, connected: boolean, tabs: import('./strip.js').Tab[]}} Session
 * @typedef {{action: 'look' | 'give' | 'release' | 'show', tabId?: number, session?: string}} Request
 * @typedef {{sessions: Session[], error?: string}} Reply
 */

const GIVE = 'give ';
const TAKE_BACK = 'take-back';

/** The sessions that have a group or a client, or else the default one. */
async function sessionNames() {
  const names = new Set([...settings.connected, ...(await allGroups()).map(sessionOf)]);
  names.delete('');
  return names.size ? [...names].sort() : [DEFAULT_SESSION];
}

/** @param {number} tabId @param {string} session */
async function handOver(tabId, session) {
  await give(tabId, session, 'given');
  await chrome.storage.session.set({ lastGivenTo: session });
}

/**
 * @param {Request} request from the popup
 * @returns {Promise<Reply>}
 */
export async function servePopup({ action, tabId = 0, session = '' }) {
  const actions = { look: async () => {}, give: handOver, release, show };
  const error = await actions[action](tabId, session).then(
    () => undefined,
    (error) => error.message,
  );
  const { tabs } = await readStrip();
  const sessions = (await sessionNames()).map((name) => ({
    name,
    connected: settings.connected.includes(name),
    tabs: tabs.filter((tab) => sessionOf(tab.group) === name),
  }));
  return { sessions, error };
}

let listed = '';

export async function refreshMenu() {
  const names = await sessionNames();
  if (listed === names.join()) return;
  listed = names.join();
  chrome.contextMenus.removeAll();
  for (const name of names) chrome.contextMenus.create({ id: GIVE + name, title: `Give this tab to “${name}”`, contexts: ['page'] });
  chrome.contextMenus.create({ id: TAKE_BACK, title: 'Take this tab back', contexts: ['page'] });
}

/** The popup explains what went wrong, or asks which session is meant. */
const askInPopup = () => chrome.action.openPopup().catch(console.warn);

watchStrip(refreshMenu);

chrome.contextMenus.onClicked.addListener(({ menuItemId }, tab) => {
  if (!tab?.id) return;
  (menuItemId === TAKE_BACK ? release(tab.id) : handOver(tab.id, String(menuItemId).slice(GIVE.length))).catch(askInPopup);
});

chrome.commands.onCommand.addListener(async (_, tab) => {
  if (!tab?.id) return;
  if (await ownerOf(tab.id)) return release(tab.id);
  const names = await sessionNames();
  const { lastGivenTo } = await chrome.storage.session.get('lastGivenTo');
  const session = names.length === 1 ? names[0] : names.find((name) => name === lastGivenTo);
  await (session ? handOver(tab.id, session).catch(askInPopup) : askInPopup());
});
