// Each caller of the real Playwright MCP has its own current tab, and comes back to it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually } from '../world/wait.js';
import { FIELD, recorded, startChat, tabOf, type, typedIn } from './chat.js';

const world = areaWorld();

const go = (use, name, html = FIELD) => use('browser_navigate', { url: world.site.url(name, html) });
const click = (use, target) => use('browser_click', { element: 'it', target });
const ownedTabs = async () => (await world.person.tabs()).filter(({ group }) => group).map(({ url, group }) => `${group}: ${path.basename(url)}`).sort();
const clients = async () => (await world.json('status')).sessions.find(({ name }) => name === 'one').clients;

test('subagents keep their own tabs, references, dialogs, file choosers and notices', async () => {
  const chat = await startChat(world);
  const [main, ann, bob, late] = [undefined, 'ann', 'bob', 'late'].map((subagent) => chat.as('chat', subagent));
  await go(main, 'main');
  await Promise.all([
    go(ann, 'ann', `${FIELD}<button onclick="field.value = prompt()">ask</button>`),
    bob('browser_navigate', { url: world.site.elsewhere('bob', `<p>first</p>${FIELD}<input type=file onchange="field.value = files[0].name">`) }),
  ]);
  const refs = await Promise.all([ann, bob].map(async (use) => (await use('browser_snapshot')).match(/textbox.*ref=(\w+)/)[1]));
  await Promise.all([type(ann, 'a', { target: refs[0] }), type(bob, 'b', { target: refs[1] }), type(main, 'm')]);
  assert.deepEqual(await typedIn(world, 'ann', 'bob', 'main'), ['a', 'b', 'm']);

  await assert.rejects(type(late), /no tab of your own yet[^]*\/ann"/);
  assert.doesNotMatch(await late('browser_tabs', { action: 'list' }), /current/);

  fs.writeFileSync(path.join(world.dir, 'cv.txt'), 'text');
  assert.match(await click(bob, '[type=file]'), /File chooser/);
  assert.match(await click(ann, 'button'), /"prompt" dialog/);
  await assert.rejects(bob('browser_handle_dialog', { accept: true }), /only be used when there is related modal state/);
  assert.match(await bob('browser_close'), /stays connected/);
  await bob('browser_file_upload', { paths: ['cv.txt'] });
  await ann('browser_handle_dialog', { accept: true, promptText: 'yes' });
  assert.deepEqual(await typedIn(world, 'ann', 'bob'), ['yes', 'cv.txt']);

  // A number means what it did in the caller's last list.
  const index = Number((await bob('browser_tabs', { action: 'list' })).match(/- (\d): \(current\)/)[1]);
  const { id } = await world.person.tab('main');
  await world.person.ungroups(id);
  await recorded(world, 'lost', id);
  assert.equal((await ownedTabs()).length, 2);
  await assert.rejects(type(main), /did not make this call/);
  assert.doesNotMatch(await bob('browser_tabs', { action: 'close', index }), /took back/);
  assert.deepEqual(await ownedTabs(), ['Claude · one: ann']);
  await assert.rejects(type(bob), /no tab of your own yet/);
});

test("one subagent's long wait holds up no other", async () => {
  const chat = await startChat(world);
  const [ann, bob, cy, dee] = ['ann', 'bob', 'cy', 'dee'].map((subagent) => chat.as('chat', subagent));
  await Promise.all([go(ann, 'ann'), go(bob, 'bob'), dee('browser_navigate', { url: world.site.elsewhere('dee') })]);
  const goOn = world.site.stall();
  world.afterTest(goOn);
  let ended = 0;
  const waits = [
    ann('browser_wait_for', { text: 'ready', time: 30 }),
    go(cy, 'slow'),
    dee('browser_evaluate', { function: "() => { const request = new XMLHttpRequest(); request.open('GET', '/blocking', false); request.send(); }" }),
  ].map((wait) => wait.finally(() => ended++));
  await eventually(() => ['slow', 'blocking'].every((page) => world.site.requests.some(({ name }) => name === page)));
  assert.match(await type(bob, 'b', { submit: true }), /Page Title: bob/);
  assert.equal(ended, 0);
  goOn();
  await world.person.inside('ann', () => document.body.append('ready'));
  const [waited, loaded] = await Promise.all(waits);
  assert.match(waited, /Page Title: ann/);
  assert.match(loaded, /Page Title: slow/);
});

test('with no hook, `tab` keeps chats apart, and names the tab to ask about or show', async () => {
  const use = await startChat(world);
  const { tools } = await use.client.listTools();
  assert.deepEqual(tools.filter(({ inputSchema }) => !inputSchema.properties.tab).map(({ name }) => name), ['browser_close']);
  const open = async (name, more) => tabOf(await use('browser_tabs', { action: 'new', url: world.site.url(name, FIELD), ...more }));
  const [first, hidden, second] = [await open('first'), await open('hidden', { isolatedContext: 'guest' }), await open('second')];
  assert.equal(Number(first), (await world.person.tab('first')).id);
  assert.deepEqual((await Promise.all([type(use, '1', { tab: first }), type(use, '2', { tab: second }), type(use, '3', { tab: hidden })])).map(tabOf), [first, second, hidden]);
  await assert.rejects(type(use, '4', { tab: '7' }), /you have no tab "7"/);
  await go(use, 'another-chat');
  assert.deepEqual(await typedIn(world, 'first', 'second'), ['1', '2']);

  assert.match(await use('show_tab', { tab: first }), /"first"/);
  assert.equal(await world.person.front(), Number(first));
  await assert.rejects(use('show_tab', { tab: hidden }), /private tab has no window/);
  const answer = use('ask_person', { message: 'Solve this', tab: hidden });
  const ask = await eventually(async () => (await world.json('status')).asks[0]);
  assert.deepEqual([ask.tab, `private-${ask.target.slice(0, 8).toLowerCase()}`], [undefined, hidden]);
  assert.match((await world.cli('show', '--session', 'one')).err, /asks about a private tab/);
  await world.ok('done');
  assert.match(await answer, /marked it done/);
});

test("a resumed chat is back in its own tab, and another chat does not fall into it", async () => {
  const root = path.join(world.dir, 'shop');
  fs.mkdirSync(root);
  const start = (id) => startChat(world, { flags: [], root, env: { CLAUDE_CODE_SESSION_ID: id } });
  const [first, second] = [await start('first'), await start('second')];
  await go(first, 'first');
  await go(second, 'second');
  await type(first, 'draft');
  await Promise.all([first.end(), second.end()]);

  const other = await start('other');
  await assert.rejects(type(other), /no tab of your own yet[^]*\/first"/);
  await go(other, 'other');
  await type((await start('not its own, as after --continue')).as('second'), 'continued');
  assert.deepEqual(await typedIn(world, 'first', 'second', 'other'), ['draft', 'continued', '']);
  await type(await start('first'), 'resumed');
  assert.deepEqual(await typedIn(world, 'first', 'second', 'other'), ['resumed', 'continued', '']);
  assert.deepEqual(await ownedTabs(), ['Claude · shop-2: second', 'Claude · shop: first', 'Claude · shop: other']);
});

test('an idle server ends and comes back to the same tab, but not while it holds a dialog', async () => {
  const use = await startChat(world, { flags: ['--session', 'one', '--idle', '1s'] });
  await go(use, 'earlier');
  await use('browser_tabs', { action: 'new', url: world.site.url('work', `${FIELD}<button onclick="field.value = confirm()">ask</button>`) });
  await eventually(async () => (await clients()) === 0);
  assert.match(await click(use, 'button'), /"confirm" dialog[^]*Take a snapshot/);

  await sleep(2500); // Idle time is the subject.
  await use('browser_handle_dialog', { accept: true });
  assert.deepEqual(await typedIn(world, 'earlier', 'work'), ['', 'true']);
});
