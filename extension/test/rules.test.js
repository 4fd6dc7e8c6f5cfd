// plan.json is written by agent/sites/fence/plan_test.go, with what the agent decides on each address.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { barTo, covering, isNewTab, siteOf } from '../src/sites/plan.js';
import { privateRules, sharedRules } from '../src/sites/rules.js';

globalThis.chrome = { runtime: { getURL: () => 'chrome-extension://ours/' } };
const { plan, decisions } = JSON.parse(fs.readFileSync(new URL('plan.json', import.meta.url)));
const cases = Object.entries(decisions).flatMap(([url, row]) => [...row.matchAll(/(?:^|, )(.+?): (\w+) (\w+)/g)].map(([, session, page, part]) => ({ url, session, page, part })));
const sessions = [...new Set(cases.map(({ session }) => session))];
const sceneOf = (names) => ({
  parties: names.map((session, i) => ({ session, tabs: [i + 1], nearDashboard: [i + 1], hosts: [`own${i}.example`], opens: true })),
  settled: [...names.map((_, i) => i + 1), 999],
  suffixes: ['example'],
  held: true,
});

/** What Chrome documents that it does with a request. */
function actionOn(rules, { url, type, tab, from = 'page.example', method = 'get' }) {
  const within = (host, some, but = []) => (!some || covering(some, host)) && !covering(but, host);
  const among = (item, some, but = []) => (!some || some.includes(item)) && !but.includes(item);
  const matched = rules.filter(
    ({ condition: c }) =>
      within(siteOf(url), c.requestDomains, c.excludedRequestDomains) && within(from, c.initiatorDomains, c.excludedInitiatorDomains) &&
      among(type, c.resourceTypes, c.excludedResourceTypes) && among(tab, c.tabIds, c.excludedTabIds) && among(method, undefined, c.excludedRequestMethods) &&
      new RegExp(c.regexFilter ?? '').test(url) && url.startsWith(c.urlFilter?.slice(1) ?? ''),
  );
  return matched.sort((a, b) => b.priority - a.priority)[0]?.action ?? { type: 'allow' };
}

test('an address is judged as the agent judges it', () => {
  const access = (refusal) => (refusal ? (refusal.ask ? 'ask' : 'closed') : 'open');
  for (const { url, session, page, part } of cases) {
    assert.equal(access(barTo(plan, session, url, 'page')), page, `${session}, page ${url}`);
    if (!url.startsWith('chrome')) assert.equal(access(barTo(plan, session, url, 'part')), part, `${session}, part ${url}`);
  }
  assert.equal(barTo(plan, 'shop', 'https://a.admin.shop.example/', 'page').why, 'admin.shop.example is closed to session "shop" by deny = "admin.shop.example" under [session."shop*"]');
  assert.ok(barTo(plan, 'a.b', 'chrome-extension://ours/ui/popup.html', 'page'));
  assert.deepEqual([barTo(plan, 'one', 'chrome://newtab/', 'page'), isNewTab(plan, 'one', 'chrome://newtab/')], [undefined, true]);
});

test("the network rules stop just what the agent closes, and nothing of the person's", () => {
  const shared = sharedRules(plan, sceneOf(sessions));
  for (const { url, session, page, part } of cases.filter(({ url }) => url.startsWith('http'))) {
    const tab = sessions.indexOf(session) + 1;
    for (const rules of [shared, privateRules(plan, session, true)]) {
      assert.equal(actionOn(rules, { url, tab, type: 'main_frame' }).type, page === 'open' ? 'allow' : 'redirect', `${session}, page ${url}`);
      assert.equal(actionOn(rules, { url, tab, type: 'image' }).type, part === 'open' ? 'allow' : 'block', `${session}, part ${url}`);
    }
    const byWorker = actionOn(shared, { url, tab: -1, type: 'xmlhttprequest', from: `own${tab - 1}.example` });
    if (!url.includes(':7000')) assert.equal(byWorker.type, part === 'open' ? 'allow' : 'block', `${session}, worker ${url}`);
    for (const type of ['main_frame', 'image']) assert.equal(actionOn(shared, { url, tab: 999, type }).type, 'allow');
  }
});

test('a page reaches the gate with its session and its tab', () => {
  const { redirect } = actionOn(sharedRules(plan, sceneOf(sessions)), { url: `${plan.gate}?https://bank.example/`, tab: 3, type: 'main_frame' });
  assert.equal(redirect.transform.path, '/gate/Shop%202/3');
});

test('more sessions need no more rules with a regular expression', () => {
  const count = (n) => sharedRules(plan, sceneOf(Array.from({ length: n }, (_, i) => `shop ${i}`))).filter(({ condition }) => condition.regexFilter).length;
  assert.ok(count(1) > 0);
  assert.equal(count(500), count(1));
});
