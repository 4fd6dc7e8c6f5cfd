// The tab strip as the record of ownership.
import assert from 'node:assert/strict';
import { areaWorld } from '../world/area.js';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually, soon, times } from '../world/wait.js';
import { EXTENSION_ID } from '../world/world.js';

const world = areaWorld();
const names = (context) => context.pages().map((page) => page.url().split('/').pop());

test('tabs opened at once make one yellow group for each session, and none comes forward', async () => {
  const { person } = world;
  await person.activations();
  const wires = [await world.wire('one'), await world.wire('default')];
  await Promise.all(wires.flatMap((wire) => times(4, () => wire.newTab())));
  const groups = await person.does(() => chrome.tabGroups.query({}));
  assert.deepEqual(groups.map(({ title, color }) => `${title}, ${color}`).sort(), ['Claude · one, yellow', 'Claude, yellow']);
  assert.deepEqual((await world.json('status')).tabs, { owned: 8, yours: 1 });
  assert.deepEqual(await person.activations(), []);
});

for (const [how, takeBack] of Object.entries({
  'dragging it out': (id) => world.person.ungroups(id),
  'pinning it': (id) => world.person.updates(id, { pinned: true }),
  'moving it to a group of their own': (id) => world.person.groups(id, 'Reading', 'blue'),
  'giving it to another session': (id) => world.person.groups(id, 'Claude · other'),
}))
  test(`the person takes a tab back in mid-call by ${how}`, async () => {
    const wire = await world.wire('one');
    const id = await world.person.opens(world.site.url('form'));
    assert.deepEqual(await wire.targets(), []);
    await world.person.groups(id, 'Claude · one');
    const { targetId } = await eventually(async () => (await wire.targets())[0]);
    const page = await wire.enter(targetId);
    const endless = page.run(() => new Promise(() => (document.title = 'in use')));
    const cut = assert.rejects(endless, /Session with given id not found/);
    await eventually(async () => (await world.person.tab(id)).title === 'in use');
    await takeBack(id);
    await cut;
    await assert.rejects(page.run(() => 1), /not found/);
    await assert.rejects(wire.enter(targetId), /No target/);
  });

test('a tab can go back and forth, and Playwright follows it', async () => {
  const context = await world.playwright('one');
  const id = await world.person.opens(world.site.url('form'));
  for (const round of [1, 2, 3]) {
    await world.person.groups(id, 'Claude · one');
    const page = await eventually(() => context.pages()[0]);
    await page.click('button');
    assert.equal(await page.textContent('button'), String(round));
    await world.person.ungroups(id);
    await eventually(() => page.isClosed());
  }
});

test('only a yellow group with exactly the title counts', async () => {
  for (const [title, color] of [['Claude · one', 'blue'], ['Claude one', 'yellow'], ['Claudette', 'yellow'], ['Claude · one', 'yellow']])
    await world.person.groups(await world.person.opens(world.site.url(`${title}-${color}`)), title, color);
  await soon(async () => assert.deepEqual((await world.json('tabs')).map((tab) => tab.session).sort(), ['', '', '', '', 'one']));
});

test('a session keeps its tabs when its first one closes, and when its group moves to another window', async () => {
  const { person } = world;
  const first = await world.page('one', world.site.url('a'));
  const context = first.context();
  await (await context.newPage()).goto(world.site.url('b'));
  await first.close();
  const { windowId } = await person.opensWindow(world.site.url('mine'));
  await person.does((id, windowId) => chrome.tabGroups.move(id, { windowId, index: -1 }), (await person.tab('b')).groupId, windowId);
  await (await context.newPage()).goto(world.site.url('c'));
  await soon(() => assert.deepEqual(names(context).sort(), ['b', 'c']));
  await context.pages()[0].click('button');
  assert.equal((await person.tab('c')).groupId, (await person.tab('b')).groupId);
  assert.equal((await person.tab('c')).windowId, windowId);
});

test('a session may have a group in each window', async () => {
  const page = await world.page('one', world.site.url('a'));
  const { tabId } = await world.person.opensWindow(world.site.url('b'));
  await world.person.groups(tabId, 'Claude · one');
  await soon(() => assert.deepEqual(names(page.context()), ['a', 'b']));
});

test('renaming a group moves its tabs to the new name, or to the person', async () => {
  const [page, other] = [await world.page('one', world.site.url('a')), await world.playwright('two')];
  const rename = async (title) => world.person.does((id, title) => chrome.tabGroups.update(id, { title }), (await world.person.tab('a')).groupId, title);
  await rename('Claude · two');
  await eventually(() => page.isClosed() && other.pages().length === 1);
  await rename('Holiday');
  await eventually(() => other.pages().length === 0);
  await (await page.context().newPage()).goto(world.site.url('b'));
  assert.deepEqual([await world.person.groupOf('a'), await world.person.groupOf('b')], ['Holiday', 'Claude · one']);
});

test("what the person's own page opens is theirs, though Chrome puts it in the front tab's group", async () => {
  const { person } = world;
  const mine = await person.opens(world.site.url('mine'));
  const wire = await world.wire('one');
  await wire.newTab(world.site.url('work'));
  await wire.call('Target.setDiscoverTargets', { discover: true });
  await person.updates((await eventually(() => person.tab('work'))).id, { active: true });
  await person.inside(mine, () => void window.open('/my-popup'));
  await person.seesIn(undefined, 'my-popup');
  assert.equal((await wire.targets()).length, 1);
  assert.ok(!JSON.stringify(wire.heard).includes((await person.tab('my-popup')).targetId));
});

test("a link from another app, or a new tab, is the person's while a session's tab is in front", linuxOnly, async () => {
  const { person } = world;
  const page = await world.page('one', world.site.url('work'));
  const work = (await person.tab('work')).id;
  await person.updates(work, { active: true });
  await world.spawnChrome(world.profile, world.site.url('from-mail')).ended;
  await person.seesIn(undefined, 'from-mail');
  await person.updates(work, { active: true });
  await world.desktop.xdotool('key', 'ctrl+t');
  await soon(async () => assert.deepEqual((await world.json('status')).tabs, { owned: 1, yours: 3 }));
  assert.deepEqual(names(page.context()), ['work']);
});

test("a client carries on when the extension's worker is stopped, and a tab taken meanwhile is lost to it", async () => {
  const { person } = world;
  const page = await world.page('one', world.site.url('kept'));
  const taken = await page.context().newPage();
  await taken.goto(world.site.url('taken'));
  for (const round of [1, 2]) {
    const { targetId } = await eventually(async () => (await person.wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID)));
    await person.wire.call('Target.closeTarget', { targetId });
    if (round === 2) await person.ungroups((await person.tab('taken')).id);
    await page.click('button');
    await (await page.context().newPage()).close();
  }
  assert.equal(await page.textContent('button'), '2');
  await eventually(() => taken.isClosed());
});

test('the commands open, claim, show, release and close tabs', async () => {
  const { person } = world;
  const mine = await person.opens(world.site.url('mine', '<script>document.title = "\\u001b[2Jmine\\u202e"</script>'));
  const opened = Number(await world.ok('open', world.site.url('opened'), '--session', 'one'));
  assert.deepEqual([await person.groupOf(opened), await person.front()], ['Claude · one', mine]);
  assert.doesNotMatch(await world.ok('tabs'), /[\p{Cc}\u202e](?<!\n)/u);
  assert.deepEqual((await world.json('tabs', '--session', 'one')).map(({ id }) => id), [opened]);

  assert.match((await world.cli('close', mine)).err, /is the person's/);
  assert.match((await world.cli('close', opened, '--session', 'two')).err, /does not belong to session "two"/);
  assert.match((await world.cli('show', 7)).err, /there is no tab 7/);
  await world.ok('claim', mine);
  assert.equal(await person.groupOf(mine), 'Claude');
  await world.ok('release', mine);
  assert.equal(await person.groupOf(mine), undefined);
  await person.updates(mine, { pinned: true });
  assert.match((await world.cli('claim', mine)).err, /pinned/);

  await world.ok('show', '--session', 'one');
  assert.equal(await person.front(), opened);
  await world.ok('close', opened);
  assert.equal(await person.tab(opened), undefined);
  const events = await world.json('activity');
  const story = (id) => events.filter(({ tab }) => tab === id).map(({ session, kind }) => `${session} ${kind}`);
  assert.deepEqual([story(opened), story(mine)], [['one opened', 'one visited', 'one closed'], ['default given', 'default lost']]);
});

test('a tab that the mouse drags over a group is given only if it is dropped there', linuxOnly, async () => {
  const { person, site, desktop } = world;
  const context = await world.playwright('one');
  await (await context.newPage()).goto(site.url('work'));
  let offered = 0;
  context.on('page', () => offered++);
  const mine = await person.opens(site.url('mine'), { active: false });
  const { left, top } = await person.does(() => chrome.windows.getLastFocused());
  const mouse = (...args) => desktop.xdotool(...args.map(String));
  const dragUntil = (group, step) => eventually(async () => (await mouse('mousemove_relative', '--', step, 0), (await person.groupOf(mine)) === group));

  world.afterTest(() => mouse('mouseup', 1));
  // Chrome starts no drag while a tab slides into place, as it does again when the button comes up. Nothing tells when that ends.
  const { groupId } = await person.tab('work');
  await eventually(async () => {
    await mouse('mouseup', 1, 'mousemove', left + 720, top + 20, 'sleep', 0.5, 'mousedown', 1); // The third tab, after the group's title.
    for (const x of [710, 700, 690]) await mouse('mousemove', left + x, top + 20);
    return soon(() => assert.rejects(person.does((id) => chrome.tabGroups.update(id, {}), groupId), /dragging/), 1000);
  });
  await dragUntil('Claude · one', -10);
  assert.equal((await world.json('tabs', '--session', 'one')).length, 1);
  await dragUntil(undefined, -10);
  await dragUntil('Claude · one', 10);
  assert.equal(offered, 0);
  await mouse('mouseup', 1);
  await eventually(() => context.pages().some((page) => page.url().endsWith('/mine')));
});
