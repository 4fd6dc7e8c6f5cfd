// Site rules hold in the moments when the agent cannot see to them: as Chrome starts, and while the agent is away.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, beforeEach } from 'node:test';
import { Sites } from '../world/sites.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { Wire } from '../world/wire.js';
import { EXTENSION_ID, lastingWorld } from '../world/world.js';

const sites = await new Sites().start();
after(() => sites.stop());
beforeEach(() => sites.forget());
const url = sites.url.bind(sites);
const reaches = (site, ...names) => soon(() => assert.deepEqual(names.filter((name) => !sites.got(site).includes(name)), []));
const register = () => navigator.serviceWorker.register('/worker.js').then(() => navigator.serviceWorker.ready).then(() => {});

/** A page's own requests, none of which Chrome's cache can answer. */
const asks = (site, name) => `<script>fetch('${url(site, name)}?' + Math.random(), { mode: 'no-cors' }); new WebSocket('${url(site, `${name}-socket`).replace('http', 'ws')}')</script>`;
const sessionAsks = (name) => ({ html: asks('bank', `session-${name}`) + asks('open', name) });
const trespasses = () => sites.got('bank').filter((name) => name.startsWith('session'));

const PIPE = 'Session_99999999999999999';
const DENY = '[sites]\ndeny = ["bank.localhost"]';

const world = lastingWorld();

/** Gives a test its rules and a clear strip. Its subtests share their tabs. */
async function begin(rules = DENY) {
  world.configure(rules);
  await world.ok('chrome', 'keep', 'on');
  await world.cli('doctor'); // It has the agent read the settings.
  await world.clearStrip();
}

async function restart(how = () => world.ok('chrome', 'restart')) {
  const pid = world.chromePid();
  await Promise.allSettled([how(pid)]);
  await world.meetChromeAfter(pid);
}

async function quit() {
  await world.ok('chrome', 'keep', 'off');
  await world.person.wire.call('Browser.close').catch(() => {});
  await eventually(async () => (await world.json('status')).chrome.state === 'stopped');
}

/** Opens a session's tab as the front one of a window, which Chrome loads as soon as it has restored it. */
async function openInFront(address, session = 'one') {
  const { windowId } = await world.person.opensWindow('about:blank');
  const id = Number(await world.ok('open', address, '--session', session, '--wait'));
  assert.equal((await world.person.updates(id, { active: true })).windowId, windowId);
}

const sessionFiles = () => {
  const inner = path.join(world.profile, 'Default');
  const folders = fs.readdirSync(inner).filter((name) => name.startsWith('Sessions'));
  return folders.map((name) => fs.readdirSync(path.join(inner, name), { withFileTypes: true }).filter(({ name }) => !name.startsWith('Tabs_')));
};
const pipes = () => sessionFiles().flat().filter((file) => file.isFIFO());
const workerOf = async (wire) => (await wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID));
const version = () => eventually(async () => (await fetch(`http://127.0.0.1:${world.port}/json/version`)).json());

/** Leaves things as an agent does that is killed just as it has started Chrome, and returns the pipe's path. */
async function startAtPipe() {
  await quit();
  await world.stopAgent('SIGTERM');
  const pipe = path.join(world.profile, 'Default', 'Sessions', PIPE);
  fs.rmSync(pipe, { force: true });
  await world.spawn('mkfifo', [pipe]).ended;
  sites.forget();
  world.spawnPipedChrome('--restore-last-session', '--profile-directory=Default', `--remote-debugging-port=${world.port}`);
  await version();
  return pipe;
}

test('a restored tab asks nothing of a site that was closed meanwhile, or that it is sent on to, and Chrome keeps its own last session file', async () => {
  await begin('');
  await openInFront(url('bank', 'session-page', { fresh: 1, ...sessionAsks('closed') }));
  await openInFront(url('shop', 'moved', { fresh: 1 }), 'two');
  await openInFront(url('shop', 'work', sessionAsks('work')), 'three');
  await quit();
  const names = () => sessionFiles().map((files) => files.map(({ name }) => name).sort());
  const last = names().map((inFolder) => inFolder.findLast((name) => name !== PIPE));
  world.configure(`${DENY}\n[session.two]\nonly = ["shop.localhost"]`);
  await eventually(async () => (await world.json('sites')).rules.length === 2);
  sites.move('moved', url('news', 'elsewhere'));
  sites.forget();
  await world.ok('chrome', 'keep', 'on');
  await world.ready();
  await world.meetChrome();
  await reaches('open', 'work');
  await reaches('shop', 'moved');
  await soon(async () => assert.equal((await world.person.tabs()).filter(({ url, group }) => group && url.startsWith('http://127.0.0.1')).length, 2));
  assert.deepEqual([sites.got('bank'), sites.got('news')], [[], []]);
  await soon(() => assert.ok(!names().flat().includes(PIPE)));
  assert.deepEqual(names().map(([oldest]) => oldest), last);
});

test('a page that Chrome restores reaches no closed site, and the person still does', async (t) => {
  await begin();
  await openInFront(url('shop', 'work', sessionAsks('work')));
  await world.person.opensWindow(url('bank', 'account', { html: asks('bank', 'account-part') }));
  await world.person.opensWindow(url('news', 'mine', { html: asks('bank', 'mine') }));

  for (const [name, how] of Object.entries({
    "Chrome's own relaunch": () => world.person.wire.call('Target.createTarget', { url: 'chrome://restart' }),
    'a crash': (pid) => process.kill(pid, 'SIGKILL'),
  }))
    await t.test(name, async () => {
      sites.forget();
      await restart(how);
      await reaches('open', 'work', 'work-socket');
      await reaches('bank', 'account-part', 'mine', 'mine-socket');
      assert.deepEqual(trespasses(), []);
      assert.equal(await world.person.groupOf('work'), 'Claude · one');
      const arrival = () => performance.getEntriesByType('navigation')[0].type;
      assert.notEqual(await world.person.inside('account', arrival), 'reload');
      assert.deepEqual(pipes(), []);
    });

  // The extension has seen the tab being put back in its group, which is no gift.
  await world.person.opens('about:blank', { windowId: (await world.person.tab('work')).windowId });
  await eventually(async () => (await world.json('tidy', '--older-than', '0s', '--dry-run')).length === 1);
});

test("a session's split view is its own after a restart, and a tab that Chrome had no time to save is not the person's after a crash", async () => {
  await begin();
  const open = async (name) => Number(await world.ok('open', url('shop', name), '--session', 'one', '--wait'));
  await world.person.does((ids) => chrome.tabs.createSplit(ids), [await open('left'), await open('right')]);
  await restart(); // Chrome has then saved those tabs.
  assert.deepEqual((await world.json('tabs', '--session', 'one')).map(({ url }) => url), [url('shop', 'left'), url('shop', 'right')]);
  assert.notEqual((await world.person.tab('left')).splitViewId, -1);

  await open('late');
  await restart((pid) => process.kill(pid, 'SIGKILL'));
  const strays = (await world.person.tabs()).filter(({ url, group }) => url.includes('shop') && group !== 'Claude · one');
  assert.deepEqual([await world.person.groupOf('left'), strays], ['Claude · one', []]);
});

test('the tabs come back if the agent is killed while Chrome waits for it', async (t) => {
  await begin();
  await world.person.opens(url('news', 'mine'));
  await openInFront(url('shop', 'work', sessionAsks('work')));
  const restored = async () => {
    await world.startAgent();
    await world.meetChrome();
    assert.deepEqual([await world.person.groupOf('mine'), await world.person.groupOf('work'), pipes()], [undefined, 'Claude · one', []]);
  };

  await t.test('before Chrome has come to the pipe', async () => {
    await startAtPipe();
    const pid = world.chromePid();
    await restored();
    await reaches('open', 'work');
    assert.deepEqual([trespasses(), world.chromePid()], [[], pid]);
  });

  await t.test('or while it reads there', async () => {
    const pid = world.chromePid();
    world.cli('chrome', 'restart');
    await eventually(() => ![undefined, pid].includes(world.chromePid()) && pipes().length);
    world.agent.kill('SIGSTOP');
    await version();
    assert.notDeepEqual(pipes(), []);
    await world.stopAgent();
    await restored();
  });
});

// Service workers stay registered, so these two come last.
test("a restored page that its service worker serves reaches no closed site, and the person's does, however slow the extension is", async (t) => {
  await begin();
  await world.person.inside(await world.person.opens(url('shop', 'home')), register);
  await openInFront(url('shop', 'cached', sessionAsks('served')));
  await world.person.opensWindow(url('shop', 'cached', { html: asks('bank', 'mine') + asks('open', 'mine') }));
  const pipe = await startAtPipe();
  const holding = fs.openSync(pipe, 'r+');

  world.spawnAgent();
  await eventually(() => !fs.statSync(pipe, { throwIfNoEntry: false })?.isFIFO());
  const wire = await Wire.open((await version()).webSocketDebuggerUrl);
  t.after(() => wire.close());
  const worker = await wire.enter((await workerOf(wire)).targetId);
  await worker.call('Debugger.enable');
  await worker.call('Debugger.pause');
  fs.closeSync(holding);
  await reaches('open', 'served', 'served-socket', 'mine', 'mine-socket');
  await worker.leave();

  await reaches('bank', 'mine', 'mine-socket');
  assert.deepEqual([trespasses(), sites.got('shop').includes('cached')], [[], false]);
  await world.ready();
  await world.meetChrome();
});

test("a closed site's service worker does not serve a session's tab while the agent is away", async () => {
  await begin();
  const { person } = world;
  await person.inside(await person.opens(url('bank', 'home')), register);
  const open = async (name) => Number(await world.ok('open', url('shop', name), '--session', 'one'));
  const [kept, freed] = [await open('kept'), await open('freed')];
  await eventually(async () => (await person.tabs()).every(({ status }) => status === 'complete'));
  const debugged = (id) => person.does(async (id) => (await chrome.debugger.getTargets()).find(({ tabId }) => tabId === id).attached, id);
  const served = async (id) => {
    sites.forget();
    await person.inside(id, (address) => void (location = address), url('bank', 'cached'));
    await eventually(() => person.tab(id).then(({ status, url }) => status === 'complete' && !url.startsWith('http://shop')));
    return sites.got('bank').includes('served');
  };

  await world.stopAgent();
  await person.ungroups(freed);
  await eventually(async () => !(await debugged(freed)) && debugged(kept));
  assert.deepEqual([await served(kept), await served(freed)], [false, true]);

  // The extension's debugger goes when the next agent is there, and Chrome's bar with it.
  await world.startAgent();
  const worker = await person.wire.enter((await workerOf(person.wire)).targetId);
  await soon(() => assert.rejects(worker.run((tabId) => chrome.debugger.sendCommand({ tabId }, 'Page.getFrameTree'), kept), /not attached/));
});
