// Taking a session over from another browser, through a tunnel. What counts is what the site's server gets.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { after } from 'node:test';
import { Afar, turns } from '../world/afar.js';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually, soon, times } from '../world/wait.js';
import { card, PHONE, press, reads } from './screen.js';

const KEYBOARD_UP = { width: 390, height: 400 };

/** Takes forms, and keeps a page at /busy waiting until `free` is called. */
const server = createServer(async (request, response) => {
  response.setHeader('Access-Control-Allow-Origin', '*');
  if (request.url === '/busy') server.free = () => response.end();
  else server.got.push(Object.fromEntries(new URLSearchParams(await text(request)))), response.writeHead(204).end();
});
const at = (route) => `http://127.0.0.1:${server.address().port}/${route}`;
const gets = (...forms) => soon(() => assert.deepEqual(server.got, forms));

const afar = new Afar();
after(() => (server.close().closeAllConnections(), afar.stop()));
const world = areaWorld((world) => Promise.all([afar.start(world), once(server.listen(0, '127.0.0.1'), 'listening')]));

/** A red page of rows, each a tenth of its height, from 10% down. */
function form(...rows) {
  server.got = [];
  return `<style>body { background: red } p { position: fixed; left: 5vw; width: 40vw; height: 8vh; margin: 0; display: flex; gap: 1vw } p > * { flex: 1; min-width: 0; font-size: 4vh }</style>
    <form method="post" action="${at('form')}">${rows.map((row, index) => `<p style="top: ${10 + 10 * index}vh">${row}</p>`).join('')}</form><div style="height: 400vh"></div>`;
}
const COUNTRIES = `<select name="country"><option value="">Country<optgroup label="Europe"><option value="be">België<option value="de" disabled>Deutschland
  <option value="at">Österreich<option value="ch">Schweiz</optgroup><option hidden>Atlantis<option value="nz">New Zealand</select>`;
const BOXES = times(6, (index) => `<input name="code${index}" maxlength="1" oninput="nextSibling?.focus()">`).join('');
const SUBMIT = '<button>Sign in</button>';
const codeOf = (digits) => Object.fromEntries([...digits].map((digit, index) => [`code${index}`, digit]));

const open = async (name, html, session = 'one') => Number(await world.ok('open', world.site.url(name, html), '--session', session, '--wait'));
const isPaused = async (session = 'one') => Boolean((await world.json('status')).sessions.find(({ name }) => name === session)?.paused);
const stageOf = (view) => view.locator('#stage');

/** Where the start of a row is on the screen. */
async function row(view, index) {
  const canvas = view.locator('#stage.taken canvas');
  await turns(canvas, 'red');
  const [box, { width, height }] = [await canvas.boundingBox(), await canvas.evaluate(({ width, height }) => ({ width, height }))];
  const scale = Math.min(box.width / width, box.height / height);
  return [box.x + box.width / 2 - 0.42 * width * scale, box.y + (0.14 + 0.1 * index) * height * scale];
}
const click = async (view, index) => view.mouse.click(...(await row(view, index)));
const tap = async (view, index) => view.touchscreen.tap(...(await row(view, index)));

async function takeOver(options, button = 'Take over') {
  const view = await afar.open(options);
  world.afterTest(() => world.ok('resume'));
  await press(view, button);
  await reads(stageOf(view), /You have this tab/);
  return view;
}

async function paste(view, words) {
  await view.evaluate((words) => navigator.clipboard.writeText(words), words);
  await view.keyboard.press('ControlOrMeta+v');
}

test('a whole sign-in form is filled in from a phone, in a tab that has no client', async () => {
  const tab = await open('sign-in', form('<input name="user">', '<input name="password" type="password">', COUNTRIES, BOXES, '<input name="stay" type="checkbox">', SUBMIT));
  const asking = world.cli('ask', '--timeout', '45s', '--session', 'one', '--tab', tab, `Please sign in. ${'The shop has logged us out, and the order is still in the cart. '.repeat(7)}`);
  const view = await takeOver(PHONE, 'Take over to help');
  const phone = await view.context().newCDPSession(view);
  const compose = (word) => phone.send('Input.imeSetComposition', { text: word, selectionStart: word.length, selectionEnd: word.length });
  const box = view.getByLabel('Type into the tab');
  await tap(view, 0);
  await box.tap();
  await view.setViewportSize(KEYBOARD_UP);
  await soon(async () => {
    const [picture, keys] = [await view.locator('.view').boundingBox(), await box.boundingBox()];
    assert.ok(picture.height >= 270 && keys.y + keys.height <= KEYBOARD_UP.height, JSON.stringify([picture, keys]));
  });

  await compose('jürgen');
  await tap(view, 1);
  await compose('correct horse');
  await press(view, 'Tab');
  await view.keyboard.insertText('Ö');
  await tap(view, 2);
  await view.getByRole('option', { name: 'Österreich', selected: true }).waitFor();
  assert.deepEqual(await view.getByRole('option', { disabled: false }).allInnerTexts(), ['Country', 'België', 'Österreich', 'Schweiz', 'New Zealand']);
  await view.getByRole('option', { name: 'Schweiz' }).tap();
  await view.getByRole('listbox').waitFor({ state: 'detached' });
  await tap(view, 3);
  await view.keyboard.insertText('123 456\n');
  await press(view, 'Zoom');
  await tap(view, 4);
  await press(view, 'Zoom');
  await tap(view, 5);
  await stageOf(view).getByRole('button', { name: 'Done' }).tap();
  assert.equal((await asking).code, 0);
  await gets({ user: 'jürgen', password: 'correct horse', country: 'ch', ...codeOf('123456'), stay: 'on' });
  assert.deepEqual([await isPaused(), view.complaints], [false, []]);
});

test("a phone swipes in a private tab, and chooses in another site's frame", async () => {
  const inner = world.site.elsewhere('inner', `<form method="post" action="${at('form')}" onchange="submit()">${COUNTRIES}</form><style>select { position: fixed; inset: 0; width: 100%; height: 100% }</style>`);
  const tellsOfScroll = `<script>addEventListener('scroll', () => navigator.sendBeacon('${at('form')}', 'scrolled=yes'), { once: true })</script>`;
  const wire = await world.wire(await world.ok('endpoint', '--session', 'phone', '--private'));
  const tab = await wire.newTab(world.site.url('outer', form(`<iframe src="${inner}" onload="window.framed = true"></iframe>${tellsOfScroll}`)));
  await eventually(() => tab.run(() => window.framed));
  const view = await takeOver(PHONE);
  const [x, y] = await row(view, 6);
  const finger = await view.context().newCDPSession(view);
  for (const [type, touchPoints] of [['touchStart', [{ x, y }]], ['touchMove', [{ x, y: y - 60 }]], ['touchEnd', []]]) await finger.send('Input.dispatchTouchEvent', { type, touchPoints });
  await gets({ scrolled: 'yes' });
  await tap(view, 0);
  await view.getByRole('option', { name: 'België' }).tap();
  await gets({ scrolled: 'yes' }, { country: 'be' });
  await world.ok('close', '--session', 'phone');
});

test('a keyboard works in the tab behind, whatever was clicked, and nothing typed is logged', async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('form', form('<input name="password">', COUNTRIES, `<input name="answer" onclick="value = prompt('Your code?', 'none')">`, SUBMIT)));
  const mine = await person.opens(site.url('mine'));
  const view = await takeOver({ permissions: ['clipboard-write'] });
  const keys = async (...keys) => {
    for (const key of keys) await view.keyboard.press(key);
  };
  await assert.rejects(page.mouse.click(1, 1), /paused/);

  await click(view, 0);
  await view.keyboard.type('wrong');
  await keys('Control+a');
  await view.locator('#stage .caption p').first().click();
  await view.keyboard.type('Hunter2!x');
  await keys('Backspace');
  await paste(view, 'päste\n');
  await keys('Tab', 'Space', 'ArrowDown', 'ArrowDown');
  await view.getByRole('option', { name: 'Österreich', selected: true }).waitFor();
  await keys('Enter');
  await view.getByRole('listbox').waitFor({ state: 'detached' });
  await click(view, 2);
  await reads(view.getByRole('alertdialog'), /Your code\?/);
  await view.keyboard.type('424242\n');
  await view.getByRole('alertdialog').waitFor({ state: 'detached' });
  await keys('Enter');
  await gets({ password: 'Hunter2!päste', country: 'at', answer: '424242' });
  await view.mouse.wheel(0, 300);
  await eventually(() => person.inside('form', () => scrollY > 0));

  await keys('Escape', 'Escape', 'Enter');
  await eventually(async () => !(await isPaused()));
  await page.mouse.click(1, 1);
  assert.equal(await person.front(), mine);
  const files = fs.readdirSync(world.home, { recursive: true }).map((name) => path.join(world.home, name));
  const written = world.log + files.filter((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile()).map((file) => fs.readFileSync(file, 'utf8'));
  assert.match(written, /taken a session over/);
  for (const secret of ['Hunter2', 'päste', '424242', await view.evaluate(() => sessionStorage.getItem('key'))]) assert.ok(!written.includes(secret), secret);
  assert.deepEqual(view.complaints, []);
});

test("each ask opens its own tab, and Done waits for a busy one or says what was lost", async () => {
  const stalls = `if (event.key === '!') { const wait = new XMLHttpRequest(); wait.open('GET', '${at('busy')}', false); wait.send() }`;
  const asks = {};
  for (const name of ['first', 'second']) {
    const tab = await open(name, form(`<input name="${name}" onkeyup="${stalls}">`));
    asks[name] = world.cli('ask', '--timeout', '45s', '--session', 'one', '--tab', tab, `Help in the ${name}`);
    await eventually(async () => (await world.json('status')).asks.some((ask) => ask.tab === tab));
  }
  const view = await takeOver({}, 'Take over to help');
  const stage = stageOf(view);
  const waiting = async () => (await world.json('status')).asks.length;
  await click(view, 0);
  await view.keyboard.type('!123456\n');
  await press(stage, 'Done');
  await reads(stage, /Waiting for the tab to take 7 keys/);
  assert.deepEqual([await waiting(), await isPaused()], [2, true]);
  (await eventually(() => server.free))();
  assert.equal((await asks.first).code, 0);
  await gets({ first: '!123456' });

  await stage.waitFor({ state: 'hidden' });
  await view.getByText('Help in the first').waitFor({ state: 'detached' });
  await press(view, 'Take over to help');
  await click(view, 0);
  await view.keyboard.type('ab');
  await eventually(() => world.person.inside('second', () => document.forms[0].second.value === 'ab'));
  afar.drop();
  await reads(stage, /The agent is away/);
  await view.keyboard.type('cde');
  afar.cut = false;
  await reads(stage, /3 keys may not have reached the tab[^]*You have this tab/);
  await press(stage, 'Done');
  await reads(stage, /You still have the tab/);
  assert.deepEqual([await waiting(), await isPaused()], [1, true]);
  await view.keyboard.type('cde\n');
  await gets({ first: '!123456' }, { second: 'abcde' });
  await press(stage, 'OK');
  await press(stage, 'Done');
  assert.equal((await asks.second).code, 0);
});

test('a take-over outlasts its popup, a reload and a crash of Chrome, and leaves a pause standing', async () => {
  const popup = world.site.url('popup', form('<button type="button" onclick="window.close()">Allow</button>'));
  await open('opener', form(`<button type="button" onclick="window.open('${popup}')">Sign in with…</button>`, '<input name="word">'));
  const view = await takeOver();
  const stage = stageOf(view);
  const words = [];
  const stillWorks = async (word) => {
    await reads(stage, /^one\s+opener[^]*You have this tab/);
    assert.equal(await isPaused(), true);
    await click(view, 1);
    await view.keyboard.press('Control+a');
    await view.keyboard.type(`${word}\n`);
    words.push({ word });
    await gets(...words);
  };
  await click(view, 0);
  await press(stage, 'popup');
  await reads(stage, /^one\s+popup[^]*You have this tab/);
  await click(view, 0);
  await stillWorks('popup');
  await view.reload();
  await stillWorks('reload');

  // Chrome saves its tabs a few seconds after they change.
  const sessions = path.join(world.profile, 'Default', 'Sessions');
  await eventually(() => fs.readdirSync(sessions).some((name) => name.startsWith('Session') && fs.readFileSync(path.join(sessions, name)).includes('/popup')));
  const pid = await world.chromePid();
  process.kill(pid, 'SIGKILL');
  await reads(stage, /Chrome is away/);
  await world.meetChromeAfter(pid);
  await reads(stage, /Chrome has restarted/);
  await stillWorks('crash');

  await world.person.ungroups((await world.person.tab('opener')).id);
  await reads(stage, /closed or taken back. The session stays paused/);
  await world.ok('pause', '--session', 'one');
  await press(stage, 'Hand back');
  await stage.waitFor({ state: 'hidden' });
  await reads(card(view, 'one'), /paused/);
  assert.deepEqual([await isPaused(), view.complaints], [true, []]);
});
