// The questions that a request makes Chrome ask, which no script in a page can see coming. The agent
// decides what becomes of each: see agent/desk/quiet/questions.go.
import { request } from '../requests.js';
import { ownerOf } from '../strip/strip.js';

/** @type {Map<string, Promise<boolean>>} one at a time of each kind in a tab, so that no page can crowd out the person's own requests */
const raising = new Map();

/**
 * @param {number} tab
 * @param {'password' | 'app' | 'certificate' | 'local-network' | 'loopback-network'} question
 * @param {string} [url] a harmless address beside the one that a part of the page waits for
 * @returns {Promise<boolean>} whether it is to be kept from the person
 */
export async function raise(tab, question, url) {
  if (tab < 0 || !(await ownerOf(tab))) return false;
  const key = `${tab} ${question}`;
  const kept = raising.get(key) ?? request({ verb: 'question', tab, question, url }).then(() => true, () => false);
  raising.set(key, kept);
  return kept.finally(() => raising.delete(key));
}

// A client that has the password answers before we are asked.
chrome.webRequest.onAuthRequired.addListener(
  ({ tabId }, answer) => void raise(tabId, 'password').then((cancel) => answer?.({ cancel })),
  { urls: ['<all_urls>'] },
  ['asyncBlocking'],
);

// Chrome has followed a redirect to another app's address, in a tab that was not guarded.
chrome.webNavigation.onErrorOccurred.addListener(({ tabId, url }) => {
  if (!/^(https?|about|blob|data|file|filesystem|javascript|view-source|chrome(-[a-z]+)?):/.test(url)) raise(tabId, 'app');
});
