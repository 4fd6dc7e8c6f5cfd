// Node loads this before a chat's server. Playwright MCP has one current tab, which it reads all through
// a call. Here each call gets its own, so that one process serves every caller at once. Any other
// server, and a version that lacks what this relies on, is left as it is.
'use strict';
const { AsyncLocalStorage } = require('node:async_hooks');
const fs = require('node:fs');
const process = require('node:process');
const { setTimeout: sleep } = require('node:timers/promises');

/**
 * @typedef {any} Context Playwright MCP's tabs and settings
 * @typedef {any} Tab
 * @typedef {{target: string, expected: boolean, required: boolean, folder: string}} Order see order in order.go
 * @typedef {{tab?: Tab, shown?: Tab[], lists?: boolean}} Call
 */

const KEY = 'tabwarden/tabs';
const RELIED_ON = ['this._context = new Context(', 'this._currentTab = ', '_onPageCreated(', '_onPageClosed(', 'async ensureTab(', 'async ensureBrowserContext(', 'modalStates()', 'async headerSnapshot(', 'this._lastHeader = '];
const ATTACH_TIMEOUT = 2000;
const TITLE_TIMEOUT = 1000;

/** @type {AsyncLocalStorage<Call>} */
const calls = new AsyncLocalStorage();
/** @type {WeakMap<Context, Call>} stands for the call outside of any, as when tools are listed */
const latest = new WeakMap();
/** @type {WeakMap<Tab, string>} */
const targets = new WeakMap();

/** @param {Context} context */
function giveEachCallItsTab(context) {
  const call = () => calls.getStore() ?? latest.get(context) ?? {};
  const tabs = context.tabs.bind(context);
  Object.defineProperty(context, '_currentTab', {
    get: () => (tabs().includes(call().tab) ? call().tab : undefined),
    set(tab) {
      call().tab = tab;
    },
  });
  context.tabs = () => (call().shown = [...tabs()]);
  // These choose a tab for a server that has none, and may run within any call.
  for (const name of ['_onPageCreated', '_onPageClosed']) {
    const handle = context[name].bind(context);
    context[name] = (/** @type {unknown[]} */ ...args) => calls.run({}, handle, ...args);
  }
  const ensureTab = context.ensureTab.bind(context);
  context.ensureTab = async () => (call().lists && tabs().length ? undefined : ensureTab());
}

/** @param {Tab} tab @returns {Promise<string>} its DevTools target, or '' if it has gone */
async function targetOf(tab) {
  try {
    if (!targets.has(tab)) {
      const session = await tab.page.context().newCDPSession(tab.page);
      targets.set(tab, (await session.send('Target.getTargetInfo')).targetInfo.targetId);
      session.detach().catch(() => {}); // This waits for the page, which may be showing a dialog.
    }
  } catch (error) {
    if (!tab.page.isClosed()) console.error(`tabwarden: cannot identify a tab: ${error}`);
  }
  return targets.get(tab) ?? '';
}

/** @param {Context} context @param {Order} order @returns {Promise<Tab | undefined>} */
async function find(context, { target, expected }) {
  for (const deadline = Date.now() + ATTACH_TIMEOUT; target; await sleep(20)) {
    await Promise.all(context.tabs().map(targetOf));
    const tab = context.tabs().find((/** @type {Tab} */ tab) => targets.get(tab) === target);
    if (tab || !expected || Date.now() > deadline) return tab;
  }
}

/** Each result lists the title of every tab, so one busy page would hold up all callers. @param {Tab} prototype */
function skipBusyTabs(prototype) {
  const { headerSnapshot } = prototype;
  /** @type {WeakMap<Tab, Promise<unknown>>} by tab, the timeout of the oldest request that it has not answered */
  const timeouts = new WeakMap();
  prototype.headerSnapshot = function () {
    const header = headerSnapshot.call(this);
    if (this.isCurrentTab()) return header;
    const timeout = timeouts.get(this) ?? sleep(TITLE_TIMEOUT);
    timeouts.set(this, timeout);
    const known = timeout.then(() => ({ ...this._lastHeader, url: this.page.url(), current: false, changed: false }));
    return Promise.race([header.finally(() => timeouts.delete(this)), known]);
  };
}

/** @param {any} backend the prototype of Playwright MCP's BrowserBackend */
function routeCalls(backend) {
  const { callTool } = backend;
  /** @param {string} name @param {any} input @param {AbortSignal} signal */
  backend.callTool = async function (name, { [KEY]: order, ...input }, signal) {
    if (!order) return callTool.call(this, name, input, signal);
    const context = this._context;
    if (!latest.has(context)) {
      latest.set(context, {});
      giveEachCallItsTab(context);
    }
    context.options.cwd = order.folder;
    await context.ensureBrowserContext();
    const tab = await find(context, order);
    const missing = Boolean(order.target && !tab);
    const action = name === 'browser_tabs' && input.action;
    if (action === 'select' && order.required) input.index = context.tabs().indexOf(tab);

    /** @type {Call} */
    const call = { tab, lists: action === 'list' };
    const result = name === KEY || (missing && order.required) ? { content: [], isError: missing } : await calls.run(call, () => callTool.call(this, name, input, signal));
    const open = context.tabs();
    const ended = open.includes(call.tab) ? call.tab : undefined;
    if (ended) latest.set(context, { tab: ended });
    context.maybeNotifyWebMCPToolsChanged?.();
    const listed = /^- 0:/m.test(result.content[0]?.text ?? '') ? (call.shown ?? []) : [];
    const report = {
      missing,
      target: ended ? await targetOf(ended) : '',
      open: await Promise.all(open.map(targetOf)),
      listed: await Promise.all(listed.map(targetOf)),
      modal: open.some((/** @type {Tab} */ tab) => tab.modalStates().length),
    };
    return { ...result, _meta: { ...result._meta, [KEY]: report } };
  };
}

// The server's modules have loaded by the next tick, and it has yet to read a message.
process.nextTick(() => {
  const modules = Object.values(require.cache).find((module) => module?.id === '.')?.children ?? [];
  if (!modules.some(({ exports }) => exports?.name === '@playwright/mcp')) return;
  const bundle = modules.find(({ exports }) => exports?.tools?.BrowserBackend?.prototype.callTool && exports.tools.Tab);
  const source = bundle && fs.readFileSync(bundle.filename);
  if (!source || !RELIED_ON.every((text) => source.includes(text))) return;
  routeCalls(bundle.exports.tools.BrowserBackend.prototype);
  skipBusyTabs(bundle.exports.tools.Tab.prototype);
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', method: KEY })}\n`);
});
