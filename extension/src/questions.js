// The questions that a request makes Chrome ask, which no script in a page can see coming. The agent
// decides what becomes of each: see agent/internal/background/quiet/questions.go.
import { request } from './requests.js';
import { isLoopback, siteOf } from './sites.js';
import { ownerOf } from './strip.js';

/** A device that is there answers sooner, and one that is not mostly refuses at once. */
const LOCAL_PATIENCE_MS = 1500;

/** @type {Map<string, Promise<boolean>>} one at a time of each kind in a tab, so that no page can crowd out the person's own requests */
const raising = new Map();

/**
 * @param {number} tab
 * @param {'password' | 'app' | 'local-network' | 'loopback-network'} question
 * @returns {Promise<boolean>} whether it is to be kept from the person
 */
async function raise(tab, question) {
  if (tab < 0 || !(await ownerOf(tab))) return false;
  const key = `${tab} ${question}`;
  const kept = raising.get(key) ?? request({ verb: 'question', tab, question }).then(() => true, () => false);
  raising.set(key, kept);
  return kept.finally(() => raising.delete(key));
}

// A client that has the password answers before we are asked.
chrome.webRequest.onAuthRequired.addListener(
  ({ tabId }, answer) => void raise(tabId, 'password').then((cancel) => answer?.({ cancel })),
  { urls: ['<all_urls>'] },
  ['asyncBlocking'],
);

// A server's redirect to another app's address ends the navigation there.
chrome.webNavigation.onErrorOccurred.addListener(({ tabId, url }) => {
  if (!/^(https?|about|blob|data|file|filesystem|javascript|view-source|chrome(-[a-z]+)?):/.test(url)) raise(tabId, 'app');
});

/** Only a secure page can ask for the local network, and it may use plain HTTP for nothing else. */
const LOCAL = /** @type {chrome.webRequest.RequestFilter} */ ({
  urls: ['http://*/*', 'ws://*/*', 'https://localhost/*', 'https://127.0.0.1/*', 'wss://localhost/*', 'wss://127.0.0.1/*'],
  types: ['xmlhttprequest', 'websocket', 'sub_frame'],
});

/** @type {Map<string, number>} a timer for each such request that has had no answer */
const unanswered = new Map();

function forget(/** @type {{requestId: string}} */ { requestId }) {
  clearTimeout(unanswered.get(requestId));
  unanswered.delete(requestId);
}

chrome.webRequest.onBeforeRequest.addListener((details) => {
  const [from, to] = [siteOf(details.initiator ?? ''), siteOf(details.url)];
  if (!from || from === to || isLoopback(from) || details.tabId < 0) return undefined;
  const overdue = () => (forget(details), raise(details.tabId, isLoopback(to) ? 'loopback-network' : 'local-network'));
  unanswered.set(details.requestId, setTimeout(overdue, LOCAL_PATIENCE_MS));
  return undefined;
}, LOCAL);
chrome.webRequest.onHeadersReceived.addListener((details) => void forget(details), LOCAL);
chrome.webRequest.onErrorOccurred.addListener(forget, LOCAL);
