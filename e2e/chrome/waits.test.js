// What the agent takes a while to name, or to let go of. Where each has its own screen, these tests wait at the same time.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe } from 'node:test';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { ownWorld } from '../world/world.js';
import { assertRestored, fillStrip } from './restored.js';

const codes = ({ problems }) => problems.map(({ code }) => code);

let turn = Promise.resolve();

/** Sets a world up once the last one is, since Chromes that start together starve every other test. */
function worldInTurn(t, setUp) {
  const ready = turn.then(async () => {
    const world = await ownWorld(t);
    await setUp(world);
    return world;
  });
  turn = ready.catch(() => {});
  return ready;
}

const withTabs = (world) => world.start().then(fillStrip);

describe('in time', { concurrency: !linuxOnly.skip }, () => {
  test('a Chrome is left alone when it is slow once, and named and repaired when it stays frozen', async (t) => {
    const world = await worldInTurn(t, withTabs);
    await world.endTest();
    const pid = world.chromePid();
    process.kill(pid, 'SIGSTOP');
    const doctor = world.json('doctor');
    assert.equal((await world.json('gate0', '--timeout', '6s')).reason, 'chrome_frozen'); // That outlasts one probe.
    assert.doesNotMatch(world.log, /chrome_frozen/);
    assert.deepEqual(codes(await doctor), ['chrome_frozen']);
    await world.ok('repair');
    await world.meetChromeAfter(pid);
    await assertRestored(world);
  });

  test('an agent in a home named Zoë, with a locale that is not installed', async (t) => {
    const world = await worldInTurn(t, (world) => {
      world.home = path.join(world.dir, 'Zoë');
      fs.mkdirSync(world.home);
      Object.assign(world.env, { TABWARDEN_HOME: world.home, LANG: 'xx_XX.UTF-8' });
      world.configure('', { profile: 'prøfile' });
      return world.start();
    });
    const named = async () => (await Promise.all([world.json('status'), world.json('doctor')])).map(codes);
    const pids = ({ agent, chrome }) => [agent.pid, chrome.pid];
    assert.deepEqual(await named(), [[], []]);
    const before = pids(await world.ready());

    await t.test('is named and woken when it is suspended', async () => {
      world.agent.kill('SIGSTOP');
      assert.deepEqual((await named()).map(([first]) => first), ['agent_frozen', 'agent_frozen']);
      assert.deepEqual(pids(await world.ready()), before);
      await world.person.opens(world.site.url('mine'));
      assert.equal(await world.person.inside('mine', () => document.title), 'mine');
    });

    await t.test('says so when it is out of descriptors', linuxOnly, async () => {
      const allow = (count) => assert.equal(spawnSync('prlimit', [`--pid=${world.agent.pid}`, `--nofile=${count}:`]).status, 0);
      allow(3);
      await soon(async () => assert.deepEqual(await named(), [['out_of_descriptors'], ['out_of_descriptors']]));
      allow(1024);
      await soon(async () => assert.deepEqual(codes(await world.json('status')), []), 30_000);
      assert.deepEqual(pids(await world.ready()), before);
    });
  });

  test('an extension that does not answer is named, and repaired with no restart', async (t) => {
    const world = await worldInTurn(t, withTabs);
    await world.endTest();
    const [pid, folder] = [world.chromePid(), (await world.json('status')).extension.path];
    fs.writeFileSync(path.join(folder, 'worker.js'), '');
    await world.person.wire.call('Extensions.loadUnpacked', { path: folder });
    await world.problem('extension_not_answering');
    assert.equal((await world.json('status')).extension.state, 'not_answering');
    assert.equal((await world.cli('doctor')).code, 1);
    assert.notDeepEqual((await world.json('repair')).repaired, []);
    assert.deepEqual([await world.json('repair'), world.chromePid()], [{ ok: true, problems: [], repaired: [], advice: [] }, pid]);
    await assertRestored(world);
  });

  test('what a page may cost', async (t) => {
    // The flood keeps its turn, since it would starve a Chrome that is starting.
    const world = await worldInTurn(t, async (world) => {
      await world.start();
      await t.test('one that floods Chrome is named until it is closed', async () => {
        const flood = "<script>let n = 0; setInterval(() => (document.querySelector('title').text = n++), 4)</script>";
        const tab = await world.ok('open', world.site.url('loud', flood), '--session', 'one');
        await world.ok('show', tab); // Chrome slows the timers of a tab behind.
        assert.match((await world.problem('page_flooding', 40_000)).message, new RegExp(`^Tab ${tab}, of session "one" at 127`));
        await world.ok('close', tab);
        await soon(async () => assert.deepEqual(codes(await world.json('status')), []));
      });
    });

    await t.test('one in the background draws frames only while it is in use', async () => {
      await world.person.opens(world.site.url('mine'));
      const page = await (await world.wire('one')).newTab(world.site.url('work')); // This client emulates no focus.
      const draw = async () => {
        for (let i = 0; i < 120; i++) await new Promise(requestAnimationFrame); // Two minutes at a background tab's best.
        return document.visibilityState;
      };
      await eventually(async () => (await page.run(() => document.title)) === 'work');
      assert.equal(await page.run(draw), 'visible');
      assert.equal((await world.person.tab(await world.person.front())).title, 'mine');
      await eventually(async () => (await world.person.inside('work', () => document.visibilityState)) === 'hidden', 40_000);
    });
  });

  test('a disk is named before it fills, and when it is full', linuxOnly, async (t) => {
    const world = await worldInTurn(t, () => {});
    const mount = (options) => spawnSync('mount', ['-t', 'tmpfs', '-o', options, 'tmpfs', world.home]).status;
    if (mount('size=600m') !== 0) return t.skip('needs the right to mount a small disk');
    world.afterTest(() => spawnSync('umount', ['-l', world.home]));
    world.configure();
    assert.deepEqual(codes(await world.startAgent()), []);
    mount('remount,size=16m');
    await world.problem('disk_low');
    const filler = path.join(world.home, 'filler');
    assert.throws(() => fs.writeFileSync(filler, Buffer.alloc(16 << 20)), { code: 'ENOSPC' });
    assert.match((await world.problem('disk_full')).message, new RegExp(world.home));
    assert.ok(codes(await world.json('doctor')).includes('disk_full'));
    fs.rmSync(filler);
    mount('remount,size=600m');
    await world.ok('doctor');
  });
});
