// An agent or a Chrome under strain is named as such, and gets going again.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { soon } from '../world/wait.js';
import { lastingWorld } from '../world/world.js';

const codes = ({ problems }) => problems.map(({ code }) => code);
const world = lastingWorld((world) => {
  world.home = path.join(world.dir, 'Zoë');
  fs.mkdirSync(world.home);
  Object.assign(world.env, { TABWARDEN_HOME: world.home, LANG: 'xx_XX.UTF-8' });
  world.configure('', { profile: 'prøfile' });
  return world.start();
});

test('a home named Zoë works with a locale that is not installed', async () => {
  assert.deepEqual(codes(await world.json('status')), []);
  await world.ok('doctor');
});

test('a page that floods Chrome is named until it is closed', async () => {
  const flood = "<script>let n = 0; setInterval(() => (document.querySelector('title').text = n++), 4)</script>";
  const tab = await world.ok('open', world.site.url('loud', flood), '--session', 'one');
  await world.ok('show', tab); // Chrome slows the timers of a tab behind.
  assert.match((await world.problem('page_flooding', 40_000)).message, new RegExp(`^Tab ${tab}, of session "one" at 127`));
  await world.ok('close', tab);
  await soon(async () => assert.deepEqual(codes(await world.json('status')), []));
});

test('a suspended agent is reported as frozen, and is woken', async () => {
  const before = await world.ready();
  world.agent.kill('SIGSTOP');
  const [status, doctor] = await Promise.all([world.json('status'), world.json('doctor')]);
  assert.deepEqual([status.problems[0].code, doctor.problems[0].code], ['agent_frozen', 'agent_frozen']);

  const after = await world.ready();
  assert.deepEqual([after.agent.pid, after.chrome.pid], [before.agent.pid, before.chrome.pid]);
  await world.person.opens(world.site.url('mine'));
  assert.equal(await world.person.inside('mine', () => document.title), 'mine');
});

test('an agent that is out of descriptors says so, and keeps its Chrome', linuxOnly, async () => {
  const { pid } = (await world.ready()).chrome;
  const allow = (count) => assert.equal(spawnSync('prlimit', [`--pid=${world.agent.pid}`, `--nofile=${count}:`]).status, 0);
  allow(3);
  await soon(async () => assert.deepEqual((await Promise.all([world.json('status'), world.json('doctor')])).map(codes), [['out_of_descriptors'], ['out_of_descriptors']]));
  allow(1024);
  await soon(async () => assert.deepEqual(codes(await world.json('status')), []), 30_000);
  assert.equal((await world.ready()).chrome.pid, pid);
});
