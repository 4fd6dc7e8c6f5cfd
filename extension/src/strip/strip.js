// Reads the tab strip, which is the only record of who owns what.
import { dragging, drop } from './drag.js';
import { floodOf, watchFloods } from '../desk/floods.js';
import { allNotes } from './notes.js';
import { sessionOf } from './sessions.js';
import { isSplit, seeThroughSplits } from './splits.js';

/**
 * @typedef {object} Tab
 * @property {number} id
 * @property {string} target its DevTools page target
 * @property {number} window
 * @property {number} index
 * @property {boolean} active
 * @property {boolean} watched it is the active tab of the window that has the keyboard
 * @property {boolean} pinned
 * @property {boolean} unloaded
 * @property {boolean} adrift see anchor.js
 * @property {string} title
 * @property {string} url
 * @property {string} [bound] the address that it is on its way to
 * @property {boolean} empty it has no page yet, not even a restored one
 * @property {{title?: string, color: string}} [group]
 * @property {string} [origin]
 * @property {boolean} [flooding] see floods.js
 *
 * @typedef {object} Placed a tab as Chrome describes it, with the group that says whose it is
 * @property {chrome.tabs.Tab & {id: number}} tab
 * @property {Tab['group']} group
 * @property {boolean} hidden its owner is being decided, so it has no group
 * @property {boolean} [astray] it sits in another owner's group, see splits.js
 *
 * @typedef {{serial: number, tabs: Tab[], focused_window: number}} Strip
 */

export const NO_GROUP = chrome.tabGroups.TAB_GROUP_ID_NONE;
const MAX_URL = 8192;

/**
 * Tabs whose owner is being decided, with the number of decisions pending. They count as nobody's.
 * @type {Map<number, number>}
 */
const unsettled = new Map();
/** @type {Set<() => void>} */
const watchers = new Set();
/** @type {Map<number, string>} each tab's session at the last reading, until a while after it has closed */
const lastOwners = new Map();
const REMEMBER_CLOSED_MS = 30_000;
const FOCUS_SETTLES_MS = 500;
const GIVE_BACK_MS = 20;
let serial = 0;

/** @param {() => void} watcher is called whenever ownership may have changed */
export const watchStrip = (watcher) => void watchers.add(watcher);

export const changed = () => watchers.forEach((watcher) => watcher());

/**
 * Hides a tab's group from every reader until `decide` has put the tab where it belongs.
 * @param {number} tabId
 * @param {() => Promise<unknown>} decide
 */
export async function settle(tabId, decide) {
  unsettled.set(tabId, (unsettled.get(tabId) ?? 0) + 1);
  try {
    await decide();
  } finally {
    const left = (unsettled.get(tabId) ?? 0) - 1;
    if (left) unsettled.set(tabId, left);
    else unsettled.delete(tabId);
    changed();
  }
}

/** @type {Promise<unknown>} resolves once each tab that is being dragged through a group is hidden */
let dragsChecked = Promise.resolve();

/** A dragged tab joins each group that it passes over. Only the one that it is dropped in gets it. */
function hideWhileDragged(/** @type {number} */ tabId, /** @type {number} */ groupId) {
  if (groupId === NO_GROUP || unsettled.has(tabId)) return;
  const check = dragging(groupId).then((yes) => void (yes && settle(tabId, () => drop(groupId))));
  dragsChecked = Promise.all([dragsChecked, check]).then(() => {});
}

/** With no window open, as is usual on a Mac, Chrome's answer is an error and not an empty list. */
export const allGroups = () =>
  chrome.tabGroups.query({}).catch((error) => (error.message.includes('No current window') ? [] : Promise.reject(error)));

/** @type {(reading: Placed[]) => Promise<Placed[]>} */
let screen = async (reading) => reading;

/** @param {typeof screen} step gets each reading before its reader does, see fence.js */
export const screenTabsWith = (step) => void (screen = step);

/** @returns {Promise<Placed[]>} */
export async function readTabs() {
  const wasUnsettled = new Set(unsettled.keys());
  // Groups first: one goes with its last tab, which would otherwise read as the person's as it closes.
  const [groups, tabs] = await Promise.all([allGroups(), chrome.tabs.query({})]);
  await dragsChecked;
  const groupOf = new Map(groups.map(({ id, title, color }) => [id, { title, color }]));
  /** @type {Placed[]} */
  const reading = /** @type {Placed['tab'][]} */ (tabs).map((tab) => ({
    tab,
    group: groupOf.get(tab.groupId),
    hidden: wasUnsettled.has(tab.id) || unsettled.has(tab.id),
  }));
  seeThroughSplits(reading);
  return screen(reading.map((placed) => (placed.hidden ? { ...placed, group: undefined, astray: false } : placed)));
}

/** @returns {Promise<Strip>} */
export async function readStrip() {
  const mine = ++serial;
  const [reading, targets, focused, noted] = await Promise.all([
    readTabs(),
    chrome.debugger.getTargets(),
    chrome.windows.getLastFocused().catch(() => undefined),
    allNotes(),
  ]);
  const targetOf = new Map(targets.filter((target) => target.type === 'page').map(({ tabId, id }) => [tabId, id]));
  for (const { tab, group, hidden } of reading) if (!hidden) lastOwners.set(tab.id, sessionOf(group));
  const windows = new Set(reading.map(({ tab }) => tab.windowId));
  return {
    serial: mine,
    focused_window: focused?.id ?? 0,
    tabs: reading.map(({ tab: { id, windowId, index, active, pinned, title = '', url, pendingUrl, status }, group }) => ({
      id,
      target: targetOf.get(id) ?? '',
      window: windowId,
      index,
      active,
      watched: active && windowId === focused?.id && focused.focused,
      pinned,
      unloaded: status === 'unloaded',
      adrift: !windows.has(Number(noted('drawsThrough', id) || windowId)),
      title,
      url: (url || pendingUrl || '').slice(0, MAX_URL),
      bound: pendingUrl?.slice(0, MAX_URL),
      empty: !url,
      group,
      origin: noted('origin', id),
      ...floodOf(id),
    })),
  };
}

/**
 * @param {number} groupId
 * @returns {Promise<string>} the group's session, or ''
 */
export const sessionOfGroup = async (groupId) =>
  groupId === NO_GROUP ? '' : sessionOf(await chrome.tabGroups.get(groupId).catch(() => undefined));

/**
 * @param {number} tabId
 * @returns {Promise<string>} the tab's session, or '' if it is the person's or gone
 */
export const ownerOf = (tabId) =>
  chrome.tabs.get(tabId).then(
    async (tab) => (isSplit(tab) ? sessionOf((await readTabs()).find(({ tab }) => tab.id === tabId)?.group) : sessionOfGroup(tab.groupId)),
    () => '',
  );

/** A tab's session at the last reading, for what cannot wait for Chrome and does no harm if that is out of date. */
export const lastOwnerOf = (/** @type {number} */ tabId) => lastOwners.get(tabId) ?? '';

/**
 * Like ownerOf, but it waits for a new tab to be placed, and knows a tab that has just closed.
 * @param {number} tabId
 */
export async function settledOwnerOf(tabId) {
  while (unsettled.has(tabId)) {
    const { promise, resolve } = Promise.withResolvers();
    const watcher = () => resolve(undefined);
    watchers.add(watcher);
    await promise;
    watchers.delete(watcher);
  }
  return (await ownerOf(tabId)) || chrome.tabs.get(tabId).then(() => '', () => lastOwnerOf(tabId));
}
chrome.tabs.onRemoved.addListener((tabId) => setTimeout(() => lastOwners.delete(tabId), REMEMBER_CLOSED_MS));

for (const event of [
  chrome.tabs.onRemoved,
  chrome.tabs.onReplaced,
  chrome.tabs.onAttached,
  chrome.tabGroups.onCreated,
  chrome.tabGroups.onUpdated,
  chrome.tabGroups.onRemoved,
])
  event.addListener(changed);
watchFloods(changed);

// A popup takes the person's keys until it is put back, and Chrome must not be kept from that by a reading.
for (const event of [chrome.tabs.onActivated, chrome.tabs.onCreated]) event.addListener(() => setTimeout(changed, GIVE_BACK_MS));

// A page can change its address many times a second, so those changes are passed on slowly.
let navigated = 0;
chrome.tabs.onUpdated.addListener((tabId, change, tab) => {
  if ('groupId' in change) hideWhileDragged(tabId, tab.groupId);
  if ('groupId' in change || 'discarded' in change) changed();
  else if (change.url && tab.groupId !== NO_GROUP) navigated ||= setTimeout(() => ((navigated = 0), changed()), 1000);
});

// On X11 a window can still read as focused when the event says that it is not, and no other event follows.
chrome.windows.onFocusChanged.addListener(() => {
  changed();
  setTimeout(changed, FOCUS_SETTLES_MS);
});
