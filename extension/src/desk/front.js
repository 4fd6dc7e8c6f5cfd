// Remembers what the person was looking at, to give it back when a session's tab takes it.
import { afterDrag } from '../strip/drag.js';

/**
 * @typedef {object} View what the person saw just before a tab came forward
 * @property {number} [tab] the tab that was active in that tab's window
 * @property {number} [front] the active tab of the focused window
 * @property {number} [window] the focused window, unless another app had the keyboard
 * @property {number} time
 */

const RECENT_MS = 2000;
/** How soon after a client's click a page may call focus() on its popup. Any later, it may be the person. */
const FOCUS_MS = 700;

/** @type {Map<number, number>} each window's active tab */
const active = new Map();
/** @type {Map<number, View>} what each tab displaced when it last came forward */
const displaced = new Map();
/** @type {Map<number, number>} until when each tab is put back if it comes forward */
const keptBehind = new Map();
/** @type {number | undefined} */
let lastWindow;
let hasKeyboard = false;

/** @param {number} tabId @param {number} windowId */
function cameForward(tabId, windowId) {
  const front = lastWindow && active.get(lastWindow);
  displaced.set(tabId, { tab: active.get(windowId), front, window: hasKeyboard ? lastWindow : undefined, time: Date.now() });
  active.set(windowId, tabId);
}

async function readFocus() {
  const window = await chrome.windows.getLastFocused().catch(() => undefined); // There may be none.
  [lastWindow, hasKeyboard] = [window?.id, window?.focused ?? false];
}

const windowOf = async (/** @type {number} */ tabId) => (await chrome.tabs.get(tabId)).windowId;

/** Resolves once we have heard of a tab's coming forward, which Chrome tells before it answers anything. Each wait costs keystrokes. */
export const heardOfFront = async (/** @type {number} */ tabId) => void ([...active.values()].includes(tabId) || (await chrome.tabs.get(tabId)));

/** Whether `tabId` came forward while the person was looking at `otherId`. */
export function tookFrontFrom(/** @type {number} */ tabId, /** @type {number} */ otherId) {
  const view = displaced.get(tabId);
  return view?.front === otherId && view.window !== undefined;
}

/**
 * Undoes a tab's coming forward, if that has just happened.
 * @param {number} tabId
 * @param {number} [fallback] the tab to show if we slept through the change, and it is in that window
 */
export async function giveFrontBack(tabId, fallback) {
  const view = displaced.get(tabId);
  if (!view || Date.now() - view.time > RECENT_MS) return;
  // Of two popups in a row, the second displaced the first, and must give back what that one took.
  for (const later of displaced.values()) if (later.tab === tabId) Object.assign(later, view, { time: later.time });
  const previous = view.tab ?? (fallback && (await windowOf(fallback)) === (await windowOf(tabId)) ? fallback : undefined);
  if (previous && [...active.values()].includes(tabId)) await afterDrag(() => chrome.tabs.update(previous, { active: true }));
  // The window manager may not have moved the focus yet, so this does not wait to see it move.
  if (view.window && view.front !== view.tab) await chrome.windows.update(view.window, { focused: true });
}

/** Undoes a tab's coming forward, once, if that happens in the next moment. */
export const keepBehind = (/** @type {number} */ tabId) => void keptBehind.set(tabId, Date.now() + FOCUS_MS);

/** Brings a tab to the front, for the person. */
export async function show(/** @type {number} */ tabId) {
  keptBehind.delete(tabId);
  const tab = await afterDrag(() => chrome.tabs.update(tabId, { active: true }));
  if (tab) await chrome.windows.update(tab.windowId, { focused: true });
}

chrome.tabs.onActivated.addListener(({ tabId, windowId }) => {
  cameForward(tabId, windowId);
  if (Date.now() < (keptBehind.get(tabId) ?? 0)) giveFrontBack(tabId).catch(console.warn);
  keptBehind.delete(tabId);
});
chrome.tabs.onRemoved.addListener((tabId) => [displaced, keptBehind].forEach((byTab) => byTab.delete(tabId)));
chrome.windows.onRemoved.addListener((windowId) => active.delete(windowId));
chrome.windows.onFocusChanged.addListener((windowId) => {
  // Between two of its own windows, Chrome may report the loss of focus after the gain.
  if (windowId === chrome.windows.WINDOW_ID_NONE) readFocus();
  else [lastWindow, hasKeyboard] = [windowId, true];
});

chrome.tabs.query({ active: true }).then((tabs) => {
  for (const { id = 0, windowId } of tabs) if (!active.has(windowId)) active.set(windowId, id);
});
readFocus();
