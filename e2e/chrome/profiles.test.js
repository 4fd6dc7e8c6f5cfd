// Named profiles, in one world: each test leaves "work" as the next expects it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually } from '../world/wait.js';
import { sharedWorld } from '../world/world.js';

const world = sharedWorld(async (world) => {
  await world.ok('profile', 'add', 'work');
  world.configure('[sites]\ndeny = ["localhost"]\n[session."job*"]\nprofile = "work"');
  await world.start();
});
const folder = () => path.join(world.home, 'profiles/work');
const atWork = () => world.json('status', '--profile', 'work');
const workIs = (state) => eventually(async () => (await atWork()).chrome.state === state);
const signIn = (page, who) => page.evaluate((who) => (document.cookie = `who=${who}; max-age=9999`), who);
const cookieOf = async (session) => (await world.page(session, world.site.url('look'))).evaluate('document.cookie');

test('a profile starts for its first client, and has logins of its own', async () => {
  await signIn(await world.page('home', world.site.url('in')), 'personal');
  assert.equal((await atWork()).chrome.state, 'closed');
  assert.equal(world.chromePid(folder()), undefined);
  const page = await world.page('job', world.site.url('in'));
  assert.equal(await page.evaluate('document.cookie'), '');
  await signIn(page, 'work');
  assert.deepEqual([await cookieOf('job-2'), await cookieOf('home')], ['who=work', 'who=personal']);

  const { sessions } = await world.json('status');
  assert.deepEqual(Object.fromEntries(sessions.map(({ name, profile }) => [name, profile])), { home: 'default', job: 'work', 'job-2': 'work' });
  await assert.rejects(page.goto(world.site.elsewhere('denied')), /localhost/);
  await assert.rejects(page.goto(`http://127.0.0.1:${world.port}/json`), /debugging port is closed/);
  assert.ok(!world.site.requests.some(({ name }) => name === 'denied'));
});

test('commands, chats and Gate 0 reach the session’s own Chrome, and it lives in one at a time', async () => {
  const id = Number(await world.ok('open', world.site.url('report'), '--wait', '--session', 'shop', '--profile', 'work'));
  assert.equal((await world.json('tabs')).find((tab) => tab.id === id).profile, 'work');
  const verdict = await world.json('gate0', '--session', 'shop', '--background');
  assert.deepEqual([verdict.pass, verdict.profile, verdict.tab.id], [true, 'work', id]);
  const held = await world.ok('gate0', '--profile', 'work', '--open', world.site.url('held'), '--', 'sh', '-c', 'echo $TABWARDEN_ENDPOINT');
  assert.match(held, /session\/work\?.*profile=work/);

  await assert.rejects(world.playwright('shop'), /has tabs or clients in profile "work"/);
  assert.match((await world.cli('open', 'about:blank', '--session', 'shop')).err, /has tabs or clients in profile "work"/);
  await world.ok('close', id);
  assert.equal(await cookieOf('shop'), 'who=personal');

  const chat = await world.chat(['--profile', 'work']);
  await chat('browser_navigate', { url: world.site.url('chat') });
  assert.match(await chat('browser_evaluate', { function: '() => document.cookie' }), /who=work/);
});

test('a crash of one Chrome leaves the other’s clients at work, and its own tabs come back', async () => {
  await world.ok('chrome', 'restart', '--profile', 'work'); // It saves the strip as it quits.
  const owned = async () => (await world.json('tabs', '--session', 'job-2')).map(({ url }) => url);
  await eventually(async () => (await owned()).includes(world.site.url('look')));
  const pid = world.chromePid(folder());
  await world.stopAgent();
  process.kill(pid, 'SIGKILL');
  await world.startAgent();
  await eventually(async () => (await atWork()).ready);

  const mine = await world.page('home', world.site.url('mine'));
  process.kill(world.chromePid(folder()), 'SIGKILL');
  await eventually(async () => {
    const { ready, unplanned_restarts: restarts } = await atWork();
    return ready && restarts.chrome === 1;
  });
  assert.equal(await mine.title(), 'mine');
  assert.equal((await world.json('status')).unplanned_restarts.chrome, 0);
  await eventually(async () => (await owned()).includes(world.site.url('look')));
});

test('with no session’s tab it stays closed once quit, starts behind the person’s typing, and is removed with nothing deleted', linuxOnly, async (t) => {
  await world.ok('profile', 'open', 'work'); // With no tab of the person's, Chrome would quit with the sessions' last.
  for (const { name } of (await atWork()).sessions) await world.ok('close', '--session', name);
  process.kill(world.chromePid(folder()), 'SIGINT');
  await workIs('closed');
  assert.deepEqual(await world.json('tabs', '--session', 'job'), []);
  const typing = await world.person.typesElsewhereDuring(() => world.ok('open', world.site.url('woken'), '--wait', '--session', 'job'));
  t.diagnostic(JSON.stringify(typing));
  assert.ok(typing.inFront && typing.lost <= 2, JSON.stringify(typing));

  await world.ok('backup', '--profile', 'work');
  assert.ok((await world.json('restore', '--profile', 'work')).snapshots[0].path.includes('/profiles/work.agent/'));
  await world.ok('profile', 'open', 'work');
  await eventually(async () => Number(await world.desktop.xdotool('getactivewindow', 'getwindowpid')) === world.chromePid(folder()));
  const [, aside] = (await world.ok('profile', 'remove', 'work')).match(/work to (.*)/);
  assert.ok(fs.existsSync(path.join(aside, 'Default/Cookies')));
  assert.equal(world.chromePid(aside), undefined);
  assert.deepEqual((await world.json('profile', 'list')).map(({ name }) => name), ['default']);
  assert.match((await world.problem('bad_config')).message, /there is no profile "work"/);
  assert.match((await world.cli('open', 'about:blank', '--session', 'job')).err, /there is no profile "work", only default/);
});
