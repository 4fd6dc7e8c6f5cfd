// Every edit of a session's group. Edits run one at a time, so that many tabs make one group.
import { restoring } from '../sites/restore.js';
import { afterDrag } from './drag.js';
import { note } from './notes.js';
import { GROUP_COLOR, isName, sessionOf, titleOf } from './sessions.js';
import { preferences, settings } from '../settings.js';
import { isSplit, returning, unsplit } from './splits.js';
import { NO_GROUP, allGroups, changed, ownerOf, settle } from './strip.js';
import { noteProgress, progressOf } from './tickets.js';
import { ownWindow, windowFor } from './windows.js';

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * @template T
 * @param {() => Promise<T>} edit
 * @returns {Promise<T>}
 */
function inTurn(edit) {
  const done = queue.then(edit);
  queue = done.catch(() => {});
  return done;
}

/** @param {string} session */
const groupsOf = async (session) => (await allGroups()).filter((group) => sessionOf(group) === session);

/**
 * @param {number} tabId
 * @param {string} session
 * @param {'opened' | 'given' | ''} origin
 * @param {number | undefined} windowId
 * @returns {Promise<void>}
 */
async function join(tabId, session, origin, windowId) {
  const group = (await groupsOf(session)).find((group) => group.windowId === windowId);
  const place = group ? { groupId: group.id } : { createProperties: { windowId } };
  const groupId = await afterDrag(() => chrome.tabs.group({ tabIds: tabId, ...place })).catch((error) =>
    group && error.message.includes('No group with id') ? NO_GROUP : Promise.reject(error),
  );
  if (groupId === NO_GROUP) return join(tabId, session, origin, windowId); // The group's last tab has just closed.
  if (!group) await afterDrag(() => chrome.tabGroups.update(groupId, { title: titleOf(session, preferences.label), color: GROUP_COLOR }));
  await note('origin', tabId, origin);
}

/**
 * Puts a tab in a session's group: in its own window, unless that window cannot have groups.
 * @param {number} tabId
 * @param {string} session
 * @param {'opened' | 'given' | ''} origin
 */
export async function give(tabId, session, origin) {
  if (!isName(session)) throw new Error("A session's name has up to 64 letters, digits, '.', '_', '-' and inner spaces.");
  const decide = async () => {
    const tab = await chrome.tabs.get(tabId);
    if (tab.pinned) throw new Error('Chrome cannot put a pinned tab in a group. Unpin it first.');
    if (isSplit(tab)) await afterDrag(() => unsplit(tabId));
    const { type } = await chrome.windows.get(tab.windowId);
    await join(tabId, session, origin, type === 'normal' ? tab.windowId : await windowFor(await groupsOf(session)));
  };
  if (origin === 'given' && (await ownerOf(tabId)) === session) return;
  await settle(tabId, () => inTurn(decide));
}

/** Makes a tab the person's. One in a group of the person's own stays there. */
export const release = (/** @type {number} */ tabId) =>
  inTurn(async () => {
    if (!(await ownerOf(tabId))) return;
    await afterDrag(() => unsplit(tabId)).catch(console.warn); // Failing that, the person gets both halves.
    await afterDrag(() => chrome.tabs.ungroup(tabId));
  });

/**
 * Puts halves of split views back with their owners. Two halves stay a pair if both are the person's.
 * @param {Map<number, string>} owners each tab's session, or '' for the person
 */
export const sendBack = (owners) =>
  inTurn(async () => {
    for (const tabId of owners.keys()) returning.add(tabId);
    try {
      for (const [tabId, session] of owners) {
        const { windowId, splitViewId } = await chrome.tabs.get(tabId);
        const halves = await chrome.tabs.query({ windowId, splitViewId });
        const asOne = halves.every(({ id = 0 }) => owners.get(id) === '');
        if (!asOne) await afterDrag(() => unsplit(tabId));
        await (session ? join(tabId, session, 'given', windowId) : afterDrag(() => chrome.tabs.ungroup(tabId)));
      }
    } finally {
      for (const tabId of owners.keys()) returning.delete(tabId);
    }
    changed();
  });

/**
 * Opens a background tab in a session's group. fence.js has the way that readies its rules first.
 * @param {string} session
 * @param {string} url
 * @param {string} [ticket] gets one tab, however often it is shown
 * @returns {Promise<number>} the tab's id
 */
export const openInGroup = (session, url, ticket = '') =>
  inTurn(async () => {
    const [groups, earlier] = await Promise.all([groupsOf(session), progressOf(ticket, url)]);
    if (earlier.tabId && earlier.grouped) return earlier.tabId;
    const { id = 0, windowId } = await (earlier.tabId ? chrome.tabs.get(earlier.tabId) : create(session, groups, url, ticket));
    noteProgress(ticket, { tabId: id });
    await settle(id, () => join(id, session, 'opened', windowId)).catch(async (error) => {
      await chrome.tabs.remove(id);
      throw error;
    });
    noteProgress(ticket, { tabId: id, grouped: true });
    return id;
  });

/** @type {(session: string, groups: chrome.tabGroups.TabGroup[], url: string, ticket: string) => Promise<chrome.tabs.Tab>} */
async function create(session, groups, url, ticket) {
  const owned = (await Promise.all(groups.map(({ id }) => chrome.tabs.query({ groupId: id })))).flat();
  if (owned.length >= settings.maxTabs)
    throw new Error(`session "${session}" has ${owned.length} tabs, which is the limit: close some, or raise max_tabs under [sessions]`);
  return afterDrag(async () => {
    const windowId = await windowFor(groups);
    noteProgress(ticket, { since: Date.now() });
    // New tabs are active by default, which would take the person's next keystrokes.
    return chrome.tabs.create({ url, windowId, active: false });
  });
}

/** Gives each session's group the label that the person prefers. */
export const relabel = () =>
  inTurn(async () => {
    for (const group of await allGroups()) {
      const session = sessionOf(group);
      if (session) await afterDrag(() => chrome.tabGroups.update(group.id, { title: titleOf(session, preferences.label) })).catch(console.warn);
    }
  });

/** Moves sessions' groups to their own window, but for those that a window is showing. */
export const gather = () =>
  inTurn(async () => {
    const showing = (await chrome.tabs.query({ active: true })).map(({ groupId }) => groupId);
    for (const group of await allGroups()) {
      if (!sessionOf(group) || showing.includes(group.id)) continue;
      const windowId = await ownWindow();
      if (group.windowId !== windowId) await afterDrag(() => chrome.tabGroups.move(group.id, { windowId, index: -1 })).catch(console.warn);
    }
  });

// Our own edits note their origin afterwards. Any other move between groups is the person's doing.
chrome.tabs.onUpdated.addListener((tabId, change) => {
  if ('groupId' in change && !restoring()) note('origin', tabId, 'given');
});
