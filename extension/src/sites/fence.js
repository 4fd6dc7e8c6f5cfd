// Keeps Chrome's network rules in line with the strip, so that a session's tabs are fenced before any
// reader hears that they are the session's. See agent/sites/fence.
import { offer, offerEdits } from '../commands.js';
import { afterRestore, beforeRestore } from './restore.js';
import { openInGroup } from '../strip/groups.js';
import { enforce, reportBlocks } from './netrules.js';
import { sharedClosedOff, sharedRules } from './rules.js';
import { allNotes } from '../strip/notes.js';
import { boundFor, parked, unpark } from './parking.js';
import { agentAnswers, followAgent, whenAgentLeaves } from '../presence.js';
import { sessionOf } from '../strip/sessions.js';
import { FILES, NO_PLAN, barTo, covering, hasRules, isDashboard, isNewTab, secrecyOf, siteOf } from './plan.js';
import { standIn } from './bypass.js';
import { changed, readTabs, screenTabsWith } from '../strip/strip.js';
import { evict, evictFrames, leaveGate, refuseHandOver, vacate } from './evict.js';

/**
 * @typedef {import('../strip/strip.js').Placed} Placed
 * @typedef {import('./rules.js').Party} Party
 */

const PLAN = 'fence plan 2';
const MEMORY = 'fence memory';
const PLACE_MS = 3000;

export let plan = NO_PLAN;
/** The plan that the tabs were last held to. */
let checked = NO_PLAN;
/** @type {Map<number, string>} each tab's session, or '' for the person. A tab that is being born has no entry. */
let owners = new Map();
/** @type {Set<number>} tabs that were handed over on a site that asks, which the agent will take as a yes */
const lent = new Set();
/** @type {Map<number, Set<string>>} the hosts that each fenced tab has frames on, or is on its way to */
const hosts = new Map();
/** The last label of each host that a tab has been on. Between them they match any request that a site begins. */
const suffixes = new Set(['com', 'net', 'org']);
/** @type {string[]} the sessions for which a tab is being opened */
const expected = [];
let dashboardShown = false;

// Chrome would otherwise let the process of any web page rewrite the plan.
chrome.storage.local.setAccessLevel({ accessLevel: 'TRUSTED_CONTEXTS' }).catch(console.warn);

const recalled = Promise.all([chrome.storage.local.get(PLAN), chrome.storage.session.get(MEMORY)]).then(([kept, noted]) => {
  plan = /** @type {typeof plan} */ (kept[PLAN] ?? plan);
  const memory = /** @type {{owners: [number, string][], dashboardShown: boolean} | undefined} */ (noted[MEMORY]);
  if (memory) [owners, dashboardShown] = [new Map(memory.owners), memory.dashboardShown];
});

/** @type {Promise<unknown>} */
let queue = recalled;
let enforcedFor = '';

screenTabsWith((reading) => {
  const screened = queue.then(() => screen(reading));
  queue = screened.catch(() => {});
  return screened;
});

const refresh = () => readTabs().catch(console.warn);

/**
 * @param {Placed[]} reading
 * @returns {Promise<Placed[]>} with no group for a tab that its session may not have
 */
async function screen(reading) {
  const [before, replanned] = [owners, checked !== plan];
  const fenced = reading.filter(({ tab }) => hosts.has(tab.id)).map(({ tab }) => tab.id);
  for (const tabId of hosts.keys()) if (!fenced.includes(tabId)) hosts.delete(tabId);
  owners = new Map(reading.flatMap((placed) => ownerEntry(placed, before.get(placed.tab.id))));
  const due = reading.map(({ tab }) => tab).filter(({ id }) => replanned || owners.get(id) !== before.get(id));
  const frames = await Promise.all(due.map(({ id }) => survey(id)));
  for (const { tab } of reading) noteAddress(tab.url ?? '');
  await enforceFor(reading, replanned);
  standIn(new Map([...owners].filter(([tabId]) => hosts.has(tabId))));
  checked = plan;
  due.forEach((tab, i) => check(tab, frames[i]));
  return reading.map(asShown);
}

/** @type {(placed: Placed) => Placed} */
function asShown(placed) {
  const { tab, group } = placed;
  const session = owners.get(tab.id);
  if (!sessionOf(group)) return placed;
  if (!session || secrecyOf(plan, session, tab.url ?? '')) return { ...placed, group: undefined };
  // A new tab will never arrive at a closed site, and its client must be able to set it up meanwhile.
  const bound = boundFor(plan, tab.pendingUrl) ?? tab.pendingUrl;
  return { ...placed, tab: { ...tab, pendingUrl: barTo(plan, session, bound ?? '', 'page') ? undefined : bound } };
}

/** @type {(placed: Placed, before: string | undefined) => [number, string][]} */
function ownerEntry({ tab, group, hidden }, before) {
  if (hidden) return before === undefined ? [] : [[tab.id, before]];
  const session = sessionOf(group);
  if (!session || before === undefined || before === session) return [[tab.id, session]];
  const bar = barTo(plan, session, tab.url ?? '', 'page');
  if (bar?.ask) lent.add(tab.id);
  else if (bar) refuseHandOver(tab, session, bar.why);
  return [[tab.id, bar && !bar.ask ? '' : session]];
}

/** Notes the hosts of a tab's frames if it is fenced, and returns those frames. */
async function survey(/** @type {number} */ tabId) {
  const session = owners.get(tabId);
  if (!session || !hasRules(plan, session)) return (hosts.delete(tabId), []);
  hosts.set(tabId, hosts.get(tabId) ?? new Set());
  const frames = (await chrome.webNavigation.getAllFrames({ tabId }).catch(() => null)) ?? [];
  for (const { url } of frames) noteHost(tabId, url);
  return frames;
}

/** @type {(tab: Placed['tab'], frames: chrome.webNavigation.GetAllFrameResultDetails[]) => void} */
function check({ id, url: read = '' }, frames) {
  const session = owners.get(id);
  const url = frames.find(({ frameId, errorOccurred }) => frameId === 0 && !errorOccurred)?.url || read; // A popup may have arrived since the reading.
  if (session && isNewTab(plan, session, url)) return evict(plan, session, id, url);
  const bar = session && barTo(plan, session, url, 'page');
  if (!bar) lent.delete(id);
  if (!session || (bar && bar.ask && lent.has(id))) return;
  if (bar) vacate(plan, session, id, url).catch(console.warn);
  else evictFrames(plan, session, id, frames);
}

/** @type {(tabId: number, address: string) => boolean} whether that is news */
function noteHost(tabId, address) {
  const [known, host] = [hosts.get(tabId), siteOf(address)];
  if (!known || !host || host === FILES || known.has(host) || address.startsWith(plan.gate)) return false;
  return Boolean(known.add(host));
}

/** @type {(tabId: number, address: string) => boolean} whether the tab had any but that of its new page */
function forgetHosts(tabId, address) {
  const known = hosts.get(tabId) ?? new Set();
  const stale = [...known].filter((host) => host !== siteOf(address) || address.startsWith(plan.gate));
  for (const host of stale) known.delete(host);
  return stale.length > 0;
}

/** @type {(address: string) => boolean} whether that is news */
function noteAddress(address) {
  const [host, before] = [siteOf(address), `${suffixes.size} ${dashboardShown}`];
  if (host && host !== FILES) suffixes.add(/^[\d.]+$/.test(host) ? host : host.slice(host.lastIndexOf('.') + 1));
  dashboardShown ||= isDashboard(plan, address);
  return before !== `${suffixes.size} ${dashboardShown}`;
}

/** @type {(reading: Placed[], replanned: boolean) => Promise<void>} */
async function enforceFor(reading, replanned) {
  const settled = reading.filter(({ tab, hidden }) => !hidden || owners.get(tab.id)).map(({ tab }) => tab.id);
  const state = JSON.stringify([settled, [...owners], [...hosts].map(([, some]) => [...some]), suffixes.size, expected, dashboardShown, agentAnswers()]);
  if (state === enforcedFor && !replanned) return;
  chrome.storage.session.set({ [MEMORY]: { owners: [...owners], dashboardShown } }).catch(console.warn);
  const sessions = [...new Set([...owners.values(), ...expected])].filter(Boolean).sort();
  const noted = await allNotes();
  const parties = sessions.map((session) => partyOf(session, (id) => noted('origin', id) === 'opened'));
  const scene = { parties, settled: settled.sort(), suffixes: [...suffixes], held: agentAnswers() && Boolean(plan.held) };
  await enforce(sharedRules(plan, scene), () => sharedClosedOff(plan, scene));
  if (reading.length) await afterRestore();
  enforcedFor = state;
}

/** @type {(session: string, wasOpened: (tabId: number) => boolean) => Party} */
function partyOf(session, wasOpened) {
  const own = [...owners.keys()].filter((id) => owners.get(id) === session);
  const sites = new Set(own.flatMap((id) => [...(hosts.get(id) ?? [])]));
  return {
    session,
    tabs: own.filter((id) => hosts.has(id)),
    // Each change of rules empties Chrome's caches, so tabs that cannot have the dashboard's key are left out.
    nearDashboard: own.filter((id) => dashboardShown || hosts.has(id) || !wasOpened(id)),
    hosts: [...sites].filter((host) => !barTo(plan, session, `http://${host}/`, 'part')),
    opens: agentAnswers() || expected.includes(session),
  };
}

// A request from outside any session's tab is put down to a session that has a frame on its site.
reportBlocks(({ tabId, url, type, initiator = '' }) => {
  const users = [...hosts].filter(([, some]) => covering([...some], siteOf(initiator))).map(([id]) => owners.get(id) ?? '');
  return owners.get(tabId) || users.find((session) => barTo(plan, session, url, 'part')) || (type === 'websocket' ? users[0] : undefined);
});

/**
 * Opens a tab for a session, fenced from its first request, which may be redirected.
 * @param {string} session
 * @param {string} url
 * @param {string} [ticket] gets one tab, however often it is shown
 */
export async function open(session, url, ticket) {
  await recalled;
  if (!hasRules(plan, session)) return openInGroup(session, url, ticket);
  expected.push(session);
  try {
    await readTabs();
    const tabId = await openInGroup(session, agentAnswers() ? parked(plan, url) : url, ticket);
    await unpark(plan, session, tabId);
    return tabId;
  } finally {
    await refresh();
    expected.splice(expected.indexOf(session), 1);
  }
}

chrome.webNavigation.onBeforeNavigate.addListener(({ tabId, frameId, url }) => {
  const news = [noteHost(tabId, url), frameId === 0 && noteAddress(url)];
  if (news.includes(true)) refresh();
  // No network rule stops Chrome's own pages, so another navigation must overtake this one.
  const session = frameId === 0 && url.startsWith('chrome') && owners.get(tabId);
  if (session && (secrecyOf(plan, session, url) || isNewTab(plan, session, url))) evict(plan, session, tabId, url);
});

// A page that a service worker serves makes no request, and so no rule can stop it.
chrome.webNavigation.onCommitted.addListener(async ({ tabId, frameId, frameType, documentLifecycle, url, transitionType }) => {
  await queue;
  const [session, isPage] = [owners.get(tabId), frameId === 0 || (frameType === 'outermost_frame' && documentLifecycle === 'active')];
  if (!session) return void (isPage && transitionType === 'reload' && leaveGate(plan, tabId, url));
  const news = [isPage && forgetHosts(tabId, url), noteHost(tabId, url)];
  if (news.includes(true)) refresh();
  if (!isPage) return evictFrames(plan, session, tabId, [{ frameId, url }]);
  lent.delete(tabId);
  if (barTo(plan, session, url, 'page') || isNewTab(plan, session, url)) evict(plan, session, tabId, url);
  if (hosts.has(tabId) || secrecyOf(plan, session, url) || url.startsWith(plan.gate)) changed(); // The agent judges calls by the tab's address.
});

/** Resolves once each new tab has its owner and its rules. */
async function placeNewTabs() {
  const deadline = Date.now() + PLACE_MS;
  while ((await readTabs()).some(({ hidden }) => hidden) && Date.now() < deadline) await new Promise((go) => setTimeout(go, 10));
}

// With the agent gone, a new tab of the person's that was sent to the gate is sent on from here.
chrome.webNavigation.onErrorOccurred.addListener(async ({ tabId, frameId, url, error }) => {
  await recalled;
  if (frameId !== 0 || error === 'net::ERR_ABORTED' || !url.startsWith(`${plan.gate}?`)) return;
  await placeNewTabs();
  if (owners.get(tabId) === '') leaveGate(plan, tabId, url);
});

whenAgentLeaves(refresh);

/** Returns once a plan is in force. */
async function fence(/** @type {typeof plan} */ next) {
  await recalled;
  plan = next;
  followAgent(next.gate);
  await Promise.all([chrome.storage.local.set({ [PLAN]: plan }), readTabs()]);
}

offerEdits({ placeNewTabs });
offer({ fence, beforeRestore: (/** @type {typeof plan} */ next) => fence({ ...next, held: plan.gate === next.gate && plan.held }).then(() => beforeRestore(next)) });
