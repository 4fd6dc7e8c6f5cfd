// The dashboard, from another browser through a tunnel and in the shared Chrome; and `screenshot`.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { after } from 'node:test';
import { Afar, turns } from '../world/afar.js';
import { areaWorld } from '../world/area.js';
import { openPopup } from '../world/controls.js';
import { linuxOnly } from '../world/desktop.js';
import { ourWorker } from '../world/extension.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { card, PHONE, press, reads } from './screen.js';

const SETTINGS = '[sites]\nask = ["a.example", "b.example"]';

const afar = new Afar();
after(() => afar.stop());
const world = areaWorld((world) => {
  world.configure(SETTINGS);
  return afar.start(world);
});

const coloured = (colour) => `<body style="background: ${colour}">`;
const paint = (colour) => void (document.body.style.background = colour);

const isPaused = async (session) => (await world.json('status')).sessions.find(({ name }) => name === session).paused;
/** A private Chrome keeps its tabs for a while after its last client, so each test needs a session of its own. */
const privateWire = async (session) => world.wire(await world.ok('endpoint', '--session', session, '--private'));

test("Now shows each session's tabs live and as text, and only counts the person's", async () => {
  const { person, site } = world;
  await person.opens(site.url('mine', '<script>document.title = "Secret plans"</script>'));
  const view = await afar.open();
  const heard = [];
  await reads(view.locator('main'), /2 tabs of yours[^]*No agent is using Chrome/);
  assert.equal(new URL(view.url()).hash, '');
  view.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => heard.push(String(payload))));
  await view.reload();

  const resting = Number(await world.ok('open', `${site.url('resting')}?token=hush`, '--session', 'rests', '--wait'));
  await person.inside(resting, () => void (document.title = '')); // Chrome then shows its address.
  await reads(card(view, 'rests'), /\/resting[^]*\/resting/);
  const busy = await (await world.wire('shop')).newTab(site.url('hostile', `${coloured('red')}<script>document.title = "<img src=x>cart"</script>`));
  const hidden = await (await privateWire('tests')).newTab(site.url('hidden', coloured('blue')));
  await turns(card(view, 'shop').locator('canvas'), 'red');
  await busy.run(paint, 'green');
  await turns(card(view, 'shop').locator('canvas'), 'green');
  await reads(card(view, 'shop'), /working[^]*<img src=x>cart/);
  await turns(card(view, 'tests').locator('canvas'), 'blue');
  await hidden.run(paint, 'red');
  await turns(card(view, 'tests').locator('canvas'), 'red');
  await reads(card(view, 'tests'), /private[^]*hidden/);

  await person.inside(resting, () => void ((document.title = 'Renamed'), (document.body.style.background = 'blue')));
  await turns(card(view, 'rests').locator('canvas'), 'blue');
  await reads(card(view, 'rests'), /idle[^]*Renamed/);
  assert.equal(await person.inside(resting, () => document.visibilityState), 'hidden');

  assert.equal(await view.locator('main img').count(), 0);
  assert.match(heard.join(), /Renamed/);
  assert.doesNotMatch(heard.join(), /Secret plans|\/mine|hush/);
  assert.deepEqual([await view.context().cookies(), view.complaints], [[], []]);
});

test('a card pauses, shows, takes back and closes by keyboard, and asks are answered', async () => {
  const { person, site } = world;
  const [kept, closed] = [Number(await world.ok('open', site.url('kept'), '--session', 'one')), Number(await world.ok('open', site.url('closed'), '--session', 'two'))];
  const view = await afar.open();
  const keys = async (...keys) => {
    for (const key of keys) await view.keyboard.press(key);
  };
  await card(view, 'one').getByRole('button', { name: 'Take over' }).focus();
  await keys('Tab', 'Enter');
  await soon(async () => assert.equal(await person.front(), kept));
  await keys('Tab', 'Enter');
  await reads(card(view, 'one'), /paused/);
  assert.equal(await isPaused('one'), true);
  await keys('Enter');
  await eventually(async () => !(await isPaused('one')));

  for (const [answer, code] of [['Done', 0], ['No to two', 1]]) {
    const asking = world.cli('ask', '--timeout', '45s', '--session', 'two', 'Sign <b>in</b>');
    await reads(view.locator('main'), /two asks: Sign <b>in<\/b>[^]*asking/);
    assert.match(await view.title(), /^\(1\)/);
    await press(view, answer);
    await view.locator('.need').waitFor({ state: 'detached' });
    assert.equal((await asking).code, code);
  }

  await press(card(view, 'two'), 'Close');
  await keys('Escape');
  await press(card(view, 'one'), 'Take back');
  await keys('Tab', 'Enter');
  await person.seesIn(undefined, kept);
  await card(view, 'one').waitFor({ state: 'detached' });
  assert.ok(await person.tab(closed));
  await press(card(view, 'two'), 'Close');
  await press(view.locator('#question'), 'Close');
  await eventually(async () => !(await person.tab(closed)));
});

test('Close and Take back act on the tabs that they listed, and on none that came since', async () => {
  const { person, site } = world;
  const view = await afar.open();
  const titles = async (session) => (await world.json('tabs', '--session', session)).map(({ title }) => title).sort();
  const wire = await privateWire('listed');
  for (const label of ['Close', 'Take back']) {
    await world.ok('open', site.url('shown'), '--session', 'listed', '--wait');
    if (label === 'Close') await wire.newTab(site.url('hidden'));
    await reads(card(view, 'listed'), label === 'Close' ? /2 tabs[^]*hidden/ : /3 tabs[^]*shown/);
    await press(card(view, 'listed'), label);
    await reads(view.locator('#question'), /2 tabs (of|from) listed[^]*shown/);
    await world.ok('claim', await person.opens(site.url(`given before ${label}`)), '--session', 'listed');
    if (label === 'Close') await wire.newTab(site.url('late'));
    await reads(card(view, 'listed'), /4 tabs/);
    await press(view.locator('#question'), label);
    await soon(async () => assert.deepEqual(await titles('listed'), [`given before ${label}`, 'late']));
  }
  await world.ok('close', '--session', 'listed');
});

test('a double click answers one row, in the popup too, and a session with no card shows its yeses', linuxOnly, async () => {
  const view = await afar.open();
  const twice = async (name) => {
    const button = view.getByRole('button', { name }).first();
    await button.click({ trial: true });
    const [{ x, y }, element] = [await button.boundingBox(), await button.elementHandle()];
    await view.mouse.click(x + 9, y + 9);
    await view.waitForFunction((element) => !element.isConnected, element);
    await view.mouse.click(x + 9, y + 9);
  };
  const asks = [];
  for (const session of ['a', 'b', 'c', 'd']) {
    asks.push(world.cli('ask', '--timeout', '45s', '--session', session, 'Check the order and approve it'));
    await reads(view.locator('main'), new RegExp(`${session} asks`));
  }
  await twice('Done');
  await twice('No to');
  const popup = await openPopup(world);
  await popup.shows(/c asks[^]*d asks/);
  const { x, y } = await popup.run(() => document.querySelector('#asks .main').getBoundingClientRect().toJSON());
  for (const clickCount of [1, 2]) {
    for (const type of ['mousePressed', 'mouseReleased']) await popup.call('Input.dispatchMouseEvent', { type, x: x + 9, y: y + 9, button: 'left', clickCount });
    await popup.shows(/^(?![^]*c asks)[^]*d asks/);
  }
  await popup.close();
  await press(view, 'No to d');
  assert.deepEqual((await Promise.all(asks)).map(({ code }) => code), [0, 1, 0, 1]);

  for (const site of ['a.example', 'b.example']) await world.ok('sites', 'allow', site, '--session', 'gone');
  await reads(view.locator('main'), /gone may use a.example[^]*gone may use b.example/);
  await twice('Withdraw');
  await view.getByRole('button', { name: 'Withdraw' }).click({ trial: true });
  assert.deepEqual((await world.json('status')).grants.map(({ site }) => site), ['b.example']);
  await press(view, 'Withdraw');
  await view.locator('.grants').waitFor({ state: 'detached' });
});

test('long names are shown whole, and one page too many is told that', async () => {
  const names = ['checkout', 'accounts'].map((part) => `customer-portal-frontend-${part}-nightly-regression-suite`);
  for (const name of names) await world.ok('open', world.site.url('work'), '--session', name);
  const view = await afar.open(PHONE);
  for (const name of names) assert.ok(await card(view, name).locator('h2').evaluate((title) => title.scrollWidth <= title.clientWidth && title.scrollHeight <= title.clientHeight));
  assert.equal(await view.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);

  await view.evaluate(async () => {
    const connect = () => new Promise((heard) => {
      const socket = new WebSocket(new URL('api/socket', location.href.replace(/^http/, 'ws')));
      [socket.onopen, socket.onmessage] = [() => socket.send(sessionStorage.getItem('key')), () => heard(socket)];
    });
    window.others = await Promise.all(Array.from({ length: 15 }, connect));
  });
  const extra = await afar.open();
  await reads(extra.locator('body'), /16 dashboards are open[^]*Close one/);
  assert.doesNotMatch((await extra.locator('body').innerText()) + (await extra.title()), /away/);
  await view.evaluate(() => window.others[0].close());
  await card(extra, names[0]).waitFor();
});

test('the page says when the agent is away, comes back by itself, repairs a problem, and can be shut out', async () => {
  await world.ok('open', world.site.url('work'), '--session', 'one');
  const address = await afar.address();
  const view = await afar.open({}, address);
  await card(view, 'one').waitFor();
  await world.stopAgent();
  await reads(view.locator('body'), /The agent is away[^]*work/);
  await world.startAgent();
  await view.getByText('The agent is away').waitFor({ state: 'detached' });

  const { extension } = await world.json('status');
  fs.appendFileSync(path.join(extension.path, 'ui/popup.css'), '/* changed */');
  await press(view, 'Rewrite the extension');
  await reads(view.locator('#toast'), /^Rewrote/);
  await view.locator('.need').waitFor({ state: 'detached' });
  await world.ready();

  for (const session of (await world.json('status')).sessions) if (session.private) await world.ok('close', '--session', session.name);
  const pid = await world.chromePid();
  await world.ok('chrome', 'keep', 'off');
  process.kill(pid, 'SIGTERM');
  await reads(view.locator('main'), /Chrome is stopped/);
  await press(view, 'Start Chrome');
  await world.meetChromeAfter(pid);

  await world.ok('dashboard', '--revoke');
  await reads(view.locator('main'), /^This page has been shut out/);
  await view.goto(address);
  await reads(view.locator('main'), /^This address has been revoked/);
  await view.goto((await afar.address()).slice(0, -3));
  await reads(view.locator('main'), /^This address is cut short/);
  await view.goto(await afar.address());
  await card(view, 'one').waitFor();
});

test("the command and the popup open it as the person's tab, which no session can load, frame or be given", async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('work'));
  const opened = () =>
    eventually(async () => {
      const tab = await person.tab(await person.front());
      return /\/work/.test(await person.inside(tab.id, () => document.querySelector('.card').innerText)) && tab;
    });
  await world.ok('dashboard');
  const { id, group } = await opened();
  assert.equal(group, undefined);
  assert.equal((await world.cli('claim', id, '--session', 'one')).code, 1);
  assert.equal(await person.groupOf(id), undefined);
  await person.closes(id);

  const [direct, tunnelled] = [await world.ok('dashboard', '--print'), await afar.address()];
  for (const address of [direct, tunnelled]) await assert.rejects(page.goto(address), /dashboard|BLOCKED/);
  await page.goto(site.url('work'));
  await person.opens(site.url('framer', `<iframe src="${direct}"></iframe>`));
  const { frameTree } = await (await person.wire.enter((await person.tab('framer')).targetId)).call('Page.getFrameTree');
  assert.ok(!frameTree.childFrames?.some(({ frame }) => frame.url.includes('dashboard')), JSON.stringify(frameTree));

  await eventually(() => ourWorker(world, () => chrome.action.openPopup().then(() => true)));
  const { targetId } = await eventually(async () => (await person.wire.call('Target.getTargets')).targetInfos.find(({ url }) => url.endsWith('/popup.html')));
  const popup = await person.wire.enter(targetId);
  await eventually(() => popup.run(() => Boolean(document.getElementById('dashboard').onclick)));
  await popup.run(() => void setTimeout(() => document.getElementById('dashboard').click()));
  await opened();
});

test('a port that another program has is a problem, and gets no address', async (t) => {
  const squatter = createServer();
  t.after(() => squatter.close());
  await once(squatter.listen(0, '127.0.0.1'), 'listening');
  const { port } = squatter.address();
  world.configure(`${SETTINGS}\n[dashboard]\nport = ${port}`);
  await world.problem('dashboard_port_taken');
  const { code, out, err } = await world.cli('dashboard', '--print');
  assert.deepEqual([code, out], [1, '']);
  assert.match(err, /port under \[dashboard\]/);
  squatter.close();
  await soon(async () => assert.equal(new URL((await world.json('dashboard')).address).port, String(port)));
});

test("screenshot pictures a session's tab where it is, a private one too, and never the person's", async () => {
  const { person, site } = world;
  const id = await world.ok('open', site.url('work', coloured('green')), '--session', 'one', '--wait');
  await (await privateWire('pictured')).newTab(site.url('hidden', coloured('blue')));
  const mine = await person.opens(site.url('mine'));
  const view = await afar.open({}, 'about:blank');
  const file = path.join(world.dir, 'tab.png');
  const shows = async (colour, ...args) => {
    await world.ok('screenshot', ...args, '--output', file);
    assert.equal(fs.readFileSync(file).toString('latin1', 1, 4), 'PNG');
    await view.setContent(`<canvas></canvas><img src="data:image/png;base64,${fs.readFileSync(file, 'base64')}" onload="previousSibling.getContext('2d').drawImage(this, 0, 0)">`);
    await turns(view.locator('canvas'), colour);
    fs.rmSync(file);
  };
  await shows('green', id);
  await eventually(async () => (await world.json('tabs', '--session', 'pictured')).some(({ title }) => title === 'hidden'));
  await shows('blue', '--session', 'pictured');
  const { code, err } = await world.cli('screenshot', mine, '--output', file);
  assert.deepEqual([code, fs.existsSync(file), await person.front()], [1, false, mine]);
  assert.match(err, /the person's/);
});
