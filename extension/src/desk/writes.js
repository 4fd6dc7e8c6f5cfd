// Tells the agent of each write from a session's tab or a site's worker, and of its outcome. See agent/desk/changes.
import { tell } from '../commands.js';
import { settledOwnerOf } from '../strip/strip.js';

/** @type {chrome.webRequest.RequestFilter} No other type can be a write, so a page's images and scripts cost nothing. */
const MAY_WRITE = { urls: ['<all_urls>'], types: ['main_frame', 'sub_frame', 'xmlhttprequest', 'ping', 'csp_report', 'websocket', 'other'] };
/** @type {Record<string, string>} */
const KINDS = { main_frame: 'document', sub_frame: 'document', ping: 'beacon', csp_report: 'beacon', websocket: 'socket' };

/** @type {Map<string, Promise<unknown>>} for each write under way, whether the agent has been told of it */
const underWay = new Map();
/** @type {Promise<unknown>} */
const NOTHING_YET = Promise.resolve();

/** @type {(id: string, step: (told: unknown) => unknown) => Promise<unknown>} a redirect keeps its id, so each has its steps in order */
function next(id, step) {
  const done = (underWay.get(id) ?? NOTHING_YET).then(step);
  underWay.set(id, done);
  return done;
}

chrome.webRequest.onSendHeaders.addListener(
  ({ requestId: id, tabId: tab, method, url, type, initiator, requestHeaders = [], timeStamp: at }) => {
    if (type !== 'websocket' && ['GET', 'HEAD', 'OPTIONS'].includes(method)) return;
    next(id, async () => {
      const session = tab < 0 ? '' : await settledOwnerOf(tab);
      if (tab >= 0 && !session) return false;
      const authorized = requestHeaders.some(({ name }) => name.toLowerCase() === 'authorization');
      tell('write', { id, session, tab, method, url: url.split(/[?#]/)[0], kind: KINDS[type], initiator, authorized, at });
      return true;
    });
  },
  MAY_WRITE,
  ['requestHeaders'],
);

/** @param {{requestId: string, statusCode?: number, error?: string}} details */
async function end({ requestId: id, statusCode: status, error }) {
  if (!underWay.has(id)) return;
  const done = next(id, (told) => void (told && tell('write', { id, outcome: { status, error } })));
  await done;
  if (underWay.get(id) === done) underWay.delete(id);
}

for (const event of [chrome.webRequest.onBeforeRedirect, chrome.webRequest.onResponseStarted, chrome.webRequest.onErrorOccurred]) event.addListener(end, MAY_WRITE);
