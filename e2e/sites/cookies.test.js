// What a session gets of the person's cookies, storage and files, and what the record says of it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { once } from 'node:events';
import { after } from 'node:test';
import { pathToFileURL } from 'node:url';
import puppeteer from 'puppeteer-core';
import { WebSocketServer } from 'ws';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually, soon, times } from '../world/wait.js';
import { Wire } from '../world/wire.js';
import { BINARY, PLAYWRIGHT_MCP } from '../world/world.js';

const world = areaWorld();

const at = (host, name, html) => world.site.url(name, html).replace('127.0.0.1', `${host}.localhost`);
const named = (cookies) => cookies.map(({ domain, name }) => `${domain} ${name}`).sort();
const jar = async () => named((await world.person.wire.call('Storage.getCookies')).cookies);
const record = async (session, ...kinds) => (await world.json('activity', '--session', session, '--limit', 0)).filter(({ kind }) => kinds.includes(kind));

/** Leaves the person with these cookies alone. */
async function signIn(...cookies) {
  await world.person.wire.call('Storage.clearCookies');
  await world.person.wire.call('Storage.setCookies', { cookies: cookies.map((cookie) => ({ name: 'session', value: 'SECRET', httpOnly: true, ...cookie })) });
}

/** Changes the settings, and waits until the agent has them. Each test has sessions of its own, since it may start under the last one's rules. */
async function withRules(rules, inForce) {
  world.configure(rules);
  world.afterTest(() => world.configure());
  await eventually(inForce);
}

test("deleting a cookie by name reaches the session's own app and spares other sites, and a chat's list has no closed one", async () => {
  await signIn({ domain: 'bank.localhost' }, { domain: 'shop.localhost' }, { domain: 'api.shop.localhost' });
  const use = await world.chat(['--session', 'chat'], [...PLAYWRIGHT_MCP, '--caps', 'storage']);
  await use('browser_navigate', { url: at('shop', 'app') });
  await assert.rejects(use('browser_cookie_delete', { name: 'session' }), /tabwarden: .*shop\.localhost are deleted.*bank\.localhost, where this session has no tab/);
  assert.deepEqual(await jar(), ['bank.localhost session']);

  const context = await world.playwright('script');
  await context.addCookies([{ name: 'made', value: '1', url: at('far', '') }, ...(await context.cookies(at('bank', '')))]);
  await context.clearCookies({ name: 'made' });
  await assert.rejects(context.clearCookies({ domain: 'bank.localhost' }), /"clear_data"/);

  const browser = await puppeteer.connect({ browserWSEndpoint: await world.endpoint('script') });
  world.afterTest(() => browser.disconnect());
  const page = await browser.newPage();
  await page.setCookie({ name: 'early', value: '1', url: at('far', '') }); // It deletes the cookie first.
  await page.goto(at('shop', 'app', '<script>document.cookie = "own=1"</script>'));
  assert.deepEqual(await jar(), ['bank.localhost session', 'far.localhost early', 'shop.localhost own']);
  await page.deleteCookie({ name: 'own' }, { name: 'early', url: at('far', '') });
  await assert.rejects(page.deleteCookie({ name: 'session', domain: 'BANK.localhost' }), /no tab/);
  await assert.rejects(browser.deleteCookie(...(await browser.cookies())), /no tab/);
  const raw = await page.createCDPSession();
  await assert.rejects(raw.send('Page.deleteCookie', { cookieName: 'session', url: at('bank', '') }), /no tab/);
  assert.deepEqual(await jar(), ['bank.localhost session']);

  await withRules('[session.script]\nallow = ["clear_data"]', () => context.clearCookies({ name: 'session' }).then(() => true));
  assert.deepEqual(await jar(), []);
  assert.deepEqual((await record('chat', 'cookies')).map(({ why, site }) => `${why}: ${site}`), [
    'read: api.shop.localhost, bank.localhost, shop.localhost',
    'deleted: api.shop.localhost, shop.localhost',
  ]);

  await signIn({ domain: 'bank.localhost' }, { domain: 'shop.localhost', value: 'OURS' });
  assert.match(await use('browser_cookie_list'), /SECRET/);
  await withRules('[session.chat]\ndeny = ["bank.localhost"]', async () => !/SECRET|bank/.test(await use('browser_cookie_list')));
  assert.match(await use('browser_cookie_list'), /OURS/);
  await use('browser_cookie_delete', { name: 'session' });
  await assert.rejects(use('browser_cookie_set', { name: 'session', value: '1', domain: 'bank.localhost' }), /closed to this session/);
  assert.deepEqual(await jar(), ['bank.localhost session']);
});

test("a closed site's cookies and storage are in no answer, and take no write", async () => {
  const inBank = { secure: true, sameSite: 'None', partitionKey: { topLevelSite: 'http://bank.localhost', hasCrossSiteAncestor: true } };
  const open = ['shop.localhost session', 'www.corp.localhost session'];
  const hosts = ['bank.localhost', 'my.bank.localhost', 'mail.localhost', '.corp.localhost', 'www.corp.localhost', 'shop.localhost'];
  await signIn(...hosts.map((domain) => ({ domain })), { domain: 'shop.localhost', name: 'framed', ...inBank });
  const mine = await world.person.opens(at('bank', 'mine'));
  await world.person.inside(mine, async () => {
    await (await caches.open('kept')).put('/statement', new Response('SECRET'));
    await new Promise((done) => (indexedDB.open('ledger').onsuccess = done));
  });
  const wire = await world.wire('one');
  const page = await wire.newTab(at('bank', 'before'));
  const seen = async () => named((await wire.call('Storage.getCookies')).cookies);
  assert.equal((await seen()).length, 7);
  const [bank, shop] = ['bank', 'shop'].map((host) => new URL(at(host, '')).origin);
  const [{ cacheId }] = (await eventually(() => page.call('CacheStorage.requestCacheNames', { securityOrigin: bank }))).caches;
  assert.equal((await page.call('CacheStorage.requestEntries', { cacheId })).returnCount, 1);
  await page.call('Page.navigate', { url: at('shop', 'work') });
  await eventually(async () => (await world.ok('tabs', '--session', 'one', '--json')).includes('shop.localhost'));

  const rules = '[session.one]\nallow = ["clear_data", "permissions"]\ndeny = ["bank.localhost", "hr.corp.localhost"]\nask = ["mail.localhost"]';
  await withRules(rules, async () => (await seen()).length < 7);
  assert.deepEqual(await seen(), open);
  assert.deepEqual(named((await page.call('Network.getAllCookies')).cookies), open);
  assert.deepEqual(named((await page.call('Network.getCookies', { urls: [bank, shop, at('www.corp', '')] })).cookies), open);
  await assert.rejects(page.call('CacheStorage.requestEntries', { cacheId }), /closed/);
  for (const [method, params] of [
    ['Storage.setCookies', (url) => ({ cookies: [{ name: 'new', value: '1', url }] })],
    ['Network.setCookie', (url) => ({ name: 'new', value: '1', url: shop, domain: new URL(url).hostname })],
    ['Network.deleteCookies', (url) => ({ name: 'new', url })],
    ['CacheStorage.requestCacheNames', (origin) => ({ storageKey: `${origin}/` })],
    ['IndexedDB.requestDatabaseNames', (origin) => ({ storageBucket: { storageKey: `${origin}/` } })],
    ['DOMStorage.getDOMStorageItems', (securityOrigin) => ({ storageId: { securityOrigin, isLocalStorage: true } })],
    ['Storage.getUsageAndQuota', (origin) => ({ origin })],
    ['Storage.clearDataForOrigin', (origin) => ({ origin, storageTypes: 'local_storage' })],
    ['Browser.grantPermissions', (origin) => ({ origin, permissions: [] })],
  ]) {
    await assert.rejects(page.call(method, params(bank)), /tabwarden: .* bank\.localhost is closed to this session by deny = "bank\.localhost"/, method);
    await assert.rejects(page.call(method, params(at('mail', '').slice(0, -1))), /needs the person's yes/, method);
    await assert.doesNotReject(page.call(method, params(shop)), method);
  }
  await assert.rejects(page.call('Storage.clearDataForOrigin', { origin: at('www.corp', ''), storageTypes: 'all' }), /hr\.corp\.localhost/);
  await wire.call('Storage.clearCookies');
  assert.deepEqual(await jar(), ['.corp.localhost session', 'bank.localhost session', 'mail.localhost session', 'my.bank.localhost session', 'shop.localhost framed']);

  const { browserContextId } = await wire.call('Target.createBrowserContext');
  await assert.rejects(wire.call('Storage.setCookies', { browserContextId, cookies: [{ name: 'new', value: '1', url: bank }] }), /closed/);
  await wire.call('Storage.setCookies', { browserContextId, cookies: [{ name: 'new', value: '1', url: shop }] });
  assert.deepEqual(named((await wire.call('Storage.getCookies', { browserContextId })).cookies), ['shop.localhost new']);
});

test("with `only`, the network's events show the cookies of the session's own sites and no others", async () => {
  const sent = [];
  const given = (request) => (request.headers.host.startsWith('app.') ? 'given=OURS' : 'given=SECRET');
  const server = createServer((request, response) => {
    sent.push(request.headers.cookie);
    response.writeHead(request.url === '/hop' ? 302 : 200, { 'Set-Cookie': given(request), Location: '/' }).end();
  });
  new WebSocketServer({ server }).on('headers', (headers, request) => (sent.push(request.headers.cookie), headers.push(`Set-Cookie: ${given(request)}`)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  after(() => (server.close(), server.closeAllConnections()));
  await signIn({ domain: 'app.corp.localhost', value: 'OURS' }, { domain: 'cdn.corp.localhost' });
  const wire = await world.wire('narrow');
  await withRules('[session.narrow]\nonly = ["app.corp.localhost"]', async () => (await wire.call('Storage.getCookies')).cookies.length === 1);
  const page = await wire.newTab(at('app.corp', 'work'));
  await eventually(async () => (await page.run(() => document.title)) === 'work');
  const mock = { responseCode: 200, responseHeaders: [{ name: 'Set-Cookie', value: 'mocked=1' }] };
  wire.on('Fetch.requestPaused', ({ requestId, request }) => {
    const [method, params] = request.url.endsWith('/mock') ? ['Fetch.fulfillRequest', mock] : ['Fetch.continueRequest', { interceptResponse: true }];
    page.call(method, { requestId, ...params }).catch(() => {}); // The tab may have closed.
  });
  await Promise.all(['Network', 'Fetch', 'Audits'].map((domain) => page.call(`${domain}.enable`)));
  for (const host of ['cdn', 'app'])
    await page.run(async (host) => {
      for (const path of ['hop', 'mock']) await fetch(`http://${host}/${path}`, { mode: 'no-cors', credentials: 'include' });
      await new Promise((onload) => document.body.append(Object.assign(document.createElement('iframe'), { src: `http://${host}/hop`, onload })));
      await new Promise((open) => (new WebSocket(`ws://${host}/`).onopen = ({ target }) => open(target.close())));
    }, `${host}.corp.localhost:${server.address().port}`);
  assert.deepEqual(sent.map((cookie) => cookie.includes('session=SECRET')), [...times(5, () => true), ...times(5, () => false)]);
  assert.deepEqual((await jar()).filter((cookie) => cookie.endsWith('mocked')), ['app.corp.localhost mocked']);
  const shown = () => new Set(wire.heard.filter((event) => JSON.stringify(event).includes('OURS')).map(({ method }) => method));
  await soon(() => {
    for (const method of ['Fetch.requestPaused', 'Network.requestWillBeSentExtraInfo', 'Network.responseReceivedExtraInfo'])
      assert.ok(shown().has(method), method);
  });
  assert.deepEqual(wire.heard.filter((event) => JSON.stringify(event).includes('SECRET')), []);

  const { resource } = await page.call('Network.loadNetworkResource', {
    url: `http://app.corp.localhost:${server.address().port}/`,
    frameId: page.targetId,
    options: { disableCache: true, includeCredentials: true },
  });
  assert.deepEqual(Object.keys(resource.headers).filter((name) => /location|cookie/i.test(name)), ['Location']);
});

/** Makes a folder with a page, a harmless file and a link to the home. */
function localFiles() {
  const folder = fs.mkdtempSync(path.join(world.dir, 'files-'));
  for (const [file, text] of [[`${world.home}/note.js`, 'top.read = "SECRET"'], [`${folder}/note.js`, 'top.read = "plain"'], [`${folder}/page.html`, '<body>local']])
    fs.writeFileSync(file, text);
  fs.symlinkSync(world.home, `${folder}/link`);
  return { folder, url: pathToFileURL(folder).href, home: pathToFileURL(world.home).href };
}

const loadScript = (src) => new Promise((done) => document.body.append(Object.assign(document.createElement('script'), { src, onload: () => done(window.read), onerror: () => done('failed') })));

for (const kind of ['shared', 'private'])
  test(`the home and the profile cannot be read through file:// in a ${kind} Chrome, and other files can`, async () => {
    const { url, home } = localFiles();
    const context = await world.playwright(await world.ok('endpoint', '--session', kind, ...(kind === 'private' ? ['--private'] : [])));
    const page = await context.newPage();
    const raw = await context.newCDPSession(page);
    for (const address of [
      `${home}/note.js`,
      `view-source:${home}/note.js`,
      `${url}/link/note.js`,
      `${url}/%2e%2e/%68ome/`,
      `FILE://localhost${world.home.replaceAll('/', '\\')}`,
      `file://${process.platform === 'darwin' ? '/System/Volumes/Data' : '/proc/self/root'}${world.home}/note.js`,
      pathToFileURL(`${world.profile}/Default/Cookies`).href,
    ])
      await assert.rejects(raw.send('Page.navigate', { url: address }), /tabwarden: .*which no session may use/, address);

    await page.goto(`${url}/page.html`);
    assert.equal(await page.evaluate(loadScript, 'link/note.js'), 'failed');
    assert.equal(await page.evaluate(loadScript, 'note.js'), 'plain');
    const text = (frame) => frame.evaluate(() => document.documentElement.innerText);
    for (const [file, shows] of [[`${home}/note.js`, false], [`${url}/note.js`, true]]) {
      const frame = await page.evaluateHandle((src) => new Promise((done) => document.body.append(Object.assign(document.createElement('iframe'), { src, onload: ({ target }) => done(target) }))), file);
      const [popup] = await Promise.all([context.waitForEvent('page'), page.evaluate((file) => void window.open(file), file)]);
      for (const part of [await frame.contentFrame(), popup]) assert.equal((await eventually(() => text(part))).includes('top.read'), shows, file);
      await popup.close();
    }
    await page.goto(pathToFileURL(world.dir).href);
    await Promise.all([page.waitForEvent('requestfailed'), page.click('a:text-is("home/")', { noWaitAfter: true })]);
    assert.ok((await record(kind, 'blocked')).some((event) => event.url === `${home}/`));
    assert.deepEqual((await record(kind, 'visited')).filter((event) => event.url.startsWith(home)), []);
  });

test("a private Chrome's other ways in lead to no hidden file either", async () => {
  const { url, home } = localFiles();
  const wire = await Wire.open(await world.ok('endpoint', '--session', 'old', '--private'));
  world.afterTest(() => wire.close());
  const { targetId } = await wire.call('Target.createTarget', { url: 'about:blank' });
  await assert.rejects(wire.call('Target.createTarget', { url: 'devtools://devtools/bundled/inspector.html' }), /can read any file/);
  await assert.rejects(wire.call('Target.openDevTools', { targetId }), /can read any file/);
  const { sessionId } = await wire.call('Target.attachToTarget', { targetId });
  const tunnel = (method, params) => wire.call('Target.sendMessageToTarget', { sessionId, message: JSON.stringify({ id: 1, method, params }) });
  await assert.rejects(tunnel('Page.navigate', { url: `${home}/note.js` }), /tabwarden's home/);
  await assert.rejects(tunnel('DOM.setFileInputFiles', { nodeId: 1, files: [world.home] }), /tabwarden's home/);
  await tunnel('Page.navigate', { url: `${url}/page.html` });
  await eventually(async () => (await wire.call('Target.getTargetInfo', { targetId })).targetInfo.url === `${url}/page.html`);
  await withRules('[session.old]\ndeny = ["bank.localhost"]', () => tunnel('Page.enable').then(() => false, ({ message }) => /site rules/.test(message)));
});

test('a local page that is handed over is guarded too, and the person can still read the home', async () => {
  const { url, home } = localFiles();
  const given = await world.person.opens(`${url}/page.html`);
  await world.ok('claim', given, '--session', 'heir');
  const [page] = (await world.playwright('heir')).pages();
  await eventually(async () => (await page.evaluate(loadScript, `${home}/note.js`)) === 'failed');
  assert.equal(await page.evaluate(loadScript, 'note.js'), 'plain');
  assert.match((await world.cli('open', `${home}/note.js`, '--session', 'heir')).err, /tabwarden's home/);

  const mine = await world.person.opens(`${home}/note.js`);
  await eventually(async () => (await world.person.inside(mine, () => document.body.innerText)).includes('SECRET'));
});

test('nothing of the home or the profile can be uploaded or downloaded over, and a download can be uploaded', async () => {
  const { folder } = localFiles();
  const form = world.site.url('form', '<input type=file><a href=report.txt>report</a>');
  const wire = await world.wire('files');
  const page = await wire.newTab(form);
  await eventually(() => page.run(() => !!document.querySelector('a')));
  const { result: { objectId } } = await page.call('Runtime.evaluate', { expression: 'document.querySelector("input")' });
  const drop = (files) => page.call('Input.dispatchDragEvent', { type: 'dragEnter', x: 9, y: 9, data: { items: [], files, dragOperationsMask: 1 } });
  for (const file of [`${world.home}/state.json`, `${folder}/link/note.js`, `${world.profile}/Default`, world.dir, folder]) {
    await assert.rejects(page.call('DOM.setFileInputFiles', { objectId, files: [file] }), /no session may use|closed to sessions/, file);
    await assert.rejects(drop([file]), /no session may use|closed to sessions/, file);
  }
  await drop([`${folder}/note.js`]);
  await assert.rejects(wire.call('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath: world.home }), /tabwarden's home/);

  await page.run(() => document.querySelector('a').click());
  const [download] = await eventually(async () => (await record('files', 'downloaded')).length > 0 && record('files', 'downloaded'));
  await page.call('DOM.setFileInputFiles', { objectId, files: [download.path] });
  assert.equal(await page.run(() => document.querySelector('input').files[0].text()), 'the text of report.txt');
  assert.deepEqual((await record('files', 'uploaded')).map(({ url, path }) => [url, path]), [[form, download.path]]);

  const use = await world.chat(['--session', 'clerk']);
  await use('browser_navigate', { url: form });
  await use('browser_click', { element: 'the input', target: 'input' });
  await assert.rejects(use('browser_file_upload', { paths: [`${world.home}/state.json`] }), /tabwarden's home/);
  await use('browser_file_upload', { paths: [download.path] });
  await assert.rejects(use('browser_evaluate', { function: '() => ""', filename: 'home/config.toml' }), /tabwarden's home/);
  assert.deepEqual((await record('clerk', 'uploaded')).map(({ path }) => path), [download.path]);
});

test('the record has each page, with no client too, and nothing that was typed or asked for', async () => {
  const follower = world.spawn(BINARY, ['activity', '--session', 'trail', '--follow', '--json']);
  let followed = '';
  follower.stdout.on('data', (text) => (followed += text));
  const visits = async () => (await record('trail', 'visited')).map(({ url, private: apart }) => url.split('/').pop() + (apart ? ' in private' : ''));
  await world.person.opens(world.site.url('mine'));
  await world.ok('open', world.site.url('first', '<body onload="setTimeout(() => location = \'second?q=SECRET\', 500)">'), '--session', 'trail');
  await soon(async () => assert.deepEqual(await visits(), ['first', 'second']));

  const context = await world.playwright('trail');
  const [page] = context.pages();
  await page.fill('textarea', 'SECRET');
  await page.evaluate(() => history.pushState(null, '', 'third#SECRET'));
  const apart = await (await context.browser().newContext()).newPage();
  await apart.goto(world.site.url('fourth?SECRET', ''));
  await Promise.all([apart.waitForEvent('download').then((download) => download.path()), apart.evaluate(() => void (location = 'file.txt'))]);
  await soon(async () => assert.deepEqual(await visits(), ['first', 'second', 'third', 'fourth in private']));
  await soon(async () => assert.equal((await record('trail', 'downloaded')).length, 1));

  const wire = await world.wire('trail');
  for (let i = 0; i < 50; i++) await assert.rejects(wire.call('Browser.crash'), /beyond this session/);
  await soon(async () => assert.deepEqual((await record('trail', 'refused')).filter(({ method }) => method === 'Browser.crash').map(({ count }) => count), [50]));
  assert.match(await world.ok('activity', '--since', '1h'), /trail +refused +Browser\.crash .*\(50 times since /);
  await eventually(() => followed.includes('"count":49') || followed.match(/Browser\.crash/g).length > 1);
  follower.kill('SIGINT');
  assert.equal(await follower.ended, 0);
  assert.match(followed, /first.*\n[^]*second.*\n[^]*fourth/);
  assert.doesNotMatch(['activity.db', 'activity.db-wal'].map((name) => fs.readFileSync(path.join(world.home, name), 'latin1')).join(), /SECRET|\/mine/);
});

test('the record has each block and answer, and a page that was kept from the session is no visit', async () => {
  const wire = await world.wire('asker');
  await signIn({ domain: 'bank.localhost' });
  await withRules('[session.asker]\ndeny = ["bank.localhost"]\nask = ["mail.localhost"]', async () => (await wire.call('Storage.getCookies')).cookies.length === 0);
  const page = await wire.newTab(at('shop', 'start'));
  await eventually(async () => (await page.run(() => document.title)) === 'start');
  await page.run((url) => void (location = url), at('bank', 'statement?SECRET'));
  await soon(async () => assert.deepEqual((await record('asker', 'blocked')).map(({ url }) => url), [at('bank', 'statement')]));
  const asked = page.call('Page.navigate', { url: at('mail', 'inbox') });
  await eventually(async () => (await world.json('status')).asks.length === 1);
  await world.ok('done', '--session', 'asker');
  await asked;
  const story = async () => (await record('asker', 'visited', 'answered')).map(({ kind, url, site, why }) => `${kind} ${url ?? `${site} ${why}`}`);
  await soon(async () => assert.deepEqual((await story()).sort(), ['answered mail.localhost yes', `visited ${at('mail', 'inbox')}`, `visited ${at('shop', 'start')}`]));
});
