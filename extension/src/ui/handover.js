// The person's controls in Chrome: the popup, the context menu and the shortcut.
import { plan } from '../sites/fence.js';
import { show } from '../desk/front.js';
import { give, release } from '../strip/groups.js';
import { request } from '../requests.js';
import { DEFAULT_SESSION, sessionOf } from '../strip/sessions.js';
import { settings } from '../settings.js';
import { barTo } from '../sites/plan.js';
import { allGroups, ownerOf, readTabs } from '../strip/strip.js';
import { explain, takeExplanation } from './explain.js';
import { handOverRefusal } from '../sites/evict.js';

/**
 * @typedef {object} Session
 * @property {string} name
 * @property {'asking' | 'paused' | 'working' | 'idle'} state
 * @property {boolean} connected
 * @property {boolean} paused
 * @property {{id: number, title?: string}[]} tabs
 * @property {number} privateTabs
 *
 * @typedef {'look' | 'give' | 'release' | 'show' | 'dashboard' | 'pause' | 'resume' | 'done' | 'refuse' | 'keep-off' | 'let-on' | 'confirm' | 'unconfirm'} Action
 * @typedef {{action: Action, tabId?: number, session?: string, ask?: number, site?: string, url?: string, like?: boolean, always?: boolean}} Request
 * @typedef {{sessions: Session[], asks: import('../settings.js').Ask[], keptOff: string[], confirm: string[], pictures: typeof settings.pictures, profile: string, error?: string}} Reply
 */

const GIVE = 'give ';
const TAKE_BACK = 'take-back';

/** The sessions that the agent lists or that have a group, or else the default one. */
async function sessionNames() {
  const names = new Set([...settings.sessions, ...settings.connected, ...(await allGroups()).map(sessionOf).sort(new Intl.Collator('en', { numeric: true }).compare)]);
  names.delete('');
  return names.size ? [...names] : [settings.profile || DEFAULT_SESSION];
}

/** @type {(session: string) => Session['state']} */
function stateOf(session) {
  if (settings.asks.some((ask) => ask.session === session)) return 'asking';
  if (settings.paused.includes(session)) return 'paused';
  return settings.working.includes(session) ? 'working' : 'idle';
}

/** @param {number} tabId @param {string} session */
async function handOver(tabId, session) {
  const bar = barTo(plan, session, (await chrome.tabs.get(tabId)).url ?? '', 'page');
  if (bar && !bar.ask) throw new Error(handOverRefusal(bar.why));
  await give(tabId, session, 'given');
  await chrome.storage.session.set({ lastGivenTo: session });
}

/**
 * @param {Request} request from the popup
 * @returns {Promise<Reply>}
 */
export async function servePopup({ action, tabId = 0, session = '', ask, site, url, like, always }) {
  const actions = {
    look: async () => {},
    give: () => handOver(tabId, session),
    release: () => release(tabId),
    show: () => (session ? request({ verb: 'show', session, ask }) : show(tabId)),
    dashboard: () => request({ verb: 'open-dashboard' }),
    pause: () => request({ verb: 'pause', session }),
    resume: () => request({ verb: 'resume', session }),
    done: () => request({ verb: 'done', ask, session, site, like, always }),
    refuse: () => request({ verb: 'done', ask, session, site, no: true }),
    // A session's tab is taken back first, so that the person keeps the page that they are looking at.
    'keep-off': () => release(tabId).then(() => request({ verb: 'keep-off', url, on: true })),
    confirm: () => request({ verb: 'confirm', url, on: true }),
    unconfirm: () => request({ verb: 'confirm', site }),
    'let-on': () => request({ verb: 'keep-off', site }),
  };
  const error = await actions[action]().then(
    takeExplanation,
    (error) => error.message,
  );
  const [reading, names] = await Promise.all([readTabs(), sessionNames()]);
  const sessions = names.map((name) => ({
    name,
    state: stateOf(name),
    connected: settings.connected.includes(name),
    paused: settings.paused.includes(name),
    tabs: reading.filter(({ group }) => sessionOf(group) === name).map(({ tab }) => ({ id: tab.id, title: tab.title || tab.url })),
    privateTabs: Object.hasOwn(settings.privateTabs, name) ? settings.privateTabs[name] : 0,
  }));
  return { sessions, asks: settings.asks, keptOff: settings.keptOff, confirm: settings.confirm, pictures: settings.pictures, profile: settings.profile, error };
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

/** The popup has its own words for a pinned tab. */
const explainFor = (/** @type {chrome.tabs.Tab} */ tab) => (/** @type {Error} */ error) => explain(tab.pinned ? undefined : error.message);

for (const event of [chrome.tabGroups.onCreated, chrome.tabGroups.onUpdated, chrome.tabGroups.onRemoved]) event.addListener(refreshMenu);

chrome.contextMenus.onClicked.addListener(({ menuItemId }, tab) => {
  if (!tab?.id) return;
  (menuItemId === TAKE_BACK ? release(tab.id) : handOver(tab.id, String(menuItemId).slice(GIVE.length))).catch(explainFor(tab));
});

chrome.commands.onCommand.addListener(async (_, tab) => {
  if (!tab?.id) return;
  if (await ownerOf(tab.id)) return release(tab.id);
  const names = await sessionNames();
  const { lastGivenTo } = await chrome.storage.session.get('lastGivenTo');
  const session = names.length === 1 ? names[0] : names.find((name) => name === lastGivenTo);
  await (session ? handOver(tab.id, session).catch(explainFor(tab)) : explain());
});
