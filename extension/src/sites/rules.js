// Turns the plan into Chrome's network rules, which need neither the agent nor this worker to hold.
// A page is sent to the agent's gate, which explains or asks. Any other request is blocked.
//
// Chrome takes only 1,000 rules with a regular expression, and sending a page to the gate needs one.
// So each of those serves all the sessions that its bar binds, and a plain rule then names the tab.
import { barTo, binds } from './plan.js';

/**
 * @import {Bar, Plan, Yes} from './plan.js'
 * @typedef {chrome.declarativeNetRequest.RuleCondition} Scope
 * @typedef {Omit<chrome.declarativeNetRequest.Rule, 'id'>} Rule
 *
 * @typedef {object} Party a session, as the rules need to know it
 * @property {string} session
 * @property {number[]} tabs those that have site rules
 * @property {number[]} nearDashboard those that might have the dashboard's key
 * @property {string[]} hosts on which its tabs have frames
 * @property {boolean} opens whether a tab may be opened for it just now
 *
 * @typedef {object} Scene
 * @property {Party[]} parties
 * @property {number[]} settled the tabs whose owner is known
 * @property {string[]} suffixes which between them match any request that a site begins
 * @property {boolean} held whether the agent is holding writes, so that they need not be blocked
 */

/** The highest wins. A yes is just above the bar that it lifts. */
export const PRIORITY = { restore: 1, ask: 2, socket: 4, closed: 6, gate: 7, tab: 8 };
const READS = ['get', 'head', 'options'];

/** @type {(priority: number, action: object, condition: object) => Rule} */
const rule = (priority, action, condition) => /** @type {Rule} */ ({ priority, action, condition });
const BLOCK = { type: 'block' };
const ALLOW = { type: 'allow' };
const ALL_TYPES = { excludedResourceTypes: ['webbundle'] }; // With none named, pages would be left out.

/** @type {(bar: Bar, scope: Scope, gate: string, held: boolean) => Rule[]} */
function barRules({ kind, condition }, scope, gate, held) {
  if (!condition) return [];
  const within = { ...scope, ...condition };
  if (kind === 'socket') return [rule(PRIORITY.socket, BLOCK, { ...within, resourceTypes: ['websocket'] })];
  if (kind === 'write') return held ? [] : [rule(PRIORITY.closed, BLOCK, { ...within, excludedRequestMethods: READS, excludedResourceTypes: ['websocket'] })];
  const priority = kind === 'ask' ? PRIORITY.ask : PRIORITY.closed;
  const toGate = { type: 'redirect', redirect: { regexSubstitution: `${gate}?\\0` } };
  const pages = rule(priority, toGate, { regexFilter: '^http.*', ...within, resourceTypes: ['main_frame'] });
  return kind === 'only' ? [pages] : [pages, rule(priority, BLOCK, { ...within, excludedResourceTypes: ['main_frame'] })];
}

/** @type {(yes: Yes, scope: Scope) => Rule[]} */
function yesRules({ lifts, condition }, scope) {
  if (!condition) return [];
  if (lifts === 'socket') return [rule(PRIORITY.socket + 1, ALLOW, { ...scope, ...condition, resourceTypes: ['websocket'] })];
  return [rule(PRIORITY.ask + 1, ALLOW, { ...scope, ...condition, ...ALL_TYPES })];
}

/** @type {(plan: Plan, rules: Rule[]) => Rule[]} */
const withOpenGate = ({ gate }, rules) =>
  rules.length && gate ? [rule(PRIORITY.gate, ALLOW, { urlFilter: `|${gate}`, resourceTypes: ['main_frame', 'xmlhttprequest'] }), ...rules] : rules;

/** @type {<T>(items: T[]) => T[]} in an order that stays the same, so that an unchanged rule is left alone */
const distinct = (items) => [...new Set(items)].sort();

/**
 * A popup makes its first request before it is known to be a session's, and a site's worker has no
 * tab at all. So beside its tabs, a session answers for what its sites begin outside any known tab.
 * @type {(plan: Plan, parties: Party[], scene: Scene) => Scope[]}
 */
function fromSites(plan, parties, { settled }) {
  const sites = distinct(parties.flatMap(({ hosts }) => hosts));
  // A domain covers its subdomains, and a closed one among them is the person's alone.
  const isPersons = (/** @type {string} */ domain) => {
    const above = parties.filter(({ hosts }) => hosts.some((host) => domain.endsWith(`.${host}`)));
    return above.length > 0 && !sites.includes(domain) && above.every(({ session }) => barTo(plan, session, `http://${domain}/`, 'part'));
  };
  const persons = distinct(plan.bars.flatMap(({ kind, condition }) => (kind === 'deny' || kind === 'ask' ? (condition?.requestDomains ?? []) : []))).filter(isPersons);
  return sites.length ? [{ excludedTabIds: settled, initiatorDomains: sites, excludedInitiatorDomains: persons }] : [];
}

/** @type {(tabIds: number[]) => Scope[]} */
const inTabs = (tabIds) => (tabIds.length ? [{ tabIds: distinct(tabIds) }] : []);

/** @type {(plan: Plan, bar: Bar, scene: Scene) => Scope[]} */
function scopesOfBar(plan, bar, scene) {
  const parties = scene.parties.filter(({ session }) => binds(bar, session));
  if (bar.kind === 'dashboard') return inTabs(parties.flatMap(({ nearDashboard }) => nearDashboard));
  const scopes = [...inTabs(parties.flatMap(({ tabs }) => tabs)), ...fromSites(plan, parties, scene)];
  // What no site begins may be the person's bookmark, which needs the gate to go on. With no agent, no client opens such a tab.
  const unbegun = bar.kind !== 'write' && bar.kind !== 'socket' && parties.some(({ opens }) => opens);
  return unbegun ? [...scopes, { excludedTabIds: scene.settled, excludedInitiatorDomains: scene.suffixes }] : scopes;
}

/** @type {(plan: Plan, yes: Yes, scene: Scene) => Scope[]} */
function scopesOfYes(plan, yes, scene) {
  const party = scene.parties.find(({ session }) => session === yes.session);
  if (!party) return [];
  const same = (/** @type {Yes} */ other) => other.lifts === yes.lifts && JSON.stringify(other.condition) === JSON.stringify(yes.condition);
  const without = scene.parties.filter(({ session }) => !plan.yeses.some((other) => other.session === session && same(other)));
  const hosts = party.hosts.filter((host) => !without.some(({ hosts }) => hosts.some((other) => `.${other}`.endsWith(`.${host}`))));
  return [...inTabs(party.tabs), ...fromSites(plan, [{ ...party, hosts }], scene)];
}

/** @type {(plan: Plan, party: Party) => Rule[]} */
const tabRules = ({ gate }, { session, tabs, nearDashboard }) =>
  distinct([...tabs, ...nearDashboard]).map((tabId) => {
    const named = { type: 'redirect', redirect: { transform: { path: `${new URL(gate).pathname}${encodeURIComponent(session)}/${tabId}` } } };
    return rule(PRIORITY.tab, named, { urlFilter: `|${gate}?`, tabIds: [tabId], resourceTypes: ['main_frame'] });
  });

/** @type {(plan: Plan, scene: Scene) => Rule[]} the rules of a shared Chrome */
export function sharedRules(plan, scene) {
  const bars = plan.bars.flatMap((bar) => scopesOfBar(plan, bar, scene).flatMap((scope) => barRules(bar, scope, plan.gate, scene.held)));
  const yeses = plan.yeses.flatMap((yes) => scopesOfYes(plan, yes, scene).flatMap((scope) => yesRules(yes, scope)));
  return bars.length ? withOpenGate(plan, [...bars, ...yeses, ...scene.parties.flatMap((party) => tabRules(plan, party))]) : [];
}

/** @type {(plan: Plan, session: string, held: boolean) => Rule[]} the rules of a private Chrome, where every request is one session's */
export const privateRules = (plan, session, held) =>
  withOpenGate(plan, [
    ...plan.bars.filter((bar) => binds(bar, session)).flatMap((bar) => barRules(bar, {}, `${plan.gate}${encodeURIComponent(session)}`, held)),
    ...plan.yeses.filter((yes) => yes.session === session).flatMap((yes) => yesRules(yes, {})),
  ]);

/** @type {(scope: Scope) => Rule} what stands in for rules that Chrome will not take */
export const closedOff = (scope) => rule(PRIORITY.closed, BLOCK, { ...scope, ...ALL_TYPES });

/** @type {(plan: Plan, scene: Scene) => Rule[]} */
export function sharedClosedOff(plan, scene) {
  const scopes = [...inTabs(scene.parties.flatMap(({ tabs }) => tabs)), ...fromSites({ ...plan, bars: [] }, scene.parties, scene)];
  return withOpenGate(plan, scopes.map(closedOff));
}
