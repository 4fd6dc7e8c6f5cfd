// The person's say over sites: answering an ask in each place, how a yes ends, and "Keep agents off this site".
import assert from 'node:assert/strict';
import { after } from 'node:test';
import { areaWorld } from '../world/area.js';
import { openPopup, restartWithMenu } from '../world/controls.js';
import { linuxOnly } from '../world/desktop.js';
import { Sites } from '../world/sites.js';
import { test } from '../world/test.js';
import { eventually, soon, times } from '../world/wait.js';
import { EXTENSION_ID } from '../world/world.js';

const MANY = times(12, (n) => `many${n}`);
const RULES = `[sites]\nask = ${JSON.stringify(['mail', 'chat', ...MANY].map((name) => `${name}.localhost`))}`;
const sites = await new Sites().start();
after(() => sites.stop());
const world = areaWorld((world) => world.configure(RULES));

// A no stands for a while, so each test has a session of its own.
const listed = async (list, session) => (await world.json('status'))[list].filter((entry) => entry.session === session);
const askOf = (session) => eventually(async () => (await listed('asks', session))[0]);
const yesesOf = async (session) => (await listed('grants', session)).map(({ site }) => site);
const outcome = (call) => call.then(() => 'loaded', ({ message }) => message);
const got = (site, name) => sites.got(site).includes(name);

async function workingPage(session) {
  sites.forget();
  return world.page(session, sites.url('shop', 'work'));
}

/** Presses a button of the popup's with the mouse. */
async function press(view, label) {
  const middle = (label) => {
    const { x, y, width, height } = [...document.querySelectorAll('button:not([hidden])')].find(({ textContent }) => textContent === label).getBoundingClientRect();
    return { x: x + width / 2, y: y + height / 2 };
  };
  const at = await view.run(middle, label);
  for (const type of ['mousePressed', 'mouseReleased']) await view.call('Input.dispatchMouseEvent', { type, ...at, button: 'left', clickCount: 1 });
}

test('the popup says no to one site and yes to another', linuxOnly, async () => {
  const page = await workingPage('popup');
  const view = await openPopup(world);
  const refused = outcome(page.goto(sites.url('chat', 'room')));
  await view.shows(/popup asks to use chat.localhost/);
  await press(view, 'No');
  assert.match(await refused, /tabwarden.*chat.localhost needs the person's yes, by ask = "chat.localhost" under \[sites\]/);
  assert.match(await outcome(page.goto(sites.url('chat', 'again'))), /they have not given it/);

  const allowed = outcome(page.goto(sites.url('mail', 'inbox')));
  await view.shows(/popup asks to use mail.localhost/);
  assert.deepEqual(sites.got('mail'), []);
  // A click that was on its way as the ask appeared does not count.
  await eventually(async () => got('mail', 'inbox') || void (await press(view, 'Allow for this session')));
  assert.equal(await allowed, 'loaded');
  assert.deepEqual([sites.got('chat'), await yesesOf('popup')], [[], ['mail.localhost']]);
  await view.close();
});

test('the popup keeps agents off the site in front, and undoes that', linuxOnly, async () => {
  const page = await workingPage('kept');
  const tab = await world.person.opens(sites.url('www.clinic', 'results'));
  await world.person.groups(tab, 'Claude · kept');
  const view = await openPopup(world);
  await view.shows(/belongs to “kept”/);
  await press(view, 'Keep agents off this site');
  await view.shows(/This tab is yours[^]*Agents are kept off clinic.localhost/);
  assert.match(await outcome(page.goto(sites.url('clinic', 'closed'))), /clinic.localhost is closed to this session by "Keep agents off this site"/);
  assert.equal((await world.person.tab('results')).id, tab);

  await press(view, 'Undo');
  await view.shows(/Keep agents off this site/);
  await page.goto(sites.url('clinic', 'open'));
  assert.deepEqual(sites.got('clinic'), ['open']);
  await view.close();
});

test('handing a tab over is a yes, and when that is withdrawn the tab comes back as it is', async () => {
  const { person } = world;
  const page = await workingPage('handed');
  const tab = await person.opens(sites.url('mail', 'draft'));
  await person.inside(tab, () => (globalThis.draft = 'Dear Ann'));
  const [handed] = await Promise.all([page.context().waitForEvent('page'), person.groups(tab, 'Claude · handed')]);
  assert.equal(await handed.evaluate(() => globalThis.draft), 'Dear Ann');
  await page.goto(sites.url('mail', 'inbox'));
  assert.deepEqual(await yesesOf('handed'), ['mail.localhost']);

  await world.ok('sites', 'withdraw', 'mail.localhost');
  await person.seesIn(undefined, tab);
  assert.equal(await person.inside(tab, () => globalThis.draft), 'Dear Ann');
  await soon(async () => assert.equal(await page.title(), 'Blocked by tabwarden'));
  assert.deepEqual([await listed('asks', 'handed'), await yesesOf('handed')], [[], []]);
});

test("a chat hears each answer, and its yes ends with it", async () => {
  sites.forget();
  const use = await world.chat(['--session', 'talk']);
  const refused = outcome(use('browser_navigate', { url: sites.url('chat', 'room') }));
  await askOf('talk');
  await world.ok('done', '--no', '--session', 'talk');
  assert.match((await refused) + (await use('browser_snapshot')), /The person said no to your using chat.localhost/);

  const allowed = use('browser_navigate', { url: sites.url('mail', 'inbox') });
  await askOf('talk');
  await world.ok('done', '--session', 'talk');
  assert.match(await allowed, /Page Title: inbox[^]*The person said yes: you may use mail.localhost/);

  await use.end();
  await soon(async () => assert.deepEqual(await yesesOf('talk'), []));
  await eventually(async () => !(await world.person.tabs()).some(({ title }) => title === 'inbox'));
  const answers = (await world.json('activity', '--session', 'talk')).filter(({ kind }) => kind === 'answered');
  assert.deepEqual(answers.map(({ site, why }) => `${site} ${why}`).sort(), ['chat.localhost no', 'mail.localhost yes', 'mail.localhost yes ended']);
  assert.deepEqual(await listed('asks', 'talk'), []);
});

test('a page that keeps trying troubles the person six times at most', async () => {
  const page = await workingPage('flood');
  const tryAll = () => page.evaluate((urls) => Promise.allSettled(urls.map((url) => fetch(url, { mode: 'no-cors' }))), MANY.map((site) => sites.url(site, 'data')));
  for (let round = 0; round < 2; round++) {
    await soon(async () => (await tryAll(), assert.equal((await listed('asks', 'flood')).length, 3)));
    await world.ok('done', '--no', '--session', 'flood');
  }
  await tryAll();
  assert.match(await outcome(page.goto(sites.url('mail', 'inbox'))), /they have not given it/);
  assert.deepEqual([await listed('asks', 'flood'), MANY.flatMap((site) => sites.got(site))], [[], []]);
});

test('nothing that a client can do answers an ask', async () => {
  const { person } = world;
  sites.forget();
  const wire = await world.wire('self');
  const page = await wire.newTab(sites.url('shop', 'work'));
  const mine = await person.opens(sites.url('mail', 'mine'));
  await eventually(() => page.run(() => document.title === 'work'));
  await page.run((url) => void open(url), sites.url('mail', 'wanted'));
  const { id } = await askOf('self');

  // The extension's pages cannot be loaded, entered or handed over.
  const address = `chrome-extension://${EXTENSION_ID}/ui/popup.html`;
  for (const url of [address, `view-source:${address}`]) await assert.rejects(page.call('Page.navigate', { url }), /own page is closed/);
  const worker = (await person.wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID));
  await assert.rejects(wire.enter(worker.targetId), /No target with given id/);
  const ours = await person.opens(address, { active: false });
  const plain = await person.opens(sites.url('shop', 'plain'), { active: false });
  await eventually(async () => (await person.tab(ours)).status === 'complete');
  assert.match((await world.cli('claim', ours, '--session', 'self')).err, /own page is closed/);
  for (const tab of [plain, ours]) await person.groups(tab, 'Claude · self');
  await person.seesIn(undefined, ours);
  await eventually(async () => (await wire.targets()).some(({ title }) => title === 'plain'));
  await assert.rejects(wire.enter((await person.tab(ours)).targetId), /No target with given id/);

  // The content script can talk to the worker, which does not take it for the popup.
  await page.call('Runtime.enable');
  const { params } = wire.heard.findLast(({ params }) => params?.context?.origin === `chrome-extension://${EXTENSION_ID}`);
  const sends = async (message) => {
    const expression = `chrome.runtime.sendMessage(${JSON.stringify(message)})`;
    return (await page.call('Runtime.evaluate', { expression, contextId: params.context.id, awaitPromise: true, returnByValue: true })).result.value;
  };
  const query = (payload) => ({ query: { json: JSON.stringify(payload) } });
  assert.equal((await sends(query({ command: 'ping' }))).ok, true);
  for (const message of [{ action: 'done', ask: id }, { action: 'give', tabId: mine, session: 'self' }]) await sends(message);
  assert.match((await sends(query({ command: 'move-to-claude-group', tabId: mine }))).error, /Only an unowned new-tab page/);

  // The shortcut would hand over the person's tab in front.
  await person.updates(mine, { active: true });
  const shortcut = { modifiers: 9, key: 'G', code: 'KeyG', windowsVirtualKeyCode: 71, nativeVirtualKeyCode: 42 };
  for (const type of ['rawKeyDown', 'keyUp']) await page.call('Input.dispatchKeyEvent', { type, ...shortcut });

  assert.deepEqual([(await askOf('self')).id, await yesesOf('self'), await person.groupOf(mine), sites.got('mail')], [id, [], undefined, ['mine']]);
  await world.ok('done', '--session', 'self');
  await eventually(() => got('mail', 'wanted'));
});

test('an allowance under [session.NAME] is for that session alone', async () => {
  world.configure(`${RULES}\n[session."perf*"]\nallow = ["permissions"]`);
  const reset = async (session) => (await world.wire(session)).call('Browser.resetPermissions');
  await eventually(() => reset('perf-1'));
  await assert.rejects(reset('shop'), /permissions/);
});

test('a yes outlasts the agent and a mistake opens nothing, and the menu answers and withdraws', linuxOnly, async () => {
  await world.ok('sites', 'allow', 'chat.localhost', '--session', 'menu');
  world.configure('[sites]\nask = [mail');
  const { item, click } = await restartWithMenu(world);
  const page = await workingPage('menu');
  await page.goto(sites.url('chat', 'room'));

  const allowed = page.goto(sites.url('mail', 'inbox'));
  await item(/menu asks to use mail.localhost/);
  await click(/Allow for this session/);
  await allowed;
  await click(/Withdraw chat.localhost from menu/);
  await soon(async () => assert.deepEqual(await yesesOf('menu'), ['mail.localhost']));

  const refused = outcome(page.goto(sites.url('chat', 'again')));
  await item(/menu asks to use chat.localhost/);
  await click(/^\s+No$/);
  assert.match(await refused, /they have not given it/);
  assert.deepEqual(sites.got('chat'), ['room']);
});
