// The dashboard's History and Replay, and what Gate 0 needs the person for. The agent's day is not the browser's.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after } from 'node:test';
import { promisify } from 'node:util';
import { Afar, turns } from '../world/afar.js';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { soon } from '../world/wait.js';
import { inProject } from '../world/world.js';

const ZONE = 'Europe/Berlin';
const LONDON = { timezoneId: 'Europe/London', locale: 'en-US' };
const PHONE = { ...LONDON, viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true, colorScheme: 'dark' };

const afar = new Afar();
after(() => afar.stop());
const world = areaWorld((world) => {
  world.env.TZ = ZONE;
  world.configure('[verdicts]\npictures = true');
  return afar.start(world);
});

const reads = (locator, pattern) => soon(async () => assert.match(await locator.innerText(), pattern));
const totals = async (view) => (await view.locator('.totals strong').allInnerTexts()).map((text) => Number(text.replace(/\D/g, '')));
const fill = (program, record, how) => promisify(execFile)('go', ['run', program, path.join(world.home, record), how], { cwd: inProject('') });
const job = (session, script) => world.cli('gate0', '--session', session, '--background', '--open', world.site.url('work'), '--', 'sh', '-c', script);

async function openHistory(options) {
  const view = await afar.open(options);
  await view.getByRole('link', { name: 'History' }).click();
  return view;
}

test('a run shows its attempts and its picture, and filters outlast a reload and follow Back', async () => {
  const { person, site } = world;
  const view = await openHistory(LONDON);
  const gate = view.getByRole('region', { name: 'Gate 0' });
  await reads(gate, /Times are in Europe\/Berlin[^]*No run in the last 24 hours/);
  const title = 'Node.js vs C#: which is faster?';
  await world.ok('open', site.url('work', `<body style="background: green"><script>document.title = "${title}"</script>`), '--session', 'worker', '--wait');
  await person.opens(site.url('mine', '<script>document.title = "Secret plans"</script>'));
  const codes = [];
  for (const flags of [['--no-recover'], [], []]) codes.push((await world.cli('gate0', '--session', 'worker', '--title', 'Node', ...flags)).code);
  assert.deepEqual(codes, [1, 0, 0]);
  await soon(async () => assert.deepEqual(await totals(view), [1, 1, 1]));

  await gate.locator('summary', { hasText: 'recovered' }).click();
  await reads(gate, /Looked, and found a tab of yours[^]*forward, and found “Node.js vs C#: which is faster\?”/);
  await view.getByLabel('Filter by outcome').selectOption('failed');
  await view.reload();
  await soon(async () => assert.deepEqual(await totals(view), [0, 0, 1]));
  await gate.locator('summary', { hasText: 'front tab not owned' }).click();
  await turns(gate.locator('canvas'), 'green');
  assert.doesNotMatch(await view.locator('main').textContent(), /Secret plans|\/mine/);
  await view.goBack();
  await soon(async () => assert.deepEqual(await totals(view), [1, 1, 1]));
  assert.deepEqual(view.complaints, []);
});

test('the chart and its list equal the command, by touch and by keyboard', async () => {
  await fill('./e2e/bench/fill', 'verdicts.db', '9000');
  const summary = (...flags) => world.json('verdicts', '--summary', ...flags);
  const view = await openHistory(PHONE);
  await soon(async () => {
    await view.reload(); // A run leaves the range every 30 s.
    const [days] = await Promise.all([summary('--since', '24h'), view.locator('.bars').waitFor()]);
    assert.deepEqual(await totals(view), ['clean', 'recovered', 'failed'].map((outcome) => days.reduce((sum, day) => sum + day[outcome], 0)));
  });

  await view.getByLabel('Filter by session').selectOption('chat-0');
  await view.getByRole('button', { name: '30 days' }).tap();
  await view.getByLabel('Filter by outcome').selectOption('failed');
  await soon(async () => assert.deepEqual([await view.locator('.bar').count(), (await totals(view))[0]], [31, 0]));
  const shows = async ({ date, failed }) => {
    const label = new Date(date).toLocaleDateString('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });
    await reads(view.locator('.chosen'), new RegExp(`^${label}: 0 clean, 0 recovered, ${failed} failed \\(.*timeout`));
  };
  const [, yesterday, before] = await summary('--session', 'chat-0');
  const bar = view.locator('.bar').nth(29);
  assert.ok((await bar.boundingBox()).width >= 24);
  await bar.tap();
  await shows(yesterday);
  await view.getByRole('button', { name: 'Older runs' }).tap();
  await soon(async () => assert.equal(await view.locator('.runs > li').count(), yesterday.failed));
  await bar.press('ArrowLeft');
  await shows(before);
  assert.equal(await view.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
});

test('a failed job is on top of a list that was read further, moves no open run, and has its link', async () => {
  const view = await openHistory(LONDON);
  await view.getByRole('button', { name: 'Older runs' }).click();
  const read = view.locator('summary').nth(3);
  await read.click();
  const [row, rows] = [await read.elementHandle(), view.locator('.runs > li')];
  await soon(async () => assert.equal(await rows.count(), 125));
  const { y } = await row.boundingBox();
  assert.equal((await job('poster', 'echo "no <b>Post</b> button" >&2; exit 3')).code, 3);
  await reads(rows.first(), /job failed: exit code 3\s+poster/);
  assert.ok(Math.abs((await row.boundingBox()).y - y) < 1);

  await view.getByLabel('Filter by outcome').selectOption('recovered');
  await view.getByRole('link', { name: 'Now' }).click();
  const need = view.locator('.need', { hasText: 'A job of poster failed, with exit code 3.' });
  await need.getByRole('link', { name: 'See the runs' }).click();
  await view.locator('summary', { hasText: 'job failed' }).click();
  await reads(rows.first(), /no <b>Post<\/b> button/);
  await view.goBack();
  await need.waitFor();
  await job('poster', 'true');
  await need.waitFor({ state: 'detached' });
});

test('an expired login is put right with "Open and sign in"', async () => {
  const { site } = world;
  const form = site.url('door', `<input type="password" autofocus oninput="localStorage.word = value">`);
  const inbox = site.url('inbox', `<script>if (localStorage.word !== 'sesame') location.replace(${JSON.stringify(form)})</script>`);
  const run = async () => JSON.parse((await world.cli('gate0', '--session', 'daily', '--background', '--open', inbox, '--json')).out).reason;
  assert.equal(await run(), 'signed_out');
  const view = await afar.open(LONDON);
  await reads(view.locator('.needs').first(), /daily is signed out of \S+\/inbox/);
  await view.getByRole('button', { name: 'Open and sign in' }).click();
  await reads(view.locator('#stage'), /\/door[^]*You have this tab/);
  await soon(async () => assert.ok(await world.person.inside('door', () => document.querySelector('input').focus() ?? true)));
  await view.keyboard.type('sesame');
  await view.getByRole('button', { name: 'Hand back' }).click();
  await soon(async () => assert.equal((await world.json('status')).sessions.find(({ name }) => name === 'daily').paused, false));
  assert.equal(await run(), 'ok');
  await view.getByText('is signed out of').waitFor({ state: 'detached' });
});

test('a damaged record is named as that, and not as having no runs', async () => {
  const view = await openHistory(LONDON);
  await view.locator('.bars').waitFor();
  for (const suffix of ['-wal', '-shm']) fs.rmSync(path.join(world.home, `verdicts.db${suffix}`), { force: true });
  fs.writeFileSync(path.join(world.home, 'verdicts.db'), 'junk'.repeat(2000));
  const gate = view.getByRole('region', { name: 'Gate 0' });
  await reads(gate, /The record of verdicts is damaged[^]*tabwarden repair/);
  assert.doesNotMatch(await gate.innerText(), /No run/);
  await world.ok('repair');
  await reads(gate, /No run in the last 24 hours/);
});

test('Replay opens a finished session at a time, and steps through it by keyboard and by touch', async () => {
  const start = new Date(Date.now() - 2 * 86_400_000).setUTCHours(10, 0, 0, 0);
  await fill('./e2e/dashboard/story', 'activity.db', new Date(start).toISOString());
  const wallClock = (minutes) => new Date(start + minutes * 60_000).toLocaleString('sv', { timeZone: ZONE }).slice(0, 16).replace(' ', 'T');
  const view = await afar.open(LONDON);
  const told = view.locator('.told');
  await view.getByRole('link', { name: 'Replay' }).click();
  await reads(told, /\S/);
  const page = await world.page('live', world.site.url('fresh', `<body style="background: blue"><button onclick="fetch('save', { method: 'POST' })">Save</button>`));
  await page.click('button');
  await view.locator('.step.change', { hasText: /live sent “Save” POST \S+ 200/ }).click();
  await turns(view.locator('.frame canvas'), 'blue');

  await view.getByLabel('Session', { exact: true }).selectOption('crm');
  await view.getByLabel('From').fill(wallClock(10));
  await reads(told, /^crm did click “<b>Row 10<\/b>”/);
  await view.getByRole('button', { name: 'Later' }).click();
  await view.locator('.step', { hasText: 'Row 148<' }).click();
  for (let presses = 0; presses < 2; presses++) await view.keyboard.press('ArrowDown');
  await reads(view.locator('.step:focus'), /did click “<b>Row 150/);
  await turns(view.locator('.frame canvas'), 'red');
  await view.keyboard.press('ArrowRight');
  await view.reload();
  await reads(view.locator('.told.change'), /sent “<b>Row 150<\/b>” POST \S+\/150 302/);
  assert.deepEqual([await view.locator('.step.change').count(), await view.locator('main b').count(), view.complaints], [2, 0, []]);

  const phone = await afar.open(PHONE);
  await phone.getByRole('link', { name: 'Replay' }).tap();
  await phone.getByLabel('Session', { exact: true }).selectOption('crm');
  await phone.getByRole('button', { name: 'Changes only' }).tap();
  await turns(phone.locator('.frame canvas'), 'green');
  assert.equal(await phone.locator('.step').count(), 2);
  await phone.getByRole('button', { name: 'Previous step' }).tap();
  await turns(phone.locator('.frame canvas'), 'red');
  await phone.getByRole('button', { name: 'Changes only' }).tap();
  await reads(phone.locator('.steps'), /Row 149/);
  await reads(phone.locator('.told'), /sent “<b>Row 150/);
  assert.equal(await phone.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
});
