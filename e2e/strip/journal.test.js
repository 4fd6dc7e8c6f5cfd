// A change of owner holds even if Chrome crashes before it has saved it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { ownWorld } from '../world/world.js';

const pageOf = ({ url }) => url.split('/').pop();

test('tabs that changed hands just before a crash are there once, with their new owners', async (t) => {
  const world = await (await ownWorld(t)).start();
  const owners = { work: 'one', bank: 'one', later: 'one', moved: 'one', alone: 'two', third: 'three' };
  for (const [page, session] of Object.entries(owners)) await world.ok('open', world.site.url(page), '--session', session);
  for (const page of ['gift', 'first', 'mine']) await world.person.opens(world.site.url(page));
  const sessions = path.join(world.profile, 'Default/Sessions');
  await eventually(() => fs.readdirSync(sessions).some((name) => fs.readFileSync(path.join(sessions, name)).includes('/mine')));

  const ours = async () => (await world.json('tabs')).filter(({ url }) => url.startsWith(world.site.url('')));
  const idOf = async (page) => (await ours()).find((tab) => pageOf(tab) === page).id;
  const assertOwners = (want) => soon(async () => assert.deepEqual((await ours()).map((tab) => `${pageOf(tab)} ${tab.session ?? ''}`.trim()).sort(), want.sort()));
  const want = ['work one', 'later one', 'gift one', 'moved three', 'third three', 'first four', 'bank', 'alone', 'mine'];
  const [bank, alone, gift, first, moved] = await Promise.all(['bank', 'alone', 'gift', 'first', 'moved'].map(idOf));
  await Promise.all([
    world.person.ungroups(bank),
    world.ok('release', alone),
    world.ok('claim', gift, '--session', 'one'),
    world.ok('claim', first, '--session', 'four'),
    world.ok('claim', moved, '--session', 'three'),
  ]);
  await assertOwners(want);

  /** Returns the pages that a client finds, which gets in as soon as anything can. */
  async function crash() {
    const pid = world.chromePid();
    process.kill(pid, 'SIGKILL');
    await eventually(() => world.chromePid() && world.chromePid() !== pid);
    return (await (await world.wire('one')).targets()).map(pageOf);
  }

  await t.test('the first crash, on a site that is slow to answer', async () => {
    const goOn = world.site.stall();
    assert.deepEqual((await crash().finally(goOn)).sort(), ['gift', 'later', 'work']);
    await assertOwners(want);
  });

  await t.test('another, straight after the mending', async () => {
    assert.ok(!(await crash()).includes('bank'));
    await assertOwners(want);
  });

  await t.test('tidy still knows which of them their sessions opened', async () => {
    await world.endTest();
    await world.ok('show', await idOf('mine'));
    await soon(async () => assert.deepEqual((await world.json('tidy', '--older-than', '0s', '--dry-run')).map(pageOf).sort(), ['later', 'third', 'work']));
  });

  await t.test('a take-back outlasts the agent too, and its address is not kept for long', async () => {
    const journal = path.join(world.home, 'journal.json');
    await eventually(() => !fs.existsSync(journal), 30_000);
    await world.ok('release', await idOf('later'));
    process.kill(world.chromePid(), 'SIGSTOP');
    await world.stopAgent();
    process.kill(world.chromePid(), 'SIGKILL');
    await world.startAgent();
    await assertOwners(want.map((tab) => (tab === 'later one' ? 'later' : tab)));
  });
});
