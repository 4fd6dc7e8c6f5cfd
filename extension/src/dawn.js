// Holds the site rules from Chrome's first request, if Chrome keeps this extension between its starts.
// Rules that name tabs do not last, so one that does blocks every closed site for everybody. It is
// overruled by one that does not last, as soon as the tabs have their own.
import { offer } from './commands.js';
import { EVERY_TYPE, PRIORITY, spellings } from './netrules.js';
import { siteOf } from './sites.js';

/**
 * @typedef {import('./sites.js').Plan} Plan
 * @typedef {import('./netrules.js').Rule} Rule
 */

const LASTS = 'lasts 1';
const { declarativeNetRequest: net } = chrome;

let tabsAreBack = false;
const needed = Promise.all([chrome.storage.local.get(LASTS), net.getDynamicRules(), net.getSessionRules()]).then(([kept, lasting, passing]) => {
  tabsAreBack = passing.length > 0;
  return Boolean(kept[LASTS] || lasting.length);
});

/** Whether what Chrome reports of its tabs is its restoring them. Only an extension that lasts hears of that. */
export const restoring = async () => (await needed) && !tabsAreBack;

/**
 * @param {unknown[]} tabs that Chrome has now. It restores them all in one step.
 * @returns {Promise<Rule[]>} what must be among the rules that do not last
 */
export const daylight = async (tabs) =>
  (await needed) && (tabsAreBack ||= tabs.length > 0) ? [{ priority: PRIORITY.daylight, action: { type: 'allow' }, condition: { resourceTypes: EVERY_TYPE } }] : [];

/** The sites that any session may not use, or must ask for. */
const closedBy = (/** @type {Plan} */ plan) => [...new Set(plan.sections.flatMap(({ deny, ask }) => [...deny, ...ask]).flatMap(spellings))];

/** @type {PromiseWithResolvers<Plan>} */
const day = Promise.withResolvers();
/** @type {Plan | undefined} */
let prepared;

/** Is for each time that a plan has been put in force, along with `daylight`. */
export async function prepareDawn(/** @type {Plan} */ plan) {
  if (!tabsAreBack) return;
  day.resolve(plan);
  if (plan === prepared || !(await needed)) return;
  prepared = plan;
  const closed = closedBy(plan);
  const condition = { resourceTypes: EVERY_TYPE, requestDomains: plan.allClosed ? undefined : closed, excludedInitiatorDomains: [chrome.runtime.id] };
  const rule = /** @type {chrome.declarativeNetRequest.Rule} */ ({ id: 1, priority: PRIORITY.dawn, action: { type: 'block' }, condition });
  await net.updateDynamicRules({ removeRuleIds: [rule.id], addRules: plan.allClosed || closed.length ? [rule] : [] });
}

/** @type {Set<number>} the tabs whose page has had to do without something */
const deprived = new Set();

const reload = (/** @type {number} */ tabId) => chrome.tabs.reload(tabId).catch(console.warn);

net.onRuleMatchedDebug.addListener(({ request: { tabId, type }, rule }) => {
  if (rule.rulesetId !== net.DYNAMIC_RULESET_ID) return;
  if (type === 'main_frame') day.promise.then(() => reload(tabId));
  else deprived.add(tabId);
});

// This also has Chrome start the worker. Those tabs have only just been restored, so loading them again loses nothing.
chrome.runtime.onStartup.addListener(async () => {
  const plan = await day.promise;
  const byWorker = (/** @type {string} */ url) => deprived.has(chrome.tabs.TAB_ID_NONE) && closedBy(plan).some((site) => `.${siteOf(url)}`.endsWith(`.${site}`));
  for (const { id = 0, status, url = '' } of await chrome.tabs.query({}))
    if (deprived.has(id) || (status !== 'unloaded' && byWorker(url))) reload(id);
});

offer({
  /** See agent/supervisor/lasting.go. */
  async outlastChrome() {
    await chrome.storage.local.set({ [LASTS]: true });
    setTimeout(() => chrome.runtime.reload());
  },
});
