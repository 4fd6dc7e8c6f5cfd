// Each cause gets its own name, and goes when the cause does.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { chromePath, ownWorld } from '../world/world.js';

const codes = ({ problems }) => problems.map(({ code }) => code);

function writeSettings(world, name, settings) {
  const file = path.join(world.profile, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(settings));
}

test('doctor changes nothing in a new home', async (t) => {
  const world = await ownWorld(t);
  assert.deepEqual(codes(await world.json('doctor')), ['agent_down']);
  assert.deepEqual(fs.readdirSync(world.dir, { recursive: true }).filter((name) => /^(home|the profile)/.test(name)).sort(), ['home', 'home/config.toml']);
});

// A policy sets these same preferences, but would reach every Chrome on the machine.
for (const [policy, file, settings] of [
  ['RemoteDebuggingAllowed', 'Local State', (allowed) => ({ devtools: { remote_debugging: { allowed } } })],
  ['DeveloperToolsAvailability', 'Default/Preferences', (allowed) => ({ devtools: { availability: allowed ? 1 : 2 } })],
])
  test(`a Chrome that ${policy} keeps shut is not called frozen`, async (t) => {
    const world = await ownWorld(t);
    writeSettings(world, file, settings(false));
    world.spawnAgent();
    await world.problem('debugging_forbidden');
    await world.ok('chrome', 'keep', 'off');
    process.kill(world.chromePid(), 'SIGINT');
    await eventually(async () => (await world.json('status')).chrome.state === 'stopped');
    writeSettings(world, file, settings(true));
    await world.ok('chrome', 'keep', 'on');
    assert.deepEqual(codes(await world.ready()), []);
  });

test('with no display Chrome runs headless, and an update on disk is shown, and restarts Chrome only if asked to and with nobody at work', linuxOnly, async (t) => {
  const world = await ownWorld(t);
  delete world.env.DISPLAY; // With no desktop there is no person to wait for.
  const [wrapper, updated] = [path.join(world.dir, 'wrapper'), path.join(world.dir, 'updated')];
  fs.writeFileSync(wrapper, `#!/bin/sh\n[ "$1" = --version ] && cat "${updated}" 2>/dev/null && exit\nexec "${chromePath()}" "$@"\n`, { mode: 0o755 });
  world.configure('', { path: wrapper });
  const { pid } = (await world.startAgent([])).chrome;
  assert.match(world.log, /Chrome runs headless[^]*without a menu/);
  const advised = async () => (await world.json('doctor')).advice.some((line) => line.includes('999.0.1.2 is installed'));
  assert.equal(await advised(), false);
  fs.writeFileSync(updated, 'Chromium 999.0.1.2');
  assert.equal(await advised(), true);
  const { chrome, problems } = await world.json('status');
  assert.deepEqual([chrome.update, chrome.memory_bytes > 20e6, problems], ['999.0.1.2', true, []]);
  assert.match(await world.ok('status'), /\d+ MB\nUpdate +999\.0\.1\.2 is installed/);

  const page = await world.page('one', world.site.url('work'));
  await page.click('button');
  assert.equal((await world.json('status')).tabs.owned, 1);
  world.configure('[agent]\nrestart_when_updated = true', { path: wrapper });
  assert.deepEqual([await advised(), await advised(), world.chromePid()], [true, true, pid]);
  await page.context().browser().close();
  await eventually(async () => (await advised(), (await world.ready()).chrome.pid !== pid), 60_000);
});

test('the everyday Chrome opens apart from the shared one', linuxOnly, async (t) => {
  const world = await ownWorld(t);
  const opened = path.join(world.dir, 'opened');
  fs.writeFileSync(path.join(world.dir, 'google-chrome'), `#!/bin/sh\necho "with [$*]" > "${opened}"\n`, { mode: 0o755 });
  world.env.PATH = `${world.dir}:${world.env.PATH}`;
  await world.ok('chrome', 'everyday');
  await soon(() => assert.match(fs.readFileSync(opened, 'utf8'), /^with \[(--no-sandbox)?\]/));
});
