// Tells the agent which tabs are on their way to which sites. A navigation's request passes through
// the site's service worker before DevTools shows the tab there. See agent/browser/targets.
import { offer, tell } from '../commands.js';

/** @typedef {{tab: number, url: string}} Arrival */

/** How long after a navigation DevTools may still show the old address. */
const LINGER_MS = 1000;

/** @type {Map<string, Arrival>} by tab and frame */
const underWay = new Map();

const report = () => tell('arrivals', [...underWay.values()]);

/** @type {(frame: string, arrival?: Arrival) => void} */
function set(frame, arrival) {
  if (arrival) underWay.set(frame, arrival);
  else underWay.delete(frame);
  report();
}

/** @param {string} frame */
function end(frame) {
  const arrival = underWay.get(frame);
  if (arrival) setTimeout(() => underWay.get(frame) === arrival && set(frame), LINGER_MS);
}

chrome.webNavigation.onBeforeNavigate.addListener(({ tabId, frameId, url }) => {
  if (url.startsWith('http')) set(`${tabId} ${frameId}`, { tab: tabId, url: new URL(url).origin });
});
for (const event of [chrome.webNavigation.onCommitted, chrome.webNavigation.onErrorOccurred]) event.addListener(({ tabId, frameId }) => end(`${tabId} ${frameId}`));
chrome.tabs.onRemoved.addListener((tabId) => underWay.forEach(({ tab }, frame) => tab === tabId && end(frame)));

offer({ arrivals: report });
