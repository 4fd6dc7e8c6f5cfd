// Short chats leave no pile behind, and tidying never closes what is the person's.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { areaWorld } from '../world/area.js';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';

const world = areaWorld();
const left = async () => (await world.person.tabs()).map(({ url }) => url.split('/').pop()).sort();
const noClients = () => eventually(async () => (await world.json('status')).sessions.every(({ clients }) => clients === 0));

async function shortChat(session, page) {
  const wire = await world.wire(session);
  await wire.newTab(world.site.url(page));
  await eventually(async () => (await world.person.tab(page)).status === 'complete');
  await wire.close();
}

test('two chats come and go, and tidy leaves no tab or group of theirs', async () => {
  const { person, site } = world;
  await person.groups(await person.opens(site.url('handed-over')), 'Claude · chat-0');
  await person.opens(site.url('mine'));
  for (let i = 0; i < 2; i++) await shortChat(`chat-${i}`, `litter-${i}`);
  await noClients();
  await world.page('live', site.url('in-use'));

  assert.deepEqual(await world.json('tidy'), []);
  assert.equal((await world.json('tidy', '--older-than', '0s', '--dry-run')).length, 2);
  assert.equal((await left()).length, 6);
  assert.equal((await world.json('tidy', '--older-than', '0s')).length, 2);
  assert.deepEqual(await left(), ['about:blank', 'handed-over', 'in-use', 'mine']);
  assert.equal((await person.does(() => chrome.tabGroups.query({}))).length, 2);

  // Chrome saves every group, and would pin each to the bookmarks bar.
  assert.equal(JSON.parse(fs.readFileSync(path.join(world.profile, 'Default/Preferences'))).auto_pin_new_tab_groups, false);
});

test('a tab that the person has typed in or handed over is left, after a restart too, and one that a gate showed or a session opened is closed', linuxOnly, async () => {
  const { person, site, desktop } = world;
  await person.groups(await person.opens(site.url('handed-over')), 'Claude · one');
  const mine = await person.opens(site.url('mine'));
  await world.ok('gate0', '--session', 'one', '--open', site.url('gated'));
  await world.ok('gate0', '--session', 'one', '--open', site.url('reply'));
  await eventually(async () => (await desktop.xdotool('type', 'k'), person.inside('reply', () => document.querySelector('textarea').value)));
  await person.updates(mine, { active: true });
  const tidies = async () => {
    assert.match((await world.cli('tidy', '--older-than', '0s')).err, /Left tab \d+ \("reply"\), as you have been in it/);
    assert.deepEqual(await left(), ['about:blank', 'handed-over', 'mine', 'reply']);
  };
  await soon(tidies);
  await world.ok('open', site.url('last-moment'), '--session', 'two', '--wait');
  await world.ok('chrome', 'restart');
  await world.meetChrome();
  // Chrome may restore a neighbour of the front tab to the front, and tidy spares that one.
  await world.person.updates((await eventually(() => world.person.tab('mine'))).id, { active: true });
  await soon(tidies);
});

test("a session's new tab does not keep its old ones, and work in a tab keeps that one", async () => {
  const open = (name) => world.ok('open', world.site.url(name), '--session', 'job', '--wait');
  await open('old');
  await open('revisited');
  await world.ok('tidy', '--dry-run');
  const cutoff = Date.now();
  await sleep(2000); // Ages are the subject, and this is the margin for starting a command.
  await open('new');
  const wire = await world.wire('job');
  await (await wire.enter((await world.person.tab('revisited')).targetId)).call('Page.reload');
  await wire.close();
  await noClients();
  await soon(async () => {
    const old = await world.json('tidy', '--dry-run', '--older-than', `${Date.now() - cutoff}ms`);
    assert.deepEqual(old.map(({ title }) => title), ['old']);
  });
});

test('tidying can be automatic, and a session has a cap on its tabs', async () => {
  world.configure('[sessions]\nmax_tabs = 2\ntidy_after = "1s"');
  await world.ok('doctor');
  const wire = await world.wire('one');
  await wire.newTab();
  await wire.newTab();
  await assert.rejects(wire.newTab(), /has 2 tabs, which is the limit.*max_tabs/);
  assert.match((await world.problem('session_full')).message, /"one" has 2 tabs/);
  assert.equal((await world.cli('doctor')).code, 1);
  await wire.close();
  await soon(async () => assert.deepEqual(await left(), ['about:blank']), 45_000);
  assert.deepEqual((await world.json('status')).problems, []);
});
