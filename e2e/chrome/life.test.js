// Chrome stays up, and what cannot be put right safely becomes a named problem.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { test } from '../world/test.js';
import { eventually } from '../world/wait.js';
import { chromePath, ownWorld } from '../world/world.js';
import { assertRestored, fillStrip } from './restored.js';

test('Chrome stays up, with its tabs and owners', async (t) => {
  const world = await (await ownWorld(t)).start();
  await fillStrip(world);
  t.afterEach(() => world.endTest());

  await t.test('it outlives the agent however that ends, and the next agent takes over', async () => {
    const [pid, endpoint] = [world.chromePid(), await world.endpoint('one')];
    assert.equal(await world.person.inside('mine', () => navigator.webdriver), false);
    const second = await world.cli('run', '--no-menu');
    assert.deepEqual([second.code, /already running/.test(second.err)], [1, true]);
    const endings = [[() => world.stopAgent('SIGKILL'), 'SIGKILL'], [() => world.stopAgent('SIGTERM'), 1], [() => world.ok('quit').then(() => world.agent.ended), 0]];
    for (const [end, exit] of endings) {
      assert.equal(await end(), exit); // The service restarts after anything but 0.
      await world.person.opens('about:blank');
      assert.equal((await world.startAgent()).chrome.pid, pid);
    }
    await assertRestored(world);
    assert.equal(await world.endpoint('one'), endpoint);
  });

  // strip/journal.test.js and sites/lapses.test.js have its crashes and its own relaunch.
  await t.test('it comes back after a quit', async () => {
    const pid = world.chromePid();
    await world.person.wire.call('Browser.close').catch(() => {});
    await eventually(async () => !(await world.json('status')).ready || world.chromePid() !== pid);
    await world.playwright('one'); // It waits for Chrome.
    await world.meetChromeAfter(pid);
    await assertRestored(world);
    assert.equal((await world.person.does(() => chrome.windows.getAll())).length, 1);
  });

  await t.test('with "keep running" off it stays closed, across a restart of the agent too', async () => {
    await world.ok('chrome', 'keep', 'off');
    await world.person.wire.call('Browser.close');
    const stopped = () => eventually(async () => (await world.json('status')).chrome.state === 'stopped');
    await stopped();
    await world.stopAgent();
    world.spawnAgent();
    await stopped();
    assert.equal((await world.json('gate0')).reason, 'chrome_down');
    await world.ok('chrome', 'keep', 'on');
    await world.ready();
    await world.meetChrome();
  });

  // profile.test.js has a Chrome that lives on, as a Mac's does.
  await t.test('a client gets a tab after the person has closed the last window', async () => {
    const pid = world.chromePid();
    await world.person.does(async () => void (await chrome.windows.getAll()).map(({ id }) => chrome.windows.remove(id))).catch(() => {});
    await eventually(async () => (await world.json('status')).tabs.yours === 0);
    assert.equal(await (await world.page('one', world.site.url('first'))).title(), 'first');
    if (process.platform === 'linux') await world.meetChromeAfter(pid);
  });

  await t.test("`close` can close Chrome's last tab, and a client gets a tab after that", async () => {
    for (const { id, group } of await world.person.tabs()) if (!group) await world.person.closes(id);
    await world.ok('close', '--session', 'one');
    assert.equal(await (await world.page('two', world.site.url('first'))).title(), 'first');
  });
});

test('a crash loop backs off and is named, and a repair tries again', async (t) => {
  const world = await ownWorld(t);
  const [wrapper, broken] = [path.join(world.dir, 'wrapper'), path.join(world.dir, 'broken')];
  fs.writeFileSync(wrapper, `#!/bin/sh\n[ "$1" != --version ] && [ -e "${broken}" ] && exit 1\nexec "${chromePath()}" "$@"\n`, { mode: 0o755 });
  fs.writeFileSync(broken, '');
  world.configure('', { path: wrapper });
  world.spawnAgent();
  assert.match((await world.problem('chrome_crash_loop')).message, /4 times/);
  fs.rmSync(broken);
  await world.cli('repair');
  assert.deepEqual((await world.ready()).problems, []);
});

test('another Chrome on debug_port is named, and is never adopted or ended', async (t) => {
  const world = await ownWorld(t);
  const stranger = world.spawnChrome(path.join(world.dir, 'stranger'), `--remote-debugging-port=${world.port}`);
  await world.meetChrome();
  await world.person.groups(await world.person.front(), 'Claude');
  await world.startAgent();
  await world.problem('port_taken');
  assert.equal((await world.cli('repair')).code, 1);
  assert.equal((await world.json('gate0')).reason, 'front_tab_not_owned');
  await world.page('one', world.site.url('work'));
  assert.deepEqual([stranger.exitCode, (await world.person.wire.call('Extensions.getExtensions')).extensions.length], [null, 1]);
});

test("the gateway's port is remembered, and chosen again by a repair if it is taken", async (t) => {
  const world = await ownWorld(t);
  world.configure('', { debug_port: 0 });
  const endpoint = await world.endpoint('one');
  const state = JSON.parse(fs.readFileSync(path.join(world.home, 'state.json')));
  const squatter = createServer().listen(state.gateway_port, '127.0.0.1');
  t.after(() => squatter.close());
  await once(squatter, 'listening');
  world.spawnAgent();
  await world.problem('gateway_port_taken');
  await world.ok('repair');
  assert.notEqual(await world.endpoint('one'), endpoint);
  await world.page('one', world.site.url('work'));
});

test('a bad config or the everyday profile leaves the agent up, with no Chrome, until it is corrected', async (t) => {
  const world = await ownWorld(t);
  world.configure('colour = "red"');
  world.spawnAgent();
  await eventually(async () => (await world.json('status')).agent.pid);
  assert.match((await world.problem('bad_config')).message, /line 5.*colour/);
  const everyday = path.join(world.dir, process.platform === 'darwin' ? 'Library/Application Support/Google/Chrome' : '.config/google-chrome');
  world.configure('', { profile: everyday });
  await world.problem('default_profile');
  world.configure('', { path: 'no-such-chrome' });
  assert.match((await world.problem('chrome_not_found')).message, /no-such-chrome/);
  assert.deepEqual([fs.existsSync(everyday), fs.existsSync(world.profile)], [false, false]);
  world.configure();
  await world.ready();
});
