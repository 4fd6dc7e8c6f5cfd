// What keeps the tab strip usable: sound, split views, labels and the sessions' own window.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { areaWorld } from '../world/area.js';
import { linuxOnly } from '../world/desktop.js';
import { ourWorker } from '../world/extension.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';

const world = areaWorld();
const names = (context) => context.pages().map((page) => page.url().split('/').pop());
const muted = async (which) => (await world.person.tab(which)).mutedInfo.muted;
const becomesMuted = (which, wanted) => eventually(async () => (await muted(which)) === wanted);
const split = (...ids) => world.person.does((ids) => chrome.tabs.createSplit(ids), ids);
const isSplit = async (which) => (await world.person.tab(which)).splitViewId !== -1;
const titles = async () => (await world.person.does(() => chrome.tabGroups.query({}))).map(({ title }) => title).sort();

/** Changes the settings for one test, and waits until the extension has them. */
async function prefer(toml, name, value) {
  const has = (wanted) => eventually(async () => ((await ourWorker(world, () => chrome.storage.local.get()))['preferences 1']?.[name] === value) === wanted);
  world.configure(toml);
  world.afterTest(() => (world.configure(), has(false)));
  await has(true);
}

/** The popup that explains a split view takes the keyboard, so it is read and closed. */
async function dismissExplanation() {
  const { wire } = world.person;
  const find = async () => (await wire.call('Target.getTargets')).targetInfos.find(({ url }) => url.endsWith('/popup.html'));
  const popup = await wire.enter((await eventually(find)).targetId);
  await soon(async () => assert.match(await popup.run(() => document.body.innerText), /A split view cannot have two owners/));
  await popup.run(() => void setTimeout(close));
  await eventually(async () => !(await find()));
}

test("a session's tab is muted only while it is behind, and the person's own muting stands", async () => {
  const { person, site } = world;
  const mine = await person.opens(site.url('mine'));
  const quiet = await person.opens(site.url('quiet'), { active: false });
  await person.updates(quiet, { muted: true });
  await person.groups(quiet, 'Claude · one');
  await world.page('one', site.url('work'));
  const work = (await person.tab('work')).id;
  await becomesMuted(work, true);
  await person.updates(work, { active: true });
  await becomesMuted(work, false);
  const { tabId: elsewhere } = await person.opensWindow(site.url('elsewhere'));
  await becomesMuted(work, true);
  await person.updates(mine, { active: true });
  for (const id of [quiet, work]) await person.ungroups(id);
  await becomesMuted(work, false);
  assert.deepEqual([await muted(quiet), await muted(mine), await muted(elsewhere)], [true, false, false]);
});

test("the person's muting of a site still holds in a tab that a session has had", async () => {
  const setSound = (setting) => ourWorker(world, (setting) => chrome.contentSettings.sound.set({ primaryPattern: 'http://127.0.0.1/*', setting }), setting);
  world.afterTest(() => ourWorker(world, () => chrome.contentSettings.sound.clear({})));
  const page = await world.page('one', world.site.url('radio', '<button onclick="const a = new AudioContext(), o = a.createOscillator(); o.connect(a.destination); o.start()">play</button>'));
  await page.click('button');
  await eventually(async () => (await world.person.tab('radio')).audible);
  await becomesMuted('radio', true);
  await world.person.ungroups((await world.person.tab('radio')).id);
  await becomesMuted('radio', false);
  await setSound('block');
  await becomesMuted('radio', true);
  await setSound('allow');
  await becomesMuted('radio', false);
});

test("a session's front tab is muted while the person is in another app", linuxOnly, async () => {
  await world.page('one', world.site.url('work'));
  await world.ok('show', '--session', 'one');
  await becomesMuted('work', false);
  const app = world.spawn('xev', ['-name', 'another app'], { stdio: 'ignore' });
  world.afterTest(() => (app.kill(), app.ended));
  // The window manager may hear of Chrome's own request for the keyboard after ours.
  await eventually(async () => (await world.desktop.xdotool('search', '--onlyvisible', '--name', '^another app$', 'windowactivate'), muted('work')));
});

test('allowing sound unmutes the tabs behind', async () => {
  await world.page('one', world.site.url('work'));
  await becomesMuted('work', true);
  await prefer('[gateway]\nallow = ["sound"]', 'sound', true);
  await becomesMuted('work', false);
});

test('of a split view, only the half that is given joins, and only the half that is taken leaves', async () => {
  const { person, site } = world;
  const context = await world.playwright('one');
  const [form, secret] = [await person.opens(site.url('form')), await person.opens(site.url('secret'))];
  const seen = [];
  context.on('page', (page) => seen.push(page));
  await split(form, secret);
  await world.ok('claim', form, '--session', 'one');
  await soon(() => assert.deepEqual(names(context), ['form']));
  assert.deepEqual([await person.groupOf(secret), seen.length], [undefined, 1]);

  await world.ok('claim', secret, '--session', 'one');
  await split(form, secret);
  assert.equal((await world.json('tabs', '--session', 'one')).length, 2);
  assert.ok(await isSplit(form));
  await world.ok('release', secret);
  assert.deepEqual([await person.groupOf(form), await person.groupOf(secret)], ['Claude · one', undefined]);
});

test('a split view that is dropped in a group is refused, and the session sees neither half', linuxOnly, async () => {
  const { person, site } = world;
  const wire = await world.wire('one');
  await wire.newTab(site.url('work'));
  await wire.call('Target.setDiscoverTargets', { discover: true });
  const [form, secret] = [await person.opens(site.url('form')), await person.opens(site.url('secret'))];
  await split(form, secret);
  await person.groups(form, 'Claude · one');
  await dismissExplanation();
  assert.deepEqual([await person.groupOf(form), await person.groupOf(secret), await isSplit(form)], [undefined, undefined, true]);
  assert.doesNotMatch(JSON.stringify(wire.heard), /\/form|\/secret/);
});

test("a split that is opened beside a session's tab leaves that tab with the session, and the new one is the person's", linuxOnly, async () => {
  const { person, site, desktop } = world;
  const page = await world.page('one', site.url('work'));
  const work = (await person.tab('work')).id;
  await person.updates(work, { active: true });
  await desktop.xdotool('key', 'alt+shift+n');
  await dismissExplanation();
  const other = (await person.tabs()).find(({ openerTabId, id }) => id > work || openerTabId === work);
  // Once parted, Chrome's page for choosing the other half turns into a new tab page, which would cancel a navigation.
  await eventually(() => person.tab(other.id).then(({ url, status }) => status === 'complete' && !url.includes('split')));
  await person.updates(other.id, { url: site.url('secret') });
  await person.seesIn(undefined, 'secret');
  await page.click('button');
  assert.deepEqual([await person.groupOf(work), names(page.context())], ['Claude · one', ['work']]);
});

for (const [pulled, x] of [['mine', 120], ['work', 480]])
  test(`the tab menu's split of a session's tab and the person's leaves each with its owner, when it moves "${pulled}"`, linuxOnly, async () => {
    const { person, site, desktop } = world;
    const [{ id: mine }] = await person.tabs();
    await person.updates(mine, { url: site.url('mine') });
    const page = await world.page('one', site.url('work'));
    await (await page.context().newPage()).goto(site.url('spare')); // Chrome asks before it moves a group's last tab.
    let offered = 0;
    page.context().on('page', () => offered++);
    if (pulled === 'mine') await person.updates((await person.tab('work')).id, { active: true });
    const { left, top } = await person.does(() => chrome.windows.getLastFocused());
    const windows = async () => (await desktop.xdotool('search', '--onlyvisible', '--name', '')).split('\n').length;
    await desktop.xdotool('mousemove', String(left + 400), String(top + 400));
    const closed = await windows();
    await desktop.xdotool('mousemove', String(left + x), String(top + 20), 'click', '3', 'mousemove', String(left + 900), String(top + 600));
    await eventually(async () => (await windows()) > closed);
    await desktop.xdotool('key', 'Down', 'Down', 'Return');
    await dismissExplanation();
    await page.click('button');
    assert.deepEqual([await person.groupOf('mine'), await person.groupOf('work'), offered], [undefined, 'Claude · one', 0]);
  });

test('short labels are put on every group, and their sessions carry on', async () => {
  const page = await world.page('shop-frontend-2', world.site.url('a'));
  await prefer('[sessions]\nlabel = "short"', 'label', 'short');
  await world.ok('open', world.site.url('b'), '--session', 'two');
  await soon(async () => assert.deepEqual(await titles(), ['· shop-frontend-2', '· two']));
  await page.click('button');
  await world.ok('gate0', '--session', 'two', '--background', '--url', world.site.url('b'));
  world.configure();
  await soon(async () => assert.deepEqual(await titles(), ['Claude · shop-frontend-2', 'Claude · two']));
  await page.click('button');
});

test("sessions' own window takes no keystroke, lies beneath the person's, and is known after a restart", linuxOnly, async () => {
  const { person, site, desktop } = world;
  const early = await world.page('early', site.url('early'));
  const windowOf = async (which) => (await world.person.tab(which)).windowId;
  const typed = await person.typesDuring(site.url('letter'), async () => {
    await prefer('[sessions]\nwindow = "own"', 'window', 'own');
    for (const session of ['one', 'two']) await (await world.page(session, site.url(session))).click('button');
    await early.click('button');
  });
  assert.deepEqual([typed.lost, typed.inFront], [0, true]);
  const own = await windowOf('one');
  assert.deepEqual([await windowOf('two'), await windowOf('early')], [own, own]);
  assert.notEqual(await windowOf('letter'), own);
  const { stdout } = await promisify(execFile)('xprop', ['-root', '_NET_CLIENT_LIST_STACKING'], { env: desktop.env });
  assert.match(await desktop.xdotool('getwindowname', stdout.trim().split(' ').pop()), /^letter/);

  await world.ok('chrome', 'restart');
  await world.ready();
  await world.meetChrome();
  await world.ok('open', site.url('three'), '--session', 'three');
  await soon(async () => assert.equal(await windowOf('three'), await windowOf('one')));
  assert.notEqual(await windowOf('three'), await windowOf('letter'));
});

test('a ticket gets one tab, wherever the worker was stopped, and never a tab of the person', async () => {
  const { person, site } = world;
  const open = async (name, ticket) => JSON.parse(await ourWorker(world, (...args) => globalThis.tabwarden('open', args), 'one', site.url(name), ticket)).value;
  const stoppedAt = (ticket, progress) => ourWorker(world, (note) => chrome.storage.session.set(note), { [`ticket ${ticket}`]: progress });
  assert.equal(await open('whole', 'a'), await open('whole', 'a'));

  const older = await person.opens(site.url('half'), { active: false });
  await stoppedAt('b', { since: Date.now() });
  const unnamed = await person.opens(site.url('half'), { active: false });
  assert.equal(await open('half', 'b'), unnamed);

  await stoppedAt('c', { since: Date.now() });
  const showing = await person.opens(site.url('half'));
  assert.ok(![older, unnamed, showing].includes(await open('half', 'c')));
  await soon(async () => assert.deepEqual((await world.json('status')).tabs, { owned: 3, yours: 3 }));
});
