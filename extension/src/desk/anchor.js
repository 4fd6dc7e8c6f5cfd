// A background tab draws through the window that last showed it. If that window has closed, or the
// tab was discarded, it is adrift: it draws nothing, and clicks hang, until it has been shown again.
import { afterDrag } from '../strip/drag.js';
import { inOrder, note, noteOn } from '../strip/notes.js';
import { NO_GROUP, changed } from '../strip/strip.js';

/** @type {(tabId: number, windowId: number | '') => Promise<void>} */
const drawsThrough = (tabId, windowId) => note('drawsThrough', tabId, String(windowId)).then(changed);

/** Loads a tab that is discarded, or restored and not yet shown. */
export async function load(/** @type {number} */ tabId) {
  const { discarded, status, width } = await chrome.tabs.get(tabId);
  if (!width) await drawsThrough(tabId, chrome.windows.WINDOW_ID_NONE);
  if (discarded || status === 'unloaded') await chrome.tabs.reload(tabId);
}

/** Shows a tab for an instant. Both changes are sent at once, so that few keys can fall between them. */
export async function anchor(/** @type {number} */ tabId) {
  await drawsThrough(tabId, '');
  await afterDrag(async () => {
    const { windowId, groupId } = await chrome.tabs.get(tabId);
    const collapsed = groupId !== NO_GROUP && (await chrome.tabGroups.get(groupId)).collapsed;
    const [{ id: showing = tabId }] = await chrome.tabs.query({ windowId, active: true });
    await Promise.all([tabId, showing].map((id) => chrome.tabs.update(id, { active: true })));
    if (collapsed) await chrome.tabGroups.update(groupId, { collapsed });
  });
}

const hasMoved = async (/** @type {number} */ tabId) => Boolean(await noteOn('drawsThrough', tabId));

chrome.tabs.onDetached.addListener((tabId, { oldWindowId }) => inOrder(async () => (await hasMoved(tabId)) || drawsThrough(tabId, oldWindowId)));
chrome.tabs.onActivated.addListener(({ tabId }) => inOrder(async () => (await hasMoved(tabId)) && drawsThrough(tabId, '')));
chrome.windows.onRemoved.addListener(changed);
