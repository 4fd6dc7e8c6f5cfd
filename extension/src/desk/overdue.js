// Chrome gives no sign that a request waits for the person to choose a certificate, or to let it reach
// the local network. So when a session's request is overdue, this worker knocks at its server: what
// would be a question in a tab is an error or an answer here.
import { raise } from './questions.js';
import { sessionOf } from '../strip/sessions.js';
import { isLoopback, siteOf } from '../sites/sites.js';
import { ownerOf } from '../strip/strip.js';

/** @typedef {{ip?: string, error?: string}} Outcome */

const OVERDUE_MS = 1500;
const KNOCK_MS = 5000;

const LOOPBACK_IP = /^(127\.|::1$)/;
const LOCAL_IP = /^(10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|169\.254\.|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\.|f[cd]..:|fe[89ab].:)/;

/** @type {Map<string, number>} a timer for each request that has had no answer */
const unanswered = new Map();
/** @type {Map<string, {outcome: Promise<Outcome>, settle: (outcome: Outcome) => void}>} the knocks that are under way, by address */
const knocks = new Map();
/** @type {Set<string>} where a knock has found a server on the internet that asks nothing */
const merelySlow = new Set();

/** @type {(url: string) => Promise<Outcome>} */
function knock(url) {
  const begun = knocks.get(url);
  if (begun) return begun.outcome;
  /** @type {PromiseWithResolvers<Outcome>} */
  const { promise: outcome, resolve: settle } = Promise.withResolvers();
  knocks.set(url, { outcome, settle });
  // Only the listeners below learn the outcome. With no credentials, Chrome would not look for a certificate.
  const signal = AbortSignal.timeout(KNOCK_MS);
  signal.onabort = () => settle({});
  fetch(url, { method: 'HEAD', credentials: 'include', redirect: 'manual', cache: 'no-store', signal }).catch(() => {});
  return outcome.finally(() => knocks.delete(url));
}

async function explain(/** @type {chrome.webRequest.OnBeforeRequestDetails} */ { requestId, tabId, type, url }) {
  // Asking for an icon is harmless, and a server may want a certificate for one folder alone.
  const icon = new URL('favicon.ico', url.replace(/^ws/, 'http')).href;
  if (merelySlow.has(icon) || !(await ownerOf(tabId))) return;
  const { ip, error } = await knock(icon);
  if (!unanswered.has(requestId)) return;
  if (error === 'net::ERR_SSL_CLIENT_AUTH_CERT_NEEDED') return raise(tabId, 'certificate', type === 'main_frame' ? undefined : icon);
  if (!ip || type === 'main_frame') return;
  if (LOOPBACK_IP.test(ip)) return raise(tabId, 'loopback-network', icon);
  return LOCAL_IP.test(ip) ? raise(tabId, 'local-network', icon) : merelySlow.add(icon);
}

/** Only HTTPS has certificates, and only a request from another site on the internet needs leave. */
function mayRaise(/** @type {chrome.webRequest.OnBeforeRequestDetails} */ { initiator = '', type, url }) {
  const from = siteOf(initiator);
  return url.startsWith('https:') || (type !== 'main_frame' && from !== '' && from !== siteOf(url) && !isLoopback(from));
}

function ended(/** @type {{requestId: string, tabId: number, url: string} & Outcome} */ details) {
  clearTimeout(unanswered.get(details.requestId));
  unanswered.delete(details.requestId);
  if (details.tabId < 0) knocks.get(details.url)?.settle(details);
}

function began(/** @type {chrome.webRequest.OnBeforeRequestDetails} */ details) {
  if (details.tabId < 0) return undefined;
  ended(details); // A redirect keeps the id.
  if (mayRaise(details)) unanswered.set(details.requestId, setTimeout(explain, OVERDUE_MS, details));
  return undefined;
}

/** @type {(filter: Omit<chrome.webRequest.RequestFilter, 'urls'>) => () => void} returns what stops it */
function watch(filter) {
  const { onBeforeRequest, onResponseStarted, onErrorOccurred } = chrome.webRequest;
  const scope = { ...filter, urls: ['http://*/*', 'https://*/*', 'ws://*/*', 'wss://*/*'] };
  // Chrome keeps one filter for each function.
  const [begin, end] = [began.bind(null), ended.bind(null)];
  onBeforeRequest.addListener(begin, scope);
  onResponseStarted.addListener(end, scope);
  onErrorOccurred.addListener(end, scope);
  return () => (onBeforeRequest.removeListener(begin), onResponseStarted.removeListener(end), onErrorOccurred.removeListener(end));
}

watch({ types: ['main_frame', 'sub_frame', 'xmlhttprequest', 'websocket'] });

/** @type {Map<number, () => void>} */
const closelyWatched = new Map();

/** Images, scripts and the like are watched in sessions' tabs alone, since each event has its cost. */
export function watchParts(/** @type {import('../strip/strip.js').Placed[]} */ reading) {
  const owned = new Set(reading.filter(({ group }) => sessionOf(group)).map(({ tab }) => tab.id));
  for (const [tabId, stop] of closelyWatched) if (!owned.has(tabId)) (stop(), closelyWatched.delete(tabId));
  for (const tabId of owned.difference(closelyWatched)) closelyWatched.set(tabId, watch({ tabId, types: ['image', 'script', 'stylesheet', 'font', 'media', 'object'] }));
}
