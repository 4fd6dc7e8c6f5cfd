// Each change to a tab's title costs Chrome's main thread about half a millisecond, so a page that makes
// thousands a second slows all of Chrome. This notices such a tab, for the agent to name it.

const LIMIT = 100; // changes to one tab in a second
const SECOND_MS = 1000;

/** @type {Map<number, number>} each tab's changes in this second */
const changes = new Map();
/** @type {Set<number>} the tabs that reached the limit in the last second */
let busy = new Set();
/** @type {Set<number>} those that did in the one before too */
let flooding = new Set();
let counting = 0;
let onNews = () => {};

/** @param {() => void} watcher is called when `floodOf` has something new to say */
export const watchFloods = (watcher) => void (onNews = watcher);

export const floodOf = (/** @type {number} */ tabId) => (flooding.has(tabId) ? { flooding: true } : {});

function endSecond() {
  const [before, now] = [flooding, new Set([...changes].filter(([, count]) => count >= LIMIT).map(([tabId]) => tabId))];
  [flooding, busy] = [now.intersection(busy), now];
  changes.clear();
  counting = busy.size ? setTimeout(endSecond, SECOND_MS) : 0;
  if (flooding.symmetricDifference(before).size) onNews();
}

chrome.tabs.onUpdated.addListener((tabId) => {
  counting ||= setTimeout(endSecond, SECOND_MS);
  changes.set(tabId, (changes.get(tabId) ?? 0) + 1);
});
