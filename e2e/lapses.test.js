// Site rules hold in the moments when the agent cannot see to them: as Chrome starts, and while the agent is away.
import assert from 'node:assert/strict';
import { after, beforeEach, test } from 'node:test';
import { Sites } from './world/sites.js';
import { eventually, soon } from './world/wait.js';
import { EXTENSION_ID, ownWorld } from './world/world.js';

const sites = await new Sites().start();
after(() => sites.stop());
beforeEach(() => sites.forget());
const url = sites.url.bind(sites);
const reaches = (site, ...names) => soon(() => assert.deepEqual(names.filter((name) => !sites.got(site).includes(name)), []));

async function fencedWorld(t) {
  const world = await ownWorld(t);
  world.configure('[sites]\ndeny = ["bank.localhost"]');
  return world.start();
}

async function restart(world, how = () => world.ok('chrome', 'restart')) {
  const pid = world.chromePid();
  await how(pid);
  await world.meetChromeAfter(pid);
}

async function setDeveloperMode({ person }, inDeveloperMode) {
  const id = await person.opens('chrome://extensions');
  await person.inside(id, (change) => chrome.developerPrivate.updateProfileConfiguration(change), { inDeveloperMode });
  await person.closes(id);
}

const workerOf = async ({ person }) => (await person.wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID));
const advises = async (world) => /Developer mode/.test((await world.json('doctor')).advice);

test('in Developer mode, a page that Chrome restores reaches no closed site, and the person still does', async (t) => {
  const world = await fencedWorld(t);
  assert.ok(await advises(world));
  await setDeveloperMode(world, true);
  await restart(world);
  assert.ok(!(await advises(world)));

  // Chrome loads the front tab of each window at once. No request is answered from its cache.
  const asks = (site, name) => `<script>fetch('${url(site, name)}', { mode: 'no-cors', cache: 'no-store' }); new WebSocket('${url(site, `${name}-socket`).replace('http', 'ws')}')</script>`;
  const id = Number(await world.ok('open', url('shop', 'work', { html: asks('bank', 'session') + asks('open', 'session') }), '--session', 'one'));
  await world.person.updates(id, { active: true });
  await world.person.opensWindow(url('bank', 'account', { html: asks('bank', 'account-part') }));
  await world.person.opensWindow(url('news', 'mine', { html: asks('bank', 'mine') }));

  for (const how of [undefined, (pid) => process.kill(pid, 'SIGKILL')]) {
    await reaches('open', 'session');
    sites.forget();
    await restart(world, how);
    await reaches('open', 'session', 'session-socket');
    await reaches('bank', 'account-part', 'mine', 'mine-socket');
    assert.deepEqual(sites.got('bank').filter((name) => name.startsWith('session')), []);
    assert.equal(await world.person.groupOf('work'), 'Claude · one');
    await soon(async () => assert.equal((await world.person.tab('account')).title, 'account'));
  }

  // The extension has seen the tab being put back in its group, which is no gift.
  await world.person.opens('about:blank', { windowId: (await world.person.tab('work')).windowId });
  await eventually(async () => (await world.json('tidy', '--older-than', '0s', '--dry-run')).length === 1);
});

test("in Developer mode, a session's tab that Chrome had no time to save is not the person's after a crash", async (t) => {
  const world = await fencedWorld(t);
  await setDeveloperMode(world, true);
  await world.ok('open', url('shop', 'early'), '--session', 'one', '--wait');
  for (let start = 0; start < 2; start++) await restart(world); // Chrome has then saved that tab, and that the extension lasts.
  await world.ok('open', url('shop', 'late'), '--session', 'one', '--wait');
  await restart(world, (pid) => process.kill(pid, 'SIGKILL'));
  const strays = (await world.person.tabs()).filter(({ url, group }) => url.includes('shop') && group !== 'Claude · one');
  assert.deepEqual([await world.person.groupOf('early'), strays], ['Claude · one', []]);
});

test('switching Developer mode off again leaves the extension working', async (t) => {
  const world = await fencedWorld(t);
  await setDeveloperMode(world, true);
  await restart(world);
  const worker = async () => (await workerOf(world))?.targetId;
  const before = await worker();
  await setDeveloperMode(world, false);
  await eventually(async () => ![undefined, before].includes(await worker()), 60_000);
  await world.ready();
  await assert.rejects(world.page('one', url('bank', 'goto')), /tabwarden.*is closed/);
  assert.equal(await (await world.page('one', url('open', 'goto'))).title(), 'goto');
});

test("a closed site's service worker does not serve a session's tab while the agent is away", async (t) => {
  const world = await fencedWorld(t);
  const { person } = world;
  const register = () => navigator.serviceWorker.register('/worker.js').then(() => navigator.serviceWorker.ready).then(() => {});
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
  const worker = await person.wire.enter((await workerOf(world)).targetId);
  await soon(() => assert.rejects(worker.run((tabId) => chrome.debugger.sendCommand({ tabId }, 'Page.getFrameTree'), kept), /not attached/));
});
