// Reads the plan, in which the agent has decided what each session may use. An address is matched against
// the same conditions that Chrome gets. See agent/sites/fence/plan.go.

/**
 * @typedef {{requestDomains?: string[], excludedRequestDomains?: string[], regexFilter?: string}} Condition
 * @typedef {{condition?: Condition, files?: boolean}} Reach
 * @typedef {'dashboard' | 'deny' | 'only' | 'ask' | 'write' | 'socket'} Kind
 * @typedef {Reach & {sessions: string, kind: Kind, why: string}} Bar
 * @typedef {Reach & {session: string, lifts: Kind}} Yes
 *
 * @typedef {object} Plan
 * @property {string} gate the address of the agent's server that answers for a page that may not load
 * @property {Bar[]} bars
 * @property {Yes[]} yeses
 * @property {string} ordinary matches the pages that any session may drive
 * @property {string} newTab matches the new-tab page
 * @property {string} developers matches the sessions that may drive any other page
 * @property {boolean} [held] the agent holds each write that must wait for the person
 *
 * @typedef {{ask: boolean, why: string}} Refusal
 */

/** @type {Plan} */
export const NO_PLAN = { gate: '', bars: [], yeses: [], ordinary: '', newTab: '$.', developers: '' };
export const FILES = 'file://';
const WRAPPERS = /^(blob:|filesystem:|view-source:)+/;

/** @type {Map<string, RegExp>} */
const compiled = new Map();

/** @type {(pattern: string, text: string) => boolean} */
function matches(pattern, text) {
  if (!compiled.has(pattern)) compiled.set(pattern, new RegExp(pattern, 'i'));
  return Boolean(compiled.get(pattern)?.test(text));
}

/** @param {string} address as Chrome has written it */
export function siteOf(address) {
  const bare = address.replace(WRAPPERS, '');
  if (bare.startsWith('file:')) return FILES;
  return /^(http|ws)s?:/.test(bare) && URL.canParse(bare) ? new URL(bare).hostname.replace(/\.+$/, '') : '';
}

/** @type {(sites: string[], host: string) => string | undefined} */
export const covering = (sites, host) => sites.find((site) => host === site || host.endsWith(`.${site}`));

/** @type {(reach: Reach, address: string) => string | undefined} the site by which an address is within reach */
function reached({ condition, files }, address) {
  const host = siteOf(address);
  if (host === FILES) return files ? FILES : undefined;
  if (!host || !condition || covering(condition.excludedRequestDomains ?? [], host)) return undefined;
  if (condition.regexFilter && !matches(condition.regexFilter, address.replace(WRAPPERS, ''))) return undefined;
  return condition.requestDomains ? covering(condition.requestDomains, host) : host;
}

/** @type {(bar: Bar, session: string) => boolean} */
export const binds = (bar, session) => matches(bar.sessions, session);

/** @type {(plan: Plan, session: string) => boolean} */
export const hasRules = (plan, session) => plan.bars.some((bar) => bar.kind !== 'dashboard' && binds(bar, session));

/** @type {(plan: Plan, address: string) => boolean} */
export const isDashboard = (plan, address) => plan.bars.some((bar) => bar.kind === 'dashboard' && reached(bar, address));

/** A script in one of the extension's pages could answer an ask, or take any tab. */
const isOwnPage = (/** @type {string} */ address) => address.replace(WRAPPERS, '').startsWith(chrome.runtime.getURL(''));

/** @type {(plan: Plan, session: string, address: string) => boolean} */
const isBrowserPage = (plan, session, address) => address.includes(':') && !matches(plan.ordinary, address) && !matches(plan.developers, session);

/** @type {(plan: Plan, session: string, address: string) => boolean} whether the session gets this page as a blank one */
export const isNewTab = (plan, session, address) => matches(plan.newTab, address) && isBrowserPage(plan, session, address);

/** @type {(plan: Plan, session: string, address: string) => string | undefined} why the session may not so much as see a page */
export function secrecyOf(plan, session, address) {
  if (isOwnPage(address)) return "tabwarden's own pages are closed to every session";
  if (isDashboard(plan, address)) return "tabwarden's dashboard is closed to every session";
  if (isBrowserPage(plan, session, address) && !isNewTab(plan, session, address)) return "Chrome's own pages and other extensions' are closed to sessions";
  return undefined;
}

/**
 * @param {Plan} plan
 * @param {string} session
 * @param {string} address
 * @param {'page' | 'part'} role
 * @returns {Refusal | undefined}
 */
export function barTo(plan, session, address, role) {
  if (plan.gate && address.startsWith(plan.gate)) return undefined;
  const secrecy = role === 'page' && secrecyOf(plan, session, address);
  if (secrecy) return { ask: false, why: secrecy };
  const kinds = role === 'page' ? ['deny', 'only', 'ask'] : ['dashboard', 'deny', 'ask'];
  for (const bar of plan.bars) {
    const site = kinds.includes(bar.kind) && binds(bar, session) && reached(bar, address);
    if (!site || plan.yeses.some((yes) => yes.session === session && yes.lifts === bar.kind && reached(yes, address))) continue;
    return { ask: bar.kind === 'ask', why: bar.why.replaceAll('{site}', site).replace('{session}', session) };
  }
  return undefined;
}

/**
 * The address at which the agent explains why a tab had to leave a page.
 * @type {(plan: Plan, session: string, address: string) => string}
 */
export const evictionOf = (plan, session, address) => `${plan.gate}${encodeURIComponent(session)}/evicted?${address}`;
