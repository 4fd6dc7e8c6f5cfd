// Turns the site rules into Chrome's own, which need neither the agent nor this worker to hold.
// A page is sent to the agent's gate, which explains or asks. Any other request is blocked.
import { tell } from '../commands.js';
import { DASHBOARD_PATH, FILES, LOOPBACK, atGate, grantsOf, sectionsOf } from './sites.js';

/**
 * @typedef {import('./sites.js').Plan} Plan
 * @typedef {chrome.declarativeNetRequest.RuleCondition} Condition
 * @typedef {Omit<chrome.declarativeNetRequest.Rule, 'id'> & {session?: string}} Rule with the session that it reports on
 * @typedef {{session: string, tab: number, url: string, type: string}} Block
 */


/** The highest wins. */
export const PRIORITY = { dawn: 1, site: 2, gate: 3 };

/** Chrome takes an IPv4 address in the clothes of IPv6 for another host. */
export function spellings(/** @type {string} */ site) {
  if (site === FILES) return [];
  return /^[\d.]+$/.test(site) ? [site, new URL(`http://[::ffff:${site}]`).hostname] : [site];
}

/**
 * @param {Plan} plan
 * @param {string} session
 * @param {Condition} scope
 * @param {Condition[]} closed to every request
 * @param {Condition[]} noPage closed only to pages
 * @returns {Rule[]}
 */
const bar = (plan, session, scope, closed, noPage = []) => [
  ...closed.map((what) => /** @type {Rule} */ ({ session, priority: PRIORITY.site, action: { type: 'block' }, condition: { ...scope, ...what, excludedResourceTypes: ['main_frame'] } })),
  ...[...closed, ...noPage].map(
    (what) =>
      /** @type {Rule} */ ({
        priority: PRIORITY.site,
        action: { type: 'redirect', redirect: { regexSubstitution: atGate(plan, session, '\\0') } },
        condition: { regexFilter: '^http.*', ...scope, ...what, resourceTypes: ['main_frame'] },
      }),
  ),
];

/**
 * Keeps the requests within a scope from a session's closed sites.
 * @param {Plan} plan
 * @param {string} session
 * @param {Condition} scope
 * @param {string} [name] under which they are reported, and go to the gate
 * @returns {Rule[]}
 */
export function siteRules(plan, session, scope, name = session) {
  if (plan.allClosed) return bar(plan, name, scope, [{}]);
  const sections = sectionsOf(plan, session);
  const listed = (/** @type {'deny' | 'ask'} */ key) => [...new Set(sections.flatMap((section) => section[key].flatMap(spellings)))];
  const granted = grantsOf(plan, session).flatMap(spellings);
  // Chrome goes by the longest domain that matches, and a yes covers all that is below it.
  const unanswered = listed('ask').filter((site) => !granted.some((yes) => `.${site}`.endsWith(`.${yes}`)));
  const closed = [{ requestDomains: listed('deny') }, { requestDomains: unanswered, excludedRequestDomains: granted }];
  const limits = sections.filter(({ only }) => only.length).map(({ only }) => ({ excludedRequestDomains: only.flatMap(spellings) }));
  return bar(plan, name, scope, closed.filter(({ requestDomains }) => requestDomains.length), limits);
}

/** @type {(plan: Plan, session: string, scope: Condition) => Rule[]} */
export const dashboardRules = (plan, session, scope) =>
  bar(plan, session, scope, [{ requestDomains: LOOPBACK, regexFilter: `^[^/]+//[^/]*(?::${plan.dashboard}/|${DASHBOARD_PATH}).*` }]);

/** @type {Map<string, {id: number, session?: string}> | undefined} the rules that Chrome has, by their JSON */
let inForce;
let lastId = 0;

/**
 * Replaces Chrome's rules in one step. Each change empties the back/forward cache, so no closed page can come back from there.
 * @param {Plan} plan
 * @param {Rule[]} rules
 */
export async function enforce(plan, rules) {
  const gate = /** @type {Rule} */ ({ priority: PRIORITY.gate, action: { type: 'allow' }, condition: { urlFilter: `|${plan.gate}`, resourceTypes: ['main_frame', 'xmlhttprequest'] } });
  const wanted = new Map((rules.length && plan.gate ? [gate, ...rules] : rules).map((rule) => [JSON.stringify(rule), rule]));
  const before = inForce ?? new Map((await chrome.declarativeNetRequest.getSessionRules()).map(({ id }) => [`an earlier worker's ${id}`, { id }]));
  /** @type {NonNullable<typeof inForce>} */
  const after = new Map();
  const addRules = [];
  for (const [json, { session, ...rule }] of wanted) {
    after.set(json, before.get(json) ?? { id: ++lastId, session });
    if (!before.has(json)) addRules.push({ ...rule, id: lastId });
  }
  const removeRuleIds = [...before].filter(([json]) => !after.has(json)).map(([, { id }]) => id);
  if (addRules.length + removeRuleIds.length) await chrome.declarativeNetRequest.updateSessionRules({ addRules, removeRuleIds });
  inForce = after;
}

/** Tells the agent of a block, for its record. */
export const report = (/** @type {Block} */ block) => tell('block', block);

chrome.declarativeNetRequest.onRuleMatchedDebug.addListener(({ request: { tabId, url, type }, rule }) => {
  const session = rule.rulesetId === chrome.declarativeNetRequest.SESSION_RULESET_ID && inForce?.values().find(({ id }) => id === rule.ruleId)?.session;
  if (session) report({ session, tab: Math.max(tabId, 0), url, type });
});
