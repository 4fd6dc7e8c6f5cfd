// Every edit of a session's group. Edits run one at a time, so that many tabs make one group.
import { afterDrag } from './drag.js';
import { note } from './notes.js';
import { GROUP_COLOR, isName, sessionOf, titleOf } from './sessions.js';
import { settings } from './settings.js';
import { NO_GROUP, allGroups, ownerOf, settle } from './strip.js';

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

/** The window for a session's next tab: one that has its group, or else the person's latest. */
async function windowFor(/** @type {chrome.tabGroups.TabGroup[]} */ groups) {
  const latest = await chrome.windows.getLastFocused({ windowTypes: ['normal'] }).catch(() => undefined);
  return (groups.find((group) => group.windowId === latest?.id) ?? groups[0])?.windowId ?? latest?.id;
}

/**
 * @param {number} tabId
 * @param {string} session
 * @param {'opened' | 'given'} origin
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
  if (!group) await afterDrag(() => chrome.tabGroups.update(groupId, { title: titleOf(session), color: GROUP_COLOR }));
  await note('origin', tabId, origin);
}

/**
 * Puts a tab in a session's group: in its own window, unless that window cannot have groups.
 * @param {number} tabId
 * @param {string} session
 * @param {'opened' | 'given'} origin
 */
export async function give(tabId, session, origin) {
  if (!isName(session)) throw new Error("A session's name has up to 64 letters, digits, '.', '_', '-' and inner spaces.");
  const decide = async () => {
    const tab = await chrome.tabs.get(tabId);
    if (tab.pinned) throw new Error('Chrome cannot put a pinned tab in a group. Unpin it first.');
    const { type } = await chrome.windows.get(tab.windowId);
    await join(tabId, session, origin, type === 'normal' ? tab.windowId : await windowFor(await groupsOf(session)));
  };
  if (origin === 'given' && (await ownerOf(tabId)) === session) return;
  await settle(tabId, () => inTurn(decide));
}

/** Makes a tab the person's. One in a group of the person's own stays there. */
export const release = (/** @type {number} */ tabId) =>
  inTurn(async () => {
    if (await ownerOf(tabId)) await afterDrag(() => chrome.tabs.ungroup(tabId));
  });

/**
 * Opens a background tab in a session's group.
 * @param {string} session
 * @param {string} url
 * @returns {Promise<number>} the tab's id
 */
export const open = (session, url) =>
  inTurn(async () => {
    const groups = await groupsOf(session);
    const owned = (await Promise.all(groups.map(({ id }) => chrome.tabs.query({ groupId: id })))).flat();
    if (owned.length >= settings.maxTabs)
      throw new Error(`session "${session}" has ${owned.length} tabs, which is the limit: close some, or raise max_tabs under [sessions]`);
    const { id = 0, windowId } = await afterDrag(async () => create(url, await windowFor(groups)));
    await settle(id, () => join(id, session, 'opened', windowId)).catch(async (error) => {
      await chrome.tabs.remove(id);
      throw error;
    });
    return id;
  });

/** @type {(url: string, windowId: number | undefined) => Promise<chrome.tabs.Tab>} */
async function create(url, windowId) {
  // New tabs are active by default, which would take the person's next keystrokes.
  if (windowId !== undefined) return chrome.tabs.create({ url, windowId, active: false });
  // The new window gets a New Tab page too, so that it does not close with the session's tab.
  return create(url, (await chrome.windows.create({ focused: false }))?.id ?? chrome.windows.WINDOW_ID_CURRENT);
}

// Our own edits note their origin afterwards. Any other move between groups is the person's doing.
chrome.tabs.onUpdated.addListener((tabId, change) => {
  if ('groupId' in change) note('origin', tabId, 'given');
});
