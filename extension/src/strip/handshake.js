// The window.name handshake. A site can set window.name too, so it counts only for the first page
// of a tab that began blank and that no site opened.
import { give } from './groups.js';
import { inOrder, note, noteOn } from './notes.js';
import { isName } from './sessions.js';
import { ownerOf } from './strip.js';

// A tab's note is one of these, or the id of the first document that it showed.
const BLANK = 'blank';
const SPOILED = 'spoiled';

/** @param {string} url */
const isBlank = (url) => url === 'about:blank' || /^chrome:\/\/new-?tab/.test(url);

chrome.tabs.onCreated.addListener(({ id = 0, url, pendingUrl }) => {
  if (isBlank(pendingUrl || url || 'about:blank')) inOrder(async () => (await noteOn('firstPage', id)) ?? note('firstPage', id, BLANK));
});

chrome.webNavigation.onCreatedNavigationTarget.addListener(({ tabId }) => inOrder(() => note('firstPage', tabId, SPOILED)));

chrome.webNavigation.onCommitted.addListener(({ tabId, frameId, url, documentId, transitionQualifiers }) => {
  if (frameId !== 0 || isBlank(url)) return;
  // A reopened tab can be blank and still have a site, and its window.name, one step back.
  const page = transitionQualifiers.includes('forward_back') ? SPOILED : documentId;
  inOrder(async () => (await noteOn('firstPage', tabId)) === BLANK && note('firstPage', tabId, page));
});

/**
 * @param {number} tabId
 * @param {string | undefined} documentId the page that found the name set
 * @param {string} session
 */
export function shakeHands(tabId, documentId, session) {
  inOrder(async () => {
    if (!documentId || (await noteOn('firstPage', tabId)) !== documentId) return;
    await note('firstPage', tabId, SPOILED);
    if (isName(session) && !(await ownerOf(tabId))) await give(tabId, session, 'opened');
  });
}
