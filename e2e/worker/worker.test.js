// Gate 0 as a fleet of workers leans on it: it proves the page, takes turns, and holds.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { areaWorld } from '../world/area.js';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually, soon, times } from '../world/wait.js';
import { startWorker } from '../world/worker.js';
import { BINARY, unusedPort } from '../world/world.js';

const world = areaWorld();
const PATIENT = ['--timeout', '60s'];
const gate0 = (...flags) => world.json('gate0', '--session', 'one', ...flags);
const open = async (url, ...flags) => Number(await world.ok('open', url, '--session', 'one', ...flags));
const hold = (name, ...flags) => startWorker(world, ['--session', 'one', '--open', world.site.url(name), ...PATIENT, ...flags]);
const tabCount = async () => (await world.person.tabs()).length;

/** A site that answers each request only when the test does. */
async function slowSite() {
  const waiting = new Map();
  const server = createServer((request, response) => waiting.set(request.url, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.afterTest(() => server.close().closeAllConnections());
  const request = async (name) => (await eventually(() => waiting.get(`/${name}`))).setHeader('Content-Type', 'text/html');
  return { url: (name) => `http://127.0.0.1:${server.address().port}/${name}`, request };
}

test('only a committed, live page passes, and a slow one is waited for', async () => {
  const { person, site } = world;
  const slow = await slowSite();
  const mine = await person.front();
  const id = await open(slow.url('slow'));
  assert.equal((await gate0('--tab', id, '--timeout', '3s')).reason, 'page_not_ready');
  assert.equal(await person.front(), mine);
  const waiting = gate0('--url', slow.url('slow'), ...PATIENT);
  (await slow.request('slow')).end('<img src=never-ends>');
  assert.equal((await waiting).reason, 'ok');
  await person.inside(id, () => globalThis.stop());
  assert.equal((await gate0()).reason, 'ok', 'a page whose loading was stopped is still live');

  const redirected = gate0('--open', slow.url('compose'), ...PATIENT);
  (await slow.request('compose')).writeHead(302, { Location: site.url('sorry') }).end();
  assert.match((await redirected).message, /the tab went to ".*\/sorry"/);
  assert.equal(await person.tab('sorry'), undefined);

  const nowhere = `http://127.0.0.1:${await unusedPort()}/nowhere`;
  assert.match((await gate0('--tab', await open(nowhere), ...PATIENT)).message, /failed to load/);
  const before = await tabCount();
  const { code, out, err } = await world.cli('open', nowhere, '--wait');
  assert.deepEqual([code, out, /failed to load/.test(err), await tabCount()], [1, '', true, before]);

  const doomed = await open(site.elsewhere('doomed'), '--wait');
  assert.equal((await gate0('--tab', doomed, ...PATIENT)).reason, 'ok');
  (await person.wire.enter((await person.tab(doomed)).targetId)).call('Page.crash').catch(() => {});
  for (const flags of [[], ['--background', '--tab', doomed]]) await soon(async () => assert.match((await gate0(...flags)).message, /has crashed/));
});

test('an address is read as Chrome reads it', async () => {
  const id = await world.person.opens('about:blank');
  await world.person.groups(id, 'Claude · one');
  const punctuation = ` !"$&'()*+,-.:;<=>@[]^_\`{|}~%41é`;
  for (const name of ['café', "page?q=it's two words", 'a/../b\\c', `x${punctuation}?${punctuation}#${punctuation}`]) {
    await world.person.updates(id, { url: world.site.url(name) });
    await soon(async () => assert.equal((await gate0('--url', world.site.url(name), '--no-recover')).reason, 'ok', name));
  }
  assert.equal((await gate0('--url', world.site.url('cafe'))).reason, 'no_owned_match');
  const slow = await slowSite();
  const opening = gate0('--open', slow.url('sale-50%'), ...PATIENT);
  (await slow.request('sale-50%')).end('half off');
  assert.equal((await opening).reason, 'ok');
});

test('a paused session neither passes, nor takes the front, nor opens a tab', async () => {
  const [mine, id] = [await world.person.front(), await open(world.site.url('work'), '--wait')];
  await world.ok('pause', '--session', 'one');
  world.afterTest(() => world.ok('resume'));
  const reasons = [await gate0('--tab', id), await gate0('--background'), await gate0('--open', world.site.url('more')), await world.json('gate0', '--tab', id)].map(({ reason }) => reason);
  assert.deepEqual(reasons, times(4, () => 'paused'));
  assert.match((await world.cli('open', world.site.url('more'), '--session', 'one')).err, /is paused/);
  assert.deepEqual([await world.person.front(), await tabCount()], [mine, 2]);
  await world.ok('resume');
  assert.equal((await gate0('--tab', id, ...PATIENT)).reason, 'ok');
});

test('workers that gate at once all pass, in one window or two', async () => {
  const names = times(4, (i) => `crew-${i}`);
  for (const name of names) {
    if (name === names[2]) await world.person.opensWindow('about:blank');
    await world.ok('open', world.site.url(name), '--session', name, '--wait');
  }
  const verdicts = [];
  for (let round = 0; round < 2; round++) verdicts.push(...(await Promise.all(names.map((name) => world.json('gate0', '--session', name, '--url', world.site.url(name), ...PATIENT)))));
  assert.deepEqual(verdicts.filter(({ pass }) => !pass), []);
  assert.equal((await world.json('verdicts', '--session', names[0])).length, 2);
});

test('a held command gets its tab, may move it and gate again, and leaves nothing behind', async () => {
  const { person, site } = world;
  const [mine, other] = [await person.front(), await open(site.url('other'), '--wait')];
  const worker = await hold('compose', '--phase', 'whole');
  assert.deepEqual([await person.front(), worker.env.TABWARDEN_ENDPOINT], [worker.tab, await world.endpoint('one')]);

  const page = await (await world.wire('one')).enter(worker.env.TABWARDEN_TARGET);
  await page.call('Page.navigate', { url: site.elsewhere('next') });
  await eventually(() => page.run(() => document.title === 'next'));
  assert.match(await worker.runs(BINARY, 'gate0', '--tab', other, ...PATIENT), /^pass: activated/);
  assert.match(await worker.runs(BINARY, 'gate0', '--url', site.elsewhere('next'), ...PATIENT), /^pass: activated/);
  assert.match(await worker.runs(BINARY, 'gate0', '--session', 'one', '--open', site.url('inner'), ...PATIENT, '--', 'echo', 'inner'), /^inner/);
  assert.equal(await person.front(), worker.tab);
  await page.run((url) => void globalThis.open(url), site.url('popup'));
  await person.seesIn('Claude · one', 'popup');
  await person.closes((await person.tab('popup')).id);

  const { code, verdict } = await worker.exits(7);
  assert.deepEqual([code, verdict.reason, verdict.command.exit_code, verdict.command.stopped], [7, 'ok', 7, false]);
  assert.deepEqual((await world.json('verdicts', '--phase', 'whole'))[0].command, verdict.command);
  assert.deepEqual([await person.front(), await person.tab(worker.tab), worker.alive()], [mine, undefined, false]);
});

test('a hold outlasts its own popups, as they come, go and outlive each other', async () => {
  const { person, site } = world;
  const worker = await hold('compose');
  const [page] = (await world.playwright('one')).pages();
  const popupOf = async (opener, name) => (await Promise.all([opener.waitForEvent('popup'), opener.evaluate((url) => void globalThis.open(url), site.url(name))]))[0];
  for (let round = 0; round < 2; round++) {
    const first = await popupOf(page, 'first');
    await person.seesIn('Claude · one', 'first');
    const second = await popupOf(first, 'second');
    await first.close();
    assert.match(await worker.runs(BINARY, 'gate0', '--url', site.url('second'), '--background', ...PATIENT), /^pass/);
    await second.close();
  }
  const { code, verdict } = await worker.exits(0);
  assert.equal(code, 0, verdict.message);
});

test('no other gate takes the front from a hold, and a worker that is killed frees all that it had', async () => {
  const { person, site } = world;
  const [mine, other] = [await person.front(), await open(site.url('other'), '--wait')];
  const first = await hold('first', '--phase', 'killed');
  assert.equal((await gate0('--tab', other, '--max-wait', '200ms', ...PATIENT)).reason, 'no_turn');
  assert.equal((await gate0('--tab', other, '--background')).reason, 'ok');
  const waiting = hold('second', '--max-wait', '60s');
  await eventually(() => person.tab('second'));
  assert.equal(await person.front(), first.tab);

  first.gate.kill('SIGKILL');
  const second = await waiting;
  await eventually(async () => !first.alive() && !(await person.tab(first.tab)));
  assert.equal((await second.exits(0)).verdict.reason, 'ok');
  assert.equal(await person.front(), mine);
  assert.match((await world.json('verdicts', '--phase', 'killed'))[0].message, /killed as its command ran/);
});

test('whatever breaks a hold stops its command, and what the person has done stays done', async () => {
  const { person, site } = world;
  const [mine, sibling] = [await person.opens(site.url('mine')), await open(site.url('sibling'), '--wait')];
  const breaks = async (reason, harm, ...flags) => {
    const worker = await hold('work', ...flags);
    await harm(worker.tab);
    const { code, verdict } = await worker.ended;
    assert.deepEqual([code, verdict.reason, verdict.command.stopped], [1, reason, true], verdict.message);
    assert.equal((await world.json('verdicts', '--limit', 1))[0].reason, reason);
    await eventually(() => !worker.alive());
    return { front: await person.front(), tab: (await person.tab(worker.tab))?.id };
  };
  assert.deepEqual(await breaks('front_taken', () => person.updates(sibling, { active: true })), { front: sibling, tab: undefined });
  assert.deepEqual(await breaks('front_taken', () => person.updates(mine, { active: true })), { front: mine, tab: undefined });
  assert.deepEqual(await breaks('hold_too_long', () => {}, '--max-hold', '3s'), { front: mine, tab: undefined });
  assert.deepEqual(await breaks('paused', () => world.ok('pause'), '--background'), { front: mine, tab: undefined });
  await world.ok('resume');
  const taken = await breaks('tab_taken', (tab) => person.ungroups(tab));
  assert.equal(taken.front, taken.tab);
  let moved;
  assert.deepEqual(await breaks('front_taken', async () => (moved = await person.opensWindow(site.url('new')))), { front: moved.tabId, tab: undefined });
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    await breaks('agent_unreachable', () => world.stopAgent(signal));
    await world.startAgent();
  }
});

for (const [kind, flag] of [['an incognito window', '--incognito'], ["another profile's window", '--profile-directory=Other']])
  test(`${kind} in front fails a gate and breaks a hold, and one behind does not`, linuxOnly, async () => {
    const { person, site, desktop } = world;
    const id = await open(site.url('work'), '--wait');
    const worker = await startWorker(world, ['--tab', id, ...PATIENT]);
    world.spawnChrome(world.profile, flag, site.url('secret'));
    assert.equal((await worker.ended).verdict.reason, 'foreign_window');
    await eventually(async () => (await desktop.xdotool('getactivewindow', 'getwindowname')).startsWith('secret'));
    await person.updates(id, { active: true });
    assert.deepEqual([(await gate0()).reason, (await gate0('--background')).reason], ['foreign_window', 'ok']);
    assert.deepEqual([(await gate0('--tab', id, ...PATIENT)).recovered, (await gate0()).reason], [true, 'ok']);
    await person.wire.call('Target.closeTarget', { targetId: (await person.wire.targets()).find(({ url }) => url.endsWith('secret')).targetId });
  });

test('a hold breaks when the profile or Chrome goes', async () => {
  const lock = path.join(world.profile, 'SingletonLock');
  const [pid, holder] = [world.chromePid(), fs.readlinkSync(lock)];
  const behind = await hold('behind', '--background');
  fs.unlinkSync(lock);
  assert.equal((await behind.ended).verdict.reason, 'wrong_chrome');
  fs.symlinkSync(holder, lock);
  await world.ready();

  const inFront = await hold('in-front');
  process.kill(pid, 'SIGKILL');
  const { code, verdict } = await inFront.ended;
  assert.deepEqual([code, verdict.command.stopped], [1, true]);
  await world.meetChromeAfter(pid);
});

// It comes last, since the person's keys hold up gates for 30 s.
test("a gate leaves the keyboard where the person is writing, and heeds neither screenshots nor keys in a session's tab", linuxOnly, async () => {
  const { person, site, desktop } = world;
  const [id, other] = [await open(site.url('work'), '--wait'), await open(site.url('other'), '--wait')];
  const typed = (page) => person.inside(page, () => document.querySelector('textarea').value);
  await world.ok('show', other);
  await eventually(async () => (await desktop.xdotool('type', 'k'), typed('other')));
  const letter = await person.opens(site.url('letter'));
  let picturing = true;
  const pictures = (async () => {
    while (picturing) await world.ok('screenshot', id, '--output', path.join(world.dir, 'tab.png'));
  })();
  const { reason } = await gate0('--tab', id, '--timeout', '10s');
  picturing = false;
  await pictures;
  assert.equal(reason, 'ok');

  await person.updates(letter, { active: true });
  await eventually(async () => (await desktop.xdotool('type', '--delay', '200', 'dear'), typed('letter')));
  const thinking = await gate0('--tab', id, '--max-wait', '3s');
  assert.deepEqual([thinking.reason, thinking.waited_ms >= 3000, await person.front()], ['person_typing', true, letter]);
  assert.match(thinking.message, /--background/);
  assert.equal((await world.cli('gate0', '--background', '--open', site.url('quiet'), ...PATIENT, '--', 'true')).code, 0);

  const app = await desktop.openApp();
  await desktop.xdotool('type', 'k');
  assert.deepEqual([(await gate0('--tab', id, '--timeout', '3s')).reason, await desktop.activeWindow()], ['person_typing', app.window]);
  const inTerminal = world.spawn('script', ['-qec', `'${BINARY}' gate0 --tab ${id} --timeout 10s`, '/dev/null']);
  assert.deepEqual([await inTerminal.ended, await person.front()], [0, id]);
  await app.close();
});
