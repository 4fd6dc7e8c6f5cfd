// The questions that a request makes Chrome ask, which no script in a page can see coming. The agent
// decides what becomes of each: see agent/desk/guard/wants.go.
import { request } from '../requests.js';
import { ownerOf } from '../strip/strip.js';

/** @type {Map<string, Promise<boolean>>} one at a time of each kind in a tab, so that no page can crowd out the person's own requests */
const raising = new Map();

/**
 * @param {number} tab
 * @param {'password' | 'redirect'} question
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

// Chrome has gone on to another app's address, as after a server's redirect.
chrome.webNavigation.onErrorOccurred.addListener(({ tabId, url }) => {
  if (!/^(https?|about|blob|data|file|filesystem|javascript|view-source|chrome(-[a-z]+)?):/.test(url)) raise(tabId, 'redirect');
});
