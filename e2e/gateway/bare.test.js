// Where a client could tell the gateway from a bare port, and must not.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import path from 'node:path';
import puppeteer from 'puppeteer-core';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { EXTENSION_ID } from '../world/world.js';

const world = areaWorld();

/** A site with replies of its own, under a name that no other test's tabs use. */
async function serve(name, handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.afterTest(() => server.close().closeAllConnections());
  return `http://${name}.localhost:${server.address().port}`;
}

test('a folder is uploaded from a tab behind, with its paths', async () => {
  const folder = path.join(world.dir, 'album');
  fs.mkdirSync(path.join(folder, 'inner'), { recursive: true });
  for (const name of ['a.txt', 'inner/b.txt']) fs.writeFileSync(path.join(folder, name), name);
  const page = await world.page('one', world.site.url('work', '<input id=folder type=file webkitdirectory> <input id=file type=file>'));
  const mine = await world.person.opens(world.site.url('mine'));
  await world.person.activations();
  await page.setInputFiles('#file', path.join(folder, 'a.txt'));
  assert.deepEqual(await world.person.activations(), []);
  await page.setInputFiles('#folder', folder);
  assert.deepEqual(await page.$eval('#folder', ({ files }) => [...files].map((file) => file.webkitRelativePath).sort()), ['album/a.txt', 'album/inner/b.txt']);
  assert.equal(await world.person.front(), mine);
});

test('a popup with an opener waits until the client has set it up', async () => {
  const context = await world.playwright('one');
  await context.addInitScript('window.mark = 1');
  const page = await context.newPage();
  await page.goto(world.site.url('work'));
  for (let round = 0; round < 3; round++) assert.equal(await page.evaluate(() => window.open('').mark), 1);
  const [dialog, popup, answer] = [context.waitForEvent('dialog'), page.waitForEvent('popup'), page.evaluate(() => window.open('').prompt('Name?'))];
  await (await dialog).accept('Ada');
  assert.equal(await answer, 'Ada');
  await popup;
});

test('a popup whose response is empty finishes loading, and its network goes idle', async () => {
  const handle = ({ url }, response) => (url === '/plain' ? response : response.setHeader('Content-Type', 'text/html')).end();
  const [own, other] = [await serve('empty', handle), await serve('other', handle)];
  const page = await world.page('one', `${own}/html`);
  const finished = [];
  page.context().on('requestfinished', (request) => request.isNavigationRequest() && finished.push(request.url()));
  const idle = [];
  const [withOpener, noOpener, scriptsClick] = [(url) => void window.open(url), (url) => void window.open(url, '', 'noopener'), () => document.links[0].click()];
  for (const [url, ways] of [[`${own}/plain`, [withOpener, scriptsClick, undefined]], [`${other}/html`, [withOpener, noOpener]]])
    for (const open of ways) {
      await page.setContent(`<a target=_blank href=${url}>go</a>`);
      const [popup] = await Promise.all([page.waitForEvent('popup'), open ? page.evaluate(open, url) : page.click('a')]);
      for (const state of ['domcontentloaded', 'load']) await popup.waitForLoadState(state);
      assert.equal(popup.url(), url);
      await soon(() => assert.deepEqual(finished, [url], `${url} by ${open}`));
      finished.length = 0;
      idle.push(popup.waitForLoadState('networkidle').then(() => popup.close()));
    }
  await Promise.all(idle);
});

test("another site's frame that goes away fails no call of its page", async () => {
  const page = await world.page('one', world.site.url('work'));
  for (let round = 0; round < 5; round++) {
    await page.setContent(`<iframe src="${world.site.elsewhere('banner')}"></iframe>`);
    await assert.doesNotReject(Promise.all([page.evaluate(() => document.querySelector('iframe').remove()), page.addInitScript('1')]));
  }
});

test('cancelling a finished download does nothing', async () => {
  const page = await world.page('one', world.site.url('work', '<a href=/report.txt>file</a>'));
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('a')]);
  await download.path();
  await download.cancel();
  assert.equal(fs.readFileSync(await download.path(), 'utf8'), 'the text of report.txt');
});

test("going back returns, with the page's frames, and the person's own Back still uses the cache", async () => {
  const { person } = world;
  const html = (url) => `<title>${url}</title><script>onpageshow = (e) => (window.cached = e.persisted)</script>${url === '/first' ? '<iframe src=/inner></iframe>' : ''}<button>${url}</button>`;
  const site = await serve('history', (request, response) => response.setHeader('Content-Type', 'text/html').end(html(request.url)));
  const page = await world.page('one', `${site}/first`);
  await page.goto(`${site}/second`);
  await page.goBack();
  assert.equal(await page.frameLocator('iframe').locator('button').textContent(), '/inner');

  const mine = await person.opens(`${site}/mine`);
  const moveOn = async () => {
    await person.inside(mine, () => void location.assign('/next'));
    await eventually(async () => (await person.tab(mine)).title === '/next' && (await person.tab(mine)).status === 'complete');
  };
  await moveOn();
  await person.inside(mine, () => history.back());
  await eventually(() => person.inside(mine, () => window.cached));
  await moveOn();
  await person.groups(mine, 'Claude · one');
  const given = await eventually(() => page.context().pages().find((page) => page.url().endsWith('/next')));
  await given.goBack();
  assert.equal(await given.textContent('button'), '/mine');
});

test("a site's worker obeys a session while only that session's tabs use the site", async () => {
  const worker = "onfetch = (e) => e.respondWith(fetch(e.request).catch(() => new Response('offline')))";
  const site = await serve('app', ({ url }, response) => {
    response.setHeader('Cache-Control', 'no-store').setHeader('Content-Type', url === '/worker.js' ? 'text/javascript' : 'text/html');
    response.end({ '/worker.js': worker, '/data': 'online' }[url] ?? "<script>navigator.serviceWorker.register('/worker.js')</script>");
  });
  const fetchData = () => fetch('/data').then((reply) => reply.text());
  const page = await world.page('one', `${site}/work`);
  const context = page.context();
  await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  await page.reload();
  await context.route('**/data', (route) => route.fulfill({ body: 'routed' }));
  assert.equal(await page.evaluate(fetchData), 'routed');
  assert.equal(await context.serviceWorkers()[0].evaluate(() => typeof self.onfetch), 'function');
  assert.deepEqual(await (await world.wire('two')).targets('service_worker'), []);

  const mine = await world.person.opens(`${site}/mine`);
  await eventually(() => context.serviceWorkers().length === 0);
  assert.equal(await world.person.inside(mine, fetchData), 'online');
  await world.person.closes(mine);
  await eventually(() => context.serviceWorkers().length === 1);
  await context.unrouteAll();
  await context.setOffline(true);
  assert.equal(await page.evaluate(fetchData), 'offline');

  // A client that never answers must not hang a tab of the person's that is only on its way there.
  await context.setOffline(false);
  await context.route('**/stuck', () => {});
  await world.person.opens(`${site}/stuck`);
});

test("one new tab opens though the extension's worker stops at that moment", async () => {
  const context = await world.playwright('one');
  for (let round = 1; round <= 2; round++) {
    const { targetId } = await eventually(async () => (await world.person.wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID)));
    const stop = () => world.person.wire.call('Target.closeTarget', { targetId });
    await (round % 2 ? stop().then(() => context.newPage()) : Promise.all([context.newPage(), stop()]));
    await world.ready();
    await soon(async () => assert.deepEqual((await world.person.tabs()).map(({ group }) => group), [undefined, ...Array(round).fill('Claude · one')]));
  }
});

test('a tab that is taken back while the strip cannot be read is lost to its session all the same', async () => {
  const { person } = world;
  const page = await (await world.wire('one')).newTab(world.site.url('work'));
  await eventually(async () => (await page.run(() => document.title)) === 'work');
  const { targetId } = (await person.wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID));
  const worker = await person.wire.enter(targetId);
  world.afterTest(() => worker.leave());
  await worker.run(() => {
    const { getTargets } = chrome.debugger;
    chrome.debugger.getTargets = () => ((chrome.debugger.getTargets = getTargets), Promise.reject(new Error('a passing fault')));
  });
  await person.ungroups((await person.tab('work')).id);
  await soon(() => assert.rejects(page.run(() => 1), /not found/));
  assert.match(world.log, /in doubt.*a passing fault/);
});

test('a pause lets no script through, and clients that were refused work again after it', async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('first'));
  await page.context().addInitScript('window.mark = 1');
  const browser = await puppeteer.connect({ browserWSEndpoint: await world.endpoint('one'), defaultViewport: null });
  world.afterTest(() => browser.disconnect());
  const [[puppet], wire] = [await browser.pages(), await world.wire('one')];
  const raw = await wire.enter((await wire.targets())[0].targetId);
  await world.ok('pause', '--session', 'one');
  world.afterTest(() => world.ok('resume'));

  const paused = /has paused session/;
  await person.updates((await person.tab('first')).id, { url: site.url('second') });
  await page.waitForURL(/second/);
  await assert.rejects(page.click('button'), paused);
  await assert.rejects(puppet.click('button'), paused);
  assert.ok((await raw.call('Runtime.evaluate', { expression: 'const module = {}; document.title = "harmed"' })).exceptionDetails);
  await assert.rejects(raw.call('Page.addScriptToEvaluateOnNewDocument', { source: 'document.title = "harmed"', runImmediately: true }), paused);
  await assert.rejects(raw.call('FedCm.selectAccount', { dialogId: '1', accountIndex: 0 }), paused);
  await person.groups(await person.opens(site.url('gift')), 'Claude · one');
  await eventually(async () => (await wire.targets()).length === 2);
  assert.equal(await person.inside('second', () => document.title), 'second');

  await world.ok('resume');
  await page.click('button');
  await puppet.click('button');
  assert.equal(await page.textContent('button'), '2');
  const gift = await eventually(() => page.context().pages().find((page) => page.url().endsWith('/gift')));
  assert.equal(await gift.evaluate(() => window.mark), 1);
});
