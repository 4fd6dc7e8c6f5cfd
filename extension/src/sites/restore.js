// Covers the moment in which Chrome restores its tabs, before any rule can name them. The agent holds
// each page's request meanwhile, but a service worker may serve a page that then makes its own. So those
// for closed sites are blocked for everybody. See agent/sites/fence/restore.go.
import { offer } from '../commands.js';
import { covering, siteOf } from './plan.js';
import { PRIORITY } from './rules.js';

/** @typedef {import('./plan.js').Plan} Plan */

/** Above any that netrules.js gives out. A later worker removes it along with those. */
const RULE_ID = 2 ** 30;
const { declarativeNetRequest: net, tabs } = chrome;

/** @type {PromiseWithResolvers<void> | undefined} until the tabs are back */
let restored;
/** @type {string[] | undefined} the sites that are blocked, or nothing for all */
let closed;

/** Whether what Chrome reports of its tabs is its restoring them. */
export const restoring = () => restored !== undefined;

export async function beforeRestore(/** @type {Plan} */ plan) {
  restored = Promise.withResolvers();
  const lists = plan.bars.flatMap(({ kind, condition }) => (condition && ['deny', 'ask', 'write'].includes(kind) ? [condition.requestDomains] : []));
  closed = lists.includes(undefined) ? undefined : [...new Set(lists.flatMap((list) => list ?? []))];
  if (closed?.length === 0) return;
  const condition = { requestDomains: closed, excludedResourceTypes: ['main_frame'], excludedInitiatorDomains: [chrome.runtime.id] };
  const rule = /** @type {chrome.declarativeNetRequest.Rule} */ ({ id: RULE_ID, priority: PRIORITY.restore, action: { type: 'block' }, condition });
  await net.updateSessionRules({ removeRuleIds: [RULE_ID], addRules: [rule] });
}

/** Is for each time that the tabs have their own rules. Chrome restores them all in one step. */
export async function afterRestore() {
  if (!restored) return;
  await net.updateSessionRules({ removeRuleIds: [RULE_ID] });
  restored.resolve();
  restored = undefined;
}

/** @type {Set<number>} */
const reloaded = new Set();

/** Loads the pages again that have had to do without something. They have only just been restored, so that loses nothing. */
async function makeGood(/** @type {number} */ tabId) {
  await restored?.promise;
  const ofWorker = (/** @type {string} */ url) => tabId === tabs.TAB_ID_NONE && (!closed || covering(closed, siteOf(url)));
  for (const { id = 0, status, url = '' } of await tabs.query({})) {
    if (reloaded.has(id) || status === 'unloaded' || (id !== tabId && !ofWorker(url))) continue;
    reloaded.add(id);
    tabs.reload(id).catch(console.warn);
  }
}

net.onRuleMatchedDebug.addListener(({ request, rule }) => void (rule.ruleId === RULE_ID && makeGood(request.tabId)));

offer({ awaitRestore: () => restored?.promise });
