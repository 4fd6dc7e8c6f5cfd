// Gives Chrome its network rules, and tells the agent what they block.
import { describe, tell } from '../commands.js';

/**
 * @import {Rule} from './rules.js'
 * @typedef {{session: string, tab: number, url: string, type: string}} Block
 */

const net = chrome.declarativeNetRequest;

/** @type {Map<string, {id: number, blocks?: boolean}> | undefined} the rules that Chrome has, by their JSON */
let inForce;
let lastId = 0;

/** Each change empties the back/forward cache, so no closed page can come back from there. */
async function replaceRules(/** @type {Rule[]} */ rules) {
  const before = inForce ?? new Map((await net.getSessionRules()).map(({ id }) => [`an earlier worker's ${id}`, { id }]));
  /** @type {NonNullable<typeof inForce>} */
  const after = new Map();
  const addRules = [];
  for (const [json, rule] of new Map(rules.map((rule) => [JSON.stringify(rule), rule]))) {
    after.set(json, before.get(json) ?? { id: ++lastId, blocks: rule.action.type === 'block' });
    if (!before.has(json)) addRules.push({ ...rule, id: lastId });
  }
  const removeRuleIds = [...before].filter(([json]) => !after.has(json)).map(([, { id }]) => id);
  if (addRules.length + removeRuleIds.length) await net.updateSessionRules({ addRules, removeRuleIds });
  inForce = after;
}

/**
 * Replaces Chrome's rules in one step. If Chrome refuses them, the sessions are closed off, and the agent is told why.
 * @param {Rule[]} rules
 * @param {() => Rule[]} closedOff
 */
export async function enforce(rules, closedOff) {
  const refusal = await replaceRules(rules).then(() => '', describe);
  tell('refusal', refusal);
  if (refusal) await replaceRules(closedOff());
}

/** Tells the agent of a block, for its record. */
export const report = (/** @type {Block} */ block) => tell('block', block);

/** @param {(request: chrome.declarativeNetRequest.RequestDetails) => string | undefined} sessionOf */
export function reportBlocks(sessionOf) {
  net.onRuleMatchedDebug.addListener(({ request, rule }) => {
    const blocks = rule.rulesetId === net.SESSION_RULESET_ID && inForce?.values().find(({ id }) => id === rule.ruleId)?.blocks;
    const session = blocks && sessionOf(request);
    if (session) report({ session, tab: Math.max(request.tabId, 0), url: request.url, type: request.type });
  });
}
