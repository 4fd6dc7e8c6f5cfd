// Unmodified clients work in their own tabs as they would on a bare port.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import puppeteer from 'puppeteer-core';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually, soon, times } from '../world/wait.js';
import { PLAYWRIGHT_MCP, inProject, sharedWorld } from '../world/world.js';

const downloads = () => path.join(world.dir, 'Downloads');
const world = sharedWorld((world) => {
  fs.mkdirSync(downloads());
  fs.mkdirSync(path.join(world.profile, 'Default'), { recursive: true });
  fs.writeFileSync(path.join(world.profile, 'Default/Preferences'), JSON.stringify({ download: { default_directory: downloads() } }));
  return world.start();
});

function busyPage() {
  const frame = world.site.elsewhere('frame', `<button onclick="this.textContent = 'clicked'">in frame</button> <a href=/framed.txt>file</a>`);
  return world.site.url('work', `<iframe src="${frame}"></iframe> <input type=file> <a href=/report.txt>file</a> <a id=away target=_blank href=/away.txt>file</a>
    <script>new Worker(URL.createObjectURL(new Blob(['self.answer = 42'])))</script>`);
}

test('Playwright: frames, workers, dialogs, uploads, interception, screenshots', async () => {
  const mine = await world.person.opens(world.site.url('mine'));
  const page = await world.page('one', busyPage());
  const button = page.frameLocator('iframe').locator('button');
  await button.click();
  assert.equal(await button.textContent(), 'clicked');
  await soon(async () => assert.equal(await page.workers()[0].evaluate(() => self.answer), 42));

  page.once('dialog', (dialog) => dialog.accept('Ada'));
  assert.equal(await page.evaluate(() => prompt('Name?')), 'Ada');

  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.click('input')]);
  await chooser.setFiles(inProject('go.mod'));
  assert.match(await page.$eval('input', (input) => input.files[0].text()), /^module/);

  await page.route('**/api', (route) => route.fulfill({ body: 'intercepted' }));
  assert.equal(await page.evaluate(async () => (await fetch('/api')).text()), 'intercepted');
  assert.equal((await page.screenshot({ fullPage: true })).toString('latin1', 1, 4), 'PNG');

  const session = await page.context().newCDPSession(page);
  assert.equal((await session.send('Runtime.evaluate', { expression: 'document.title' })).result.value, 'work');
  assert.equal(await world.person.front(), mine);
});

test("each download reaches its owner, and the person's keeps its name and folder", async () => {
  const page = await world.page('one', busyPage());
  const heard = [];
  page.on('download', (download) => heard.push(download.suggestedFilename()));
  await world.person.opens(world.site.url('bank', '<a href=/statement.txt></a><script>document.links[0].click()</script>'));
  await soon(() => assert.deepEqual(fs.readdirSync(downloads()), ['statement.txt']));
  const links = { 'report.txt': page.locator('a').first(), 'framed.txt': page.frameLocator('iframe').locator('a'), 'away.txt': page.locator('#away') };
  for (const [name, link] of Object.entries(links)) {
    const [download] = await Promise.all([page.waitForEvent('download'), link.click()]);
    assert.equal(fs.readFileSync(await download.path(), 'utf8'), `the text of ${name}`);
  }
  assert.deepEqual(heard, Object.keys(links));
  assert.deepEqual(fs.readdirSync(downloads()), ['statement.txt']);
});

test("the person's dialogs, colour scheme and window are left alone", async () => {
  const { person } = world;
  const mine = await person.opens(world.site.url('mine'));
  const surroundings = () => person.inside(mine, () => [matchMedia('(prefers-color-scheme: dark)').matches, outerWidth, outerHeight, screenX]);
  const before = await surroundings();
  const page = await world.page('one', world.site.url('work'));
  await page.emulateMedia({ colorScheme: before[0] ? 'light' : 'dark' });
  await page.setViewportSize({ width: 400, height: 300 });
  assert.deepEqual(await page.evaluate(() => [matchMedia('(prefers-color-scheme: dark)').matches, innerWidth]), [!before[0], 400]);
  assert.deepEqual(await surroundings(), before);

  const bank = await person.wire.enter((await person.tab(await person.opens(world.site.elsewhere('bank')))).targetId);
  await bank.call('Page.enable');
  const answer = bank.run(() => confirm('Send the money?'));
  await eventually(() => person.wire.heard.some(({ method }) => method === 'Page.javascriptDialogOpening'));
  await (await world.page('two', world.site.url('more'))).click('button');
  await bank.call('Page.handleJavaScriptDialog', { accept: true });
  assert.equal(await answer, true); // Playwright would have dismissed it.
});

test('Puppeteer works in its own tabs, and follows hand-overs', async () => {
  const { person } = world;
  const mine = await person.opens(world.site.url('mine'));
  await world.ok('open', world.site.url('earlier', `<button onclick="window.open('/popup')">open</button>`), '--session', 'one');
  const browser = await puppeteer.connect({ browserWSEndpoint: await world.endpoint('one'), downloadBehavior: { policy: 'allow', downloadPath: path.join(world.dir, 'got') } });
  const titles = async () => (await Promise.all((await browser.pages()).map((page) => page.title()))).sort();
  await soon(async () => assert.deepEqual(await titles(), ['earlier']));
  const [earlier] = await browser.pages();
  const [popup] = await Promise.all([new Promise((resolve) => earlier.once('popup', resolve)), earlier.click('button')]);
  await popup.close();

  const page = await browser.newPage();
  await page.setRequestInterception(true);
  page.on('request', (request) => (request.url().endsWith('/api') ? request.respond({ body: 'intercepted' }) : request.continue()));
  await page.goto(busyPage());
  await page.bringToFront();
  assert.equal(await page.evaluate(async () => (await fetch('/api')).text()), 'intercepted');
  assert.equal(await (await page.waitForFrame((frame) => frame.url().endsWith('/frame'))).title(), 'frame');
  await soon(async () => assert.equal(await page.workers()[0].evaluate(() => self.answer), 42));
  assert.ok((await page.screenshot()).length > 0);
  await page.click('a');
  await soon(() => assert.deepEqual(fs.readdirSync(path.join(world.dir, 'got')), ['report.txt']));
  assert.equal(await person.front(), mine);

  await person.groups(mine, 'Claude · one');
  await soon(async () => assert.deepEqual(await titles(), ['earlier', 'mine', 'work']));
  await person.ungroups(mine);
  await soon(async () => assert.deepEqual(await titles(), ['earlier', 'work']));
  await browser.close();
  assert.equal((await person.tabs()).length, 4);
});

test('two chats in one folder work at once while the person types', linuxOnly, async () => {
  const folder = path.join(world.dir, 'my project');
  fs.mkdirSync(folder);
  const chats = await Promise.all(times(2, () => world.chat([], PLAYWRIGHT_MCP, folder)));
  const work = async (use, i) => {
    await use('browser_navigate', { url: world.site.url(`first-${i}`) });
    await use('browser_tabs', { action: 'new' });
    await use('browser_navigate', { url: world.site.url(`second-${i}`) });
    await use('browser_click', { element: 'the button', target: 'button' });
    await use('browser_take_screenshot');
    await use('browser_tabs', { action: 'select', index: 0 });
    const seen = (await use('browser_tabs', { action: 'list' })).match(/(?<=\/)(first-\d|second-\d|letter)/g);
    assert.deepEqual([...new Set(seen)], [`first-${i}`, `second-${i}`]);
  };
  const typing = await world.person.typesDuring(world.site.url('letter'), () => Promise.all(chats.map(work)));
  assert.deepEqual([typing.lost, typing.inFront], [0, true]);
  const expected = times(2, (i) => ({ name: i ? `my-project-${i + 1}` : 'my-project', tabs: 2, clients: 1, chats: 1 }));
  assert.deepEqual((await world.json('status')).sessions.map(({ name, tabs, clients, chats }) => ({ name, tabs, clients, chats })), expected);
});
