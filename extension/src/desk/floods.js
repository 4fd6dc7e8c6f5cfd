// Each change to a tab's title costs Chrome's main thread about half a millisecond. A page that makes
// thousands a second builds a queue there that never drains, and all of Chrome stops answering.

const LIMIT = 100; // changes to one tab in a second
const SECOND_MS = 1000;

/** @type {Map<number, number>} each tab's changes in this second */
const changes = new Map();
/** @type {Map<number, {seconds: number, calmed?: boolean}>} tabs that have flooded, and for how many seconds in a row */
const floods = new Map();
let onNews = () => {};

/** @param {() => void} watcher is called when `floodOf` has something new to say */
export const watchFloods = (watcher) => void (onNews = watcher);

/** @type {(tabId: number) => {calmed?: boolean, flooding?: boolean}} */
export function floodOf(tabId) {
  const flood = floods.get(tabId);
  if (!flood) return {};
  return flood.seconds > 1 ? { flooding: true } : { calmed: flood.calmed };
}

/** Runs in the page. It still reads the title that it last set, but Chrome hears of four a second. */
function slowTitles() {
  const real = Object.getOwnPropertyDescriptor(Document.prototype, 'title');
  if (Object.hasOwn(document, 'title')) return;
  /** @type {string | undefined} */
  let held;
  const passOn = () => {
    real?.set?.call(document, held);
    held = undefined;
  };
  Object.defineProperty(document, 'title', {
    configurable: true,
    get: () => held ?? real?.get?.call(document),
    set(title) {
      if (held === undefined) setTimeout(passOn, 250);
      held = String(title);
    },
  });
}

/** This asks Chrome nothing first: each answer would come from further back in the queue. */
async function calm(/** @type {number} */ tabId) {
  const flood = { seconds: 0, calmed: false };
  floods.set(tabId, flood);
  await chrome.scripting.executeScript({ target: { tabId }, world: 'MAIN', injectImmediately: true, func: slowTitles });
  flood.calmed = true;
  onNews();
}

function endSecond() {
  for (const [tabId, flood] of floods) {
    const before = floodOf(tabId).flooding;
    flood.seconds = (changes.get(tabId) ?? 0) >= LIMIT ? flood.seconds + 1 : 0;
    if (floodOf(tabId).flooding !== before) onNews();
  }
  changes.clear();
  counting = [...floods.values()].some(({ seconds }) => seconds) ? setTimeout(endSecond, SECOND_MS) : 0;
}

let counting = 0;

chrome.tabs.onUpdated.addListener((tabId) => {
  counting ||= setTimeout(endSecond, SECOND_MS);
  const count = (changes.get(tabId) ?? 0) + 1;
  changes.set(tabId, count);
  if (count === LIMIT && !floods.has(tabId)) calm(tabId).catch(console.warn);
});

chrome.webNavigation.onCommitted.addListener(({ tabId, frameId }) => {
  if (frameId !== 0 || !floods.delete(tabId)) return;
  changes.delete(tabId);
  onNews();
});
chrome.tabs.onRemoved.addListener((tabId) => floods.delete(tabId));
