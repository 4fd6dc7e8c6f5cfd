// Sessions stay in the pinned profile whichever was used last, and that profile outlives its last window.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { Wire } from '../world/wire.js';
import { EXTENSION_ID, QUIET_CHROME, chromePath, ownWorld } from '../world/world.js';

const signIn = (world, name, who) => world.site.url(name, `<script>document.cookie = "who=${who}; max-age=9999"; fetch("/${name}-done")</script>`);
const lastUsed = async (wire) => (await wire.call('Target.getBrowserContexts')).defaultBrowserContextId;
const workers = async (wire) => (await wire.targets('service_worker')).filter(({ url }) => url.includes(EXTENSION_ID));

/** Chrome's own port. The person's extension is no use here, as it would go into the last used profile. */
async function barePort(world) {
  const wire = await eventually(async () => Wire.open((await (await fetch(`http://127.0.0.1:${world.port}/json/version`)).json()).webSocketDebuggerUrl));
  world.afterTest(() => wire.close());
  return wire;
}

/** Signs in to another profile, and returns its context once Chrome has it as the last used. */
async function useProfile(world, wire, folder, who, profile = world.profile) {
  const name = `as-${who}-${world.site.requests.length}`;
  world.spawnChrome(profile, `--profile-directory=${folder}`, signIn(world, name, who));
  await eventually(() => world.site.requests.some((request) => request.name === `${name}-done`));
  const { browserContextId } = (await wire.targets()).find(({ url }) => url.endsWith(name));
  await eventually(async () => (await lastUsed(wire)) === browserContextId);
  return browserContextId;
}

/** Who a session's new tab is signed in as. */
async function workerIs(world) {
  const name = `check-${world.site.requests.length}`;
  await world.ok('open', world.site.url(name), '--session', 'probe');
  return (await eventually(() => world.site.requests.find((request) => request.name === name))).cookie;
}

test('a second profile never gets the extension or the sessions, through repairs and restarts', async (t) => {
  const world = await ownWorld(t);
  await world.startAgent();
  await world.ok('open', signIn(world, 'work', 'worker'), '--session', 'one');
  await eventually(() => world.site.requests.some(({ name }) => name === 'work-done'));
  let wire = await barePort(world);
  const other = await useProfile(world, wire, 'Other', 'personal');
  const assertPinned = async () => {
    assert.deepEqual((await world.json('doctor')).problems, []);
    assert.equal(await workerIs(world), 'who=worker');
    assert.deepEqual((await world.json('tabs', '--session', 'one')).map(({ url }) => url), [world.site.url('work')]);
  };
  await assertPinned();

  await t.test('a new agent wakes the worker and opens no window', async () => {
    await world.stopAgent();
    await wire.call('Target.closeTarget', { targetId: (await workers(wire))[0].targetId });
    await wire.call('Target.setDiscoverTargets', { discover: true, filter: [{ type: 'page' }] });
    wire.heard.length = 0;
    await world.startAgent();
    assert.deepEqual([wire.heard.filter(({ method }) => method === 'Target.targetCreated'), await lastUsed(wire)], [[], other]);
    await assertPinned();
  });

  await t.test('a repair installs in the pinned profile, and leaves no window', async () => {
    const pages = (await wire.targets()).length;
    fs.rmSync((await world.json('status')).extension.path, { recursive: true });
    await world.ok('repair');
    await soon(async () => assert.equal((await wire.targets()).length, pages));
    assert.deepEqual((await workers(wire)).map(({ browserContextId }) => browserContextId === other), [false]);
    await assertPinned();
  });

  const ours = () => world.ok('chrome', 'restart');
  const own = () => wire.call('Target.createTarget', { url: 'chrome://restart' }).catch(() => {});
  const rules = '[sites]\ndeny = ["bank.localhost"]';
  for (const [name, restart, config] of [
    ['our restart', ours],
    ["Chrome's own relaunch, with site rules", own, rules],
  ])
    await t.test(name, async () => {
      const pid = world.chromePid();
      world.configure(config);
      await useProfile(world, wire, 'Other', 'personal');
      await restart();
      await eventually(async () => (await world.ready()).chrome.pid !== pid, 60_000);
      wire = await barePort(world);
      await assertPinned();
      assert.equal((await workers(wire)).length, 1);
      assert.doesNotMatch(world.log, /may restore its tabs|load unchecked/);
    });
});

test('adopt pins the profile that was in use, or the one that it is given', async (t) => {
  const world = await ownWorld(t);
  const source = path.join(world.dir, 'source');
  const original = world.spawnChrome(source, `--remote-debugging-port=${world.port}`);
  const wire = await barePort(world);
  await useProfile(world, wire, 'Default', 'first', source);
  await useProfile(world, wire, 'Profile 1', 'second', source);
  await wire.call('Browser.close');
  await original.ended;
  assert.match(await world.ok('adopt', source), /pinned "Profile 1"/);
  await world.startAgent();
  assert.equal(await workerIs(world), 'who=second');
  assert.match(await world.ok('adopt', path.join(source, 'Default')), /pinned "Default"/);
  assert.equal(await workerIs(world), 'who=first');
  assert.deepEqual(fs.readdirSync(world.dir).filter((name) => /\.cop(ying|ied)-/.test(name)), []);
});

/**
 * A Chrome that outlives its last window, as on a Mac. Another profile keeps it alive, since the
 * flags that do that alone would keep ours loaded too. Of several feature lists the last wins.
 */
async function startAsOnAMac(world, lastFlag = '') {
  const wrapper = path.join(world.dir, 'wrapper');
  const lines = [
    '#!/bin/sh',
    `case "$*" in --version | *--new-window*) exec "${chromePath()}" "$@";; esac`,
    `exec "${chromePath()}" "$@" --profile-directory=Keeper --no-startup-window ${lastFlag}`,
  ];
  fs.writeFileSync(wrapper, `${lines.join('\n')}\n`, { mode: 0o755 });
  world.configure('', { path: wrapper, args: [...QUIET_CHROME, '--disable-features=Translate'] });
  await world.startAgent();
  const wire = await barePort(world);
  const [pid, context] = [world.chromePid(), await lastUsed(wire)];
  const closeWindows = async () => Promise.all((await wire.targets()).map(({ targetId }) => wire.call('Target.closeTarget', { targetId })));
  return { wire, pid, context, closeWindows };
}

test('the profile and the extension outlive the last window', linuxOnly, async (t) => {
  const world = await ownWorld(t);
  const { wire, pid, context, closeWindows } = await startAsOnAMac(world);
  const [{ targetId }] = await workers(wire);
  await world.desktop.openApp();
  const terminal = await world.desktop.activeWindow();
  for (const session of ['one', 'two']) {
    await closeWindows();
    await eventually(async () => (await world.json('gate0', '--no-recover')).reason === 'no_window');
    assert.deepEqual([(await world.json('repair')).ok, await wire.targets()], [true, []]);
    await (await world.page(session, world.site.url(session))).click('button');
    await eventually(async () => (await world.desktop.activeWindow()) === terminal); // The first window leaves it the keyboard.
  }
  assert.deepEqual([world.chromePid(), await lastUsed(wire), (await workers(wire))[0].targetId], [pid, context, targetId]);

  await closeWindows();
  await eventually(async () => (await wire.targets()).length === 0);
  await wire.call('Target.closeTarget', { targetId }); // With no page left, nothing can wake the worker.
  await eventually(async () => !(await world.json('status')).ready);
  await world.ready();
  assert.deepEqual(await wire.targets(), []);
});

test('a Chrome that unloads the profile with its last window gets it back, and is not ended', linuxOnly, async (t) => {
  const world = await ownWorld(t);
  const { wire, pid, context, closeWindows } = await startAsOnAMac(world, '--disable-features=Translate');
  await closeWindows();
  await eventually(async () => (await lastUsed(wire)) !== context);
  await (await world.page('one', world.site.url('work'))).click('button');
  assert.deepEqual([(await world.json('repair')).ok, world.chromePid()], [true, pid]);
});
