// What Gate 0 needs to know beyond the strip. See agent/gate0/facts.
import { offer, offerEdits } from '../commands.js';
import { afterDrag } from './drag.js';
import { NO_GROUP, readStrip } from './strip.js';

/** @typedef {'' | 'loading' | 'pending' | 'unloaded' | 'failed' | 'crashed'} Page see agent/gate0/page.go */

const SCRIPT_TIMEOUT_MS = 500;
/** An app may draw its form well after it has loaded. */
const FORM_TIMEOUT_MS = 1500;

/** @type {Map<number, number>} the tab whose page opened each popup */
const openers = new Map();

/** No script can be run in one of Chrome's error pages. */
const runsScripts = (/** @type {number} */ tabId) =>
  new Promise((answer) => {
    setTimeout(answer, SCRIPT_TIMEOUT_MS, false);
    chrome.scripting.executeScript({ target: { tabId }, injectImmediately: true, func: () => {} }).then(
      () => answer(true),
      () => answer(false),
    );
  });

/**
 * @param {chrome.tabs.Tab} tab
 * @returns {Promise<Page>}
 */
async function pageOf({ id: tabId = 0, url, pendingUrl, status, discarded }) {
  const frame = await chrome.webNavigation.getFrame({ tabId, frameId: 0 }).catch(() => null);
  // Chrome calls a crashed tab unloaded too, but only that kind has had a document.
  if (status === 'unloaded') return frame && !discarded ? 'crashed' : 'unloaded';
  if (pendingUrl || !url) return 'pending';
  // A page whose loading was stopped has had an error too, and a blob: page has no frame here.
  if ((!frame || frame.errorOccurred) && !(await runsScripts(tabId))) return status === 'loading' ? 'pending' : 'failed';
  return status === 'loading' ? 'loading' : '';
}

/**
 * The page in each grouped tab, whether a window of this profile has the keyboard, and then the strip.
 * The strip is not passed on as news, or a gate that holds would wake itself with each look.
 * @param {boolean} withPages
 */
async function survey(withPages) {
  const [tabs, window] = await Promise.all([withPages ? chrome.tabs.query({}) : [], chrome.windows.getLastFocused().catch(() => undefined)]);
  const grouped = tabs.filter(({ groupId }) => groupId !== NO_GROUP);
  const pages = await Promise.all(grouped.map(async (tab) => [tab.id, { url: tab.url || tab.pendingUrl, state: await pageOf(tab) }]));
  // The strip may have a popup that opens while it is read, or one that closes.
  const [before, strip, after] = [[...openers], await readStrip(), [...openers]];
  return { pages: Object.fromEntries(pages), openers: Object.fromEntries([...before, ...after]), focused: window?.focused, strip };
}

/** Runs in a page. Many a page has a sign-in form that it keeps hidden. */
const showsSignInField = () =>
  [...document.querySelectorAll('input[type=password], input[autocomplete~=username], input[autocomplete~=one-time-code]')].some((field) => field.checkVisibility());

async function hasSignInForm(/** @type {number} */ tabId) {
  for (const giveUp = Date.now() + FORM_TIMEOUT_MS; Date.now() < giveUp; await new Promise((again) => setTimeout(again, 100))) {
    const frames = await chrome.scripting.executeScript({ target: { tabId, allFrames: true }, injectImmediately: true, func: showsSignInField });
    if (frames.some(({ result }) => result)) return true;
  }
  return false;
}

offer({ survey, hasSignInForm });
offerEdits({
  /** Makes a tab the one that its window shows, and leaves the focus where it is. */
  select: async (tabId) => void (await afterDrag(() => chrome.tabs.update(tabId, { active: true }))),
});

chrome.webNavigation.onCreatedNavigationTarget.addListener(({ tabId, sourceTabId }) => openers.set(tabId, sourceTabId));
chrome.tabs.onRemoved.addListener((tabId) => {
  // A sign-in popup may open the next and close itself.
  const opener = openers.get(tabId);
  for (const [popup, its] of openers) if (its === tabId && opener) openers.set(popup, opener);
  openers.delete(tabId);
});
