// The dashboard, from another browser through a tunnel and in the shared Chrome; and `screenshot`.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { after, test } from 'node:test';
import { Afar, turns } from '../world/afar.js';
import { ourWorker } from '../world/extension.js';
import { eventually, soon } from '../world/wait.js';
import { sharedWorld } from '../world/world.js';

const SETTINGS = '[verdicts]\npictures = true';
const PHONE = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true, colorScheme: 'dark' };

const afar = new Afar();
after(() => afar.stop());
const world = sharedWorld((world) => {
  world.configure(SETTINGS);
  return Promise.all([world.start(), afar.start(world)]);
});

const coloured = (colour) => `<body style="background: ${colour}">`;
const paint = (colour) => void (document.body.style.background = colour);
/** Its box lies from 10% to 30% across and down, and its button from 60% to 80% across. */
const FORM = `${coloured('red')}<style>input, button { position: fixed; top: 10vh; width: 20vw; height: 20vh }</style>
  <input style="left: 10vw"><button style="left: 60vw" onclick="window.answer = prompt('Your code?')">Go</button><div style="height: 400vh"></div>`;

const card = (view, session) => view.locator(`.card[aria-label="${session}"]`);
const press = (within, name) => within.getByRole('button', { name: new RegExp(`^${name}`) }).first().click();
const reads = (locator, pattern) => soon(async () => assert.match(await locator.innerText(), pattern));
const isPaused = async (session) => (await world.json('status')).sessions.find(({ name }) => name === session).paused;
/** A private Chrome keeps its tabs for a while after its last client, so each test needs a session of its own. */
const privateWire = async (session) => world.wire(await world.ok('endpoint', '--session', session, '--private'));

/** Where a share of the large picture's width and height is on the screen. */
async function spot(view, across, down) {
  const canvas = view.locator('#stage canvas');
  await turns(canvas, 'red');
  const [box, { width, height }] = [await canvas.boundingBox(), await canvas.evaluate(({ width, height }) => ({ width, height }))];
  const scale = Math.min(box.width / width, box.height / height);
  return [box.x + box.width / 2 + (across - 0.5) * width * scale, box.y + down * height * scale];
}

async function takeOver(view, session) {
  await press(card(view, session), 'Take over');
  await reads(view.locator('#stage'), /You have this tab/);
}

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
    const asking = world.cli('ask', '--session', 'two', 'Sign <b>in</b>');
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

test('a take-over pauses the session, works in its tab behind, outlasts a dropped tunnel and logs nothing typed', async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('form', FORM));
  const mine = await person.opens(site.url('mine'));
  const view = await afar.open({ permissions: ['clipboard-write'] });
  const typed = (text) => soon(async () => assert.equal(await person.inside('form', () => document.querySelector('input').value), text));
  await takeOver(view, 'one');
  await assert.rejects(page.mouse.click(1, 1), /paused/);

  await view.mouse.click(...(await spot(view, 0.2, 0.2)));
  await view.keyboard.type('wrong');
  await view.keyboard.press('Control+a');
  await view.keyboard.type('Hunter2!x');
  await view.keyboard.press('Backspace');
  await view.evaluate(() => navigator.clipboard.writeText('päste'));
  await view.keyboard.press('Control+v');
  await typed('Hunter2!päste');
  await view.mouse.wheel(0, 300);
  await eventually(() => person.inside('form', () => scrollY > 0));

  afar.drop();
  await reads(view.locator('#stage'), /The agent is away/);
  assert.equal(await isPaused('one'), true);
  afar.cut = false;
  await reads(view.locator('#stage'), /You have this tab/);
  await view.mouse.click(...(await spot(view, 0.7, 0.2)));
  await reads(view.getByRole('alertdialog'), /Your code\?/);
  await view.getByLabel('Your answer').fill('424242');
  await press(view, 'OK');
  await soon(async () => assert.equal(await person.inside('form', () => window.answer), '424242'));

  for (const key of ['Escape', 'Escape', 'Enter']) await view.keyboard.press(key);
  await eventually(async () => !(await isPaused('one')));
  await page.mouse.click(1, 1);
  assert.equal(await person.front(), mine);
  const files = fs.readdirSync(world.home, { recursive: true }).map((name) => path.join(world.home, name));
  const written = world.log + files.filter((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile()).map((file) => fs.readFileSync(file, 'utf8'));
  assert.match(written, /taken a tab over/);
  for (const secret of ['Hunter2', 'päste', '424242', await view.evaluate(() => sessionStorage.getItem('key'))]) assert.ok(!written.includes(secret), secret);
  assert.deepEqual(view.complaints, []);
});

test("a take-over ends with the tab's being taken back, and when its page is left", async () => {
  const first = Number(await world.ok('open', world.site.url('first', FORM), '--session', 'one'));
  await world.ok('open', world.site.url('second', FORM), '--session', 'one');
  const view = await afar.open();
  await reads(card(view, 'one'), /2 tabs/);
  await takeOver(view, 'one');
  await world.person.ungroups(first);
  await view.locator('#stage').waitFor({ state: 'hidden' });
  await eventually(async () => !(await isPaused('one')));
  await takeOver(view, 'one');
  assert.equal(await isPaused('one'), true);
  await view.goto('about:blank');
  await eventually(async () => !(await isPaused('one')));
});

test('on a phone, an ask about a private tab is answered by touch', async () => {
  const tab = await (await privateWire('phone')).newTab(world.site.url('form', `${FORM}<script>onscroll = () => (${paint})('green')</script>`));
  const asking = world.cli('ask', '--session', 'phone', 'Enter the code');
  const view = await afar.open(PHONE);
  const fits = async () => assert.equal(await view.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  await view.getByRole('button', { name: 'Take over to help' }).tap();
  await fits();
  await reads(view.locator('#stage'), /You have this tab/);
  const [[x, y], box] = [await spot(view, 0.5, 0.8), await spot(view, 0.2, 0.2)];
  const finger = await view.context().newCDPSession(view);
  for (const [type, touchPoints] of [['touchStart', [{ x, y }]], ['touchMove', [{ x, y: y - 60 }]], ['touchEnd', []]]) await finger.send('Input.dispatchTouchEvent', { type, touchPoints });
  await turns(view.locator('#stage canvas'), 'green');
  await view.touchscreen.tap(...box);
  await view.getByLabel('Type into the tab').tap();
  await view.keyboard.insertText('123456');
  await view.locator('#stage').getByRole('button', { name: 'Done' }).tap();
  await view.locator('.need').first().waitFor({ state: 'detached' });
  assert.equal((await asking).code, 0);
  assert.equal(await isPaused('phone'), false);
  assert.equal(await tab.run(() => document.querySelector('input').value), '123456');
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
  fs.appendFileSync(path.join(extension.path, 'popup.css'), '/* changed */');
  await press(view, 'Rewrite the extension');
  await view.locator('.need').waitFor({ state: 'detached' });
  await world.ready();

  await world.ok('dashboard', '--revoke');
  await reads(view.locator('main'), /^This page has been shut out/);
  await view.goto(address);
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
