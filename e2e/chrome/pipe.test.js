// Chrome is driven over a pipe that outlives the agent, and has no port unless the person asks for one.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { linuxOnly } from '../world/desktop.js';
import { ourWorker } from '../world/extension.js';
import { test } from '../world/test.js';
import { eventually, times } from '../world/wait.js';
import { chromePath, ownWorld } from '../world/world.js';

const requested = (world, page) => eventually(() => world.site.requests.some(({ name }) => name === page));

/** Leaves half a call in one pipe, and the other full of a reply that nobody reads. */
async function killInMidMessage(world, tab) {
  const [huge, whole] = ['x'.repeat(8e6), times(3, () => tab.run(() => 'y'.repeat(8e6)))];
  Promise.allSettled([...whole, ...times(3, () => tab.run((text) => text, huge))]);
  await whole[0];
  await world.stopAgent();
  fs.appendFileSync(path.join(world.home, 'pipe/in'), '{"id":1,"method":"Browser.cl');
}

test('Chrome, its tabs and its rules outlive an agent that is killed in mid-message, and the person can browse and quit meanwhile', async (t) => {
  const world = await ownWorld(t);
  world.configure('[sites]\ndeny = ["localhost"]', { debug_port: 0 });
  await world.startAgent();
  const pid = world.chromePid();
  const poll = `<script>setInterval(() => fetch('${world.site.elsewhere('closed')}').catch(() => fetch('/blocked')), 50)</script>`;
  const tab = await (await world.wire('one')).newTab(world.site.url('work', poll));
  await requested(world, 'blocked');
  assert.equal(await tab.run(() => ((window.kept = 'kept'), navigator.webdriver)), false);

  await killInMidMessage(world, tab);

  world.site.requests.length = 0;
  world.spawnChrome(world.profile, world.site.url('mine', '<script>fetch("/ran")</script>'));
  await Promise.all([requested(world, 'ran'), requested(world, 'blocked')]);
  assert.equal((await world.json('doctor')).problems.map(({ code }) => code).join(), 'agent_down');
  await world.startAgent();
  const pages = (await world.playwright('one')).pages();
  assert.deepEqual([world.chromePid(), await Promise.all(pages.map((page) => page.evaluate('kept')))], [pid, ['kept']]);
  assert.deepEqual(world.site.requests.filter(({ name }) => name === 'closed'), []);

  await killInMidMessage(world, await (await world.wire('one')).newTab());
  process.kill(pid, 'SIGINT');
  await eventually(() => !/^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout));
  assert.equal(world.chromePid(), undefined); // A crash would have left the lock.
});

test("with debug_port, doctor says what that opens, and no session's page reaches it", async (t) => {
  const world = await (await ownWorld(t)).start();
  assert.match((await world.json('doctor')).advice.join(), /debug_port opens port \d+ with no password/);
  const mine = await world.person.tab(await world.person.opens(world.site.url('mine')));
  const close = (host) => `http://${host}:${world.port}/json/close/${mine.targetId}`;
  const shared = await world.page('one', world.site.url('work'));
  for (const page of [shared, await shared.context().browser().newPage()]) {
    await assert.rejects(page.goto(close('127.0.0.1')), /tabwarden: .*debugging port is closed/);
    await page.goto(world.site.url('work'));
    const reaches = (url) => page.evaluate((url) => fetch(url, { mode: 'no-cors' }).then(() => true, () => false), url);
    for (const host of ['127.0.0.1', 'localhost', '2130706433', '0.0.0.0', '[::ffff:127.0.0.1]', 'a.localhost']) assert.equal(await reaches(close(host)), false, host);
    assert.equal(await reaches(world.site.url('open')), true);
  }
  assert.ok(await world.person.tab('mine'));

  // A longer message would end the pipe, and chrome/cdp tests that it is refused.
  const client = await world.wire('two');
  assert.ok(await client.call('Browser.getVersion', { padding: 'x'.repeat((100 << 20) - (70 << 10)) }));
});

test('the person sees our icon and no warning bar, and quitting still asks about unsaved work', linuxOnly, async (t) => {
  const world = await (await ownWorld(t)).start();
  const { person, desktop } = world;
  assert.equal((await ourWorker(world, () => chrome.action.getUserSettings())).isOnToolbar, true);
  const [first] = await person.tabs();
  const draft = await person.opens(world.site.url('draft', '<textarea autofocus></textarea><script>onbeforeunload = (e) => e.preventDefault()</script>'));
  const height = (await person.tab(draft)).height;
  await person.updates(first.id, { url: world.site.url('first'), active: true });
  await eventually(async () => (await person.tab('first'))?.height === height); // A bar would take room from the first tab alone.

  await person.updates(draft, { active: true });
  await eventually(async () => (await desktop.xdotool('type', 'k'), person.inside('draft', () => document.querySelector('textarea').value)));
  const page = await person.wire.enter((await person.tab(draft)).targetId);
  await page.call('Page.enable');
  process.kill(world.chromePid(), 'SIGINT');
  const { params } = await eventually(() => person.wire.heard.find(({ method }) => method === 'Page.javascriptDialogOpening'));
  assert.equal(params.type, 'beforeunload');
});

test('a Chrome that we start and that never gets the pipe is named, and not restarted again and again', async (t) => {
  const world = await ownWorld(t);
  const wrapper = path.join(world.dir, 'chrome');
  fs.writeFileSync(wrapper, `#!/bin/sh\nfor a; do shift; [ "$a" = --remote-debugging-pipe ] || set -- "$@" "$a"; done\nexec '${chromePath()}' "$@"\n`, { mode: 0o700 });
  world.configure('', { path: wrapper });
  world.spawnAgent();
  assert.match((await world.problem('chrome_no_port')).message, new RegExp(`process ${world.chromePid()}`));
  assert.equal(world.log.match(/starting Chrome/g).length, 1);
});
