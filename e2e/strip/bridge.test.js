// The page bridge, through the snippet that `tabwarden guide` prints.
import assert from 'node:assert/strict';
import { areaWorld } from '../world/area.js';
import { asker } from '../world/bridge.js';
import { test } from '../world/test.js';
import { eventually, times } from '../world/wait.js';
import { EXTENSION_ID } from '../world/world.js';

const world = areaWorld();
const pages = ({ tabs }) => tabs.map(({ url }) => url.split('/').pop());

test("each command answers for the tab's own session, and shows nothing of the person's pages", async () => {
  const { person, site } = world;
  const spare = await person.opens('chrome://newtab');
  await person.opens('chrome://history');
  const mine = await person.opens(site.url('private'));
  await world.page('two', site.url('rival'));
  const ask = await asker(world, await world.page('one', site.url('work')));

  assert.equal((await ask({ command: 'ping' })).session, 'one');
  const { tabId } = await ask({ command: 'open-tab', url: site.url('opened') });
  assert.deepEqual([await person.groupOf(tabId), await person.front()], ['Claude · one', mine]);
  assert.deepEqual(pages(await ask({ command: 'list-owned-tabs' })), ['work', 'opened']);
  const state = await ask({ command: 'get-tab-state' });
  assert.deepEqual([state.tab.title, pages(state), state.chromeTabIds], ['work', ['work', 'opened'], [spare]]);
  assert.doesNotMatch(JSON.stringify(state), /private|rival/);

  const claim = async (tabId) => (await ask({ command: 'move-to-claude-group', tabId })).error;
  await person.updates(spare, { active: true });
  for (const id of [spare, mine, (await person.tab('rival')).id, 7]) assert.match(await claim(id), /dragging it into your group/);
  await person.updates(mine, { active: true });
  assert.equal(await claim(spare), undefined);
  assert.deepEqual([await person.groupOf(spare), await person.groupOf(mine)], ['Claude · one', undefined]);
});

test('queries in flight never cross, and bad ones are told why', async () => {
  const page = await world.page('one', world.site.url('work'));
  const ask = await asker(world, page);
  const replies = await Promise.all(times(30, (i) => ask({ command: `number-${i}` })));
  replies.forEach(({ error }, i) => assert.match(error, new RegExp(`no command "number-${i}".*ping, list-owned-tabs`)));
  for (const [payload, cause] of [
    [null, /must be an object/],
    ['ping', /must be an object/],
    [{ command: 'constructor' }, /no command/],
    [{ command: 'ping', filler: 'x'.repeat(20_000) }, /larger than/],
    [{ command: 'open-tab', url: 'javascript:alert(1)' }, /starts with http/],
    [{ command: 'open-tab', url: 'chrome://settings' }, /starts with http/],
    [{ command: 'move-to-claude-group', tabId: '3' }, /whole number/],
  ])
    assert.match((await ask(payload)).error, new RegExp(`${cause.source}.*The commands are`));
  await page.setContent('<p>rewritten');
  assert.equal((await ask({ command: 'ping' })).ok, true);
});

test("a hostile page in a session's tab cannot flood the strip", async () => {
  const page = await world.page('flood', world.site.url('hostile'));
  const flood = (url) =>
    new Promise((resolve) => {
      const replies = [];
      addEventListener('message', ({ data }) => data.type === 'claude-tab-bridge-response' && replies.push(data) === 60 && resolve(replies));
      for (let nonce = 0; nonce < 60; nonce++) postMessage({ type: 'claude-tab-bridge-query', nonce, payload: { command: 'open-tab', url } });
    });
  const replies = await page.evaluate(flood, world.site.url('spam'));
  assert.equal(replies.filter(({ error }) => /limited to 20/.test(error)).length, 40);
  assert.equal((await world.person.tabs()).length, 22);
});

test("the person's pages, and frames anywhere, get no answer and find no trace", async () => {
  const { person, site } = world;
  const query = JSON.stringify({ type: 'claude-tab-bridge-query', nonce: 'x', payload: { command: 'open-tab', url: site.url('planted') } });
  const listen = `window.answers = []; addEventListener('message', ({ data }) => data.type.endsWith('response') && answers.push(data));`;
  const frame = `<script>${listen} postMessage(${query}, '*'); top.postMessage(${query}, '*')</script>`;
  const frames = `<iframe src="${site.url('near', frame)}"></iframe><iframe src="${site.elsewhere('far', frame)}"></iframe>`;
  const page = await world.page('one', site.url('framed', `<script>${listen}</script>${frames}`));
  const mine = await person.opens(site.url('hostile', `<script>${listen} postMessage(${query}, '*')</script>`));
  assert.match((await (await asker(world, { evaluate: (code) => person.inside(mine, `() => ${code}`) }))({ command: 'ping' })).error, /no answer/);
  assert.deepEqual(await person.inside(mine, () => [window.answers, typeof window.stopBridge, document.documentElement.attributes.length]), [[], 'undefined', 0]);
  await assert.rejects(person.inside(mine, (url) => fetch(url), `chrome-extension://${EXTENSION_ID}/strip/content.js`), /Failed to fetch/);
  for (const each of page.frames()) assert.deepEqual(await each.evaluate(() => window.answers), []);
  assert.equal(await person.tab('planted'), undefined);

  await person.groups(mine, 'Claude · one');
  await person.inside(mine, () => location.reload());
  await person.seesIn('Claude · one', 'planted');
});

test('a page that was open before the extension loaded gets one answer to each query', async () => {
  const page = await world.page('one', world.site.url('early'));
  const ask = await asker(world, page);
  await world.person.wire.call('Extensions.uninstall', { id: EXTENSION_ID });
  await world.ok('repair');
  await eventually(async () => (await ask({ command: 'ping' })).ok);
  await page.evaluate(() => addEventListener('message', ({ data }) => (window.count = (window.count ?? 0) + data.type.endsWith('response'))));
  await ask({ command: 'ping' });
  await ask({ command: 'ping' });
  assert.equal(await page.evaluate(() => window.count), 2);
});
