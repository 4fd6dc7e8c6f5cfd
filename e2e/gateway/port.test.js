// The port that `tabwarden exec` opens looks like Chrome's own, and shows one session.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { Wire } from '../world/wire.js';
import { BINARY, inProject } from '../world/world.js';

const world = areaWorld();

/** Runs a command that only holds its port open. */
async function openPort(session) {
  const command = world.spawn(BINARY, ['exec', '--session', session, '--', 'sh', '-c', 'echo {port}; cat']);
  const number = parseInt(await once(command.stdout, 'data'));
  const address = `http://127.0.0.1:${number}`;
  const ask = (path, method) => fetch(address + path, { method });
  const close = () => (command.stdin.end(), command.ended);
  world.afterTest(close);
  return { number, address, ask, close, json: async (path, method) => (await ask(path, method)).json() };
}

const chromesOwn = async (path) => (await fetch(`http://127.0.0.1:${world.port}${path}`)).json();

test('it describes Chrome as Chrome does, and Playwright and Puppeteer find their way from it', async () => {
  await world.person.opens(world.site.url('mine'));
  const port = await openPort('one');
  const version = await port.json('/json/version');
  assert.deepEqual(version, { ...version, ...(await chromesOwn('/json/version')), webSocketDebuggerUrl: version.webSocketDebuggerUrl });
  assert.deepEqual(await port.json('/json/protocol'), await chromesOwn('/json/protocol'));

  const playwright = await chromium.connectOverCDP(port.address);
  await (await playwright.contexts()[0].newPage()).goto(world.site.url('work'));
  const browser = await puppeteer.connect({ browserURL: port.address });
  assert.deepEqual(await Promise.all((await browser.pages()).map((page) => page.title())), ['work']);

  assert.equal(await port.close(), 0);
  await eventually(() => !playwright.isConnected() && !browser.connected);
  await assert.rejects(port.ask('/json/version'), ({ cause }) => cause.code === 'ECONNREFUSED');
  assert.equal(await world.person.groupOf('work'), 'Claude · one');
});

test("it opens, lists and closes the session's tabs, and no others", async () => {
  const { person, site } = world;
  await world.ok('open', site.url('theirs'), '--session', 'two');
  const mine = await person.opens(site.url('mine'));
  const port = await openPort('one');
  const { id } = await port.json(`/json/new?${encodeURIComponent(site.url('work'))}`, 'PUT');
  await soon(async () => assert.deepEqual((await port.json('/json/list')).map(({ id, type, title, url }) => [id, type, title, url]), [[id, 'page', 'work', site.url('work')]]));

  for (const { targetId } of [await person.tab('mine'), await person.tab('theirs')]) {
    for (const verb of ['activate', 'close']) assert.equal((await port.ask(`/json/${verb}/${targetId}`)).status, 404);
    await assert.rejects(Wire.open(`ws://127.0.0.1:${port.number}/devtools/page/${targetId}`), /404/);
  }
  assert.match(await (await port.ask('/json/new?chrome://history', 'PUT')).text(), /closed to this session/);
  assert.equal((await port.ask(`/json/activate/${id}`)).status, 200);
  assert.equal(await person.front(), mine);
  assert.equal((await port.ask(`/json/close/${id}`)).status, 200);
  await soon(async () => assert.deepEqual(await port.json('/json'), []));
  assert.equal((await person.tabs()).length, 3);
});

test('a page socket drives one tab with its frames, until the person takes the tab back', async () => {
  const port = await openPort('one');
  const [blank] = await port.json('/json/list');
  const page = await Wire.open(blank.webSocketDebuggerUrl);
  await page.call('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: false, flatten: true });
  const framed = once(page, 'Target.attachedToTarget');
  await page.call('Page.navigate', { url: world.site.url('work', `<iframe src="${world.site.elsewhere('frame')}"></iframe>`) });
  const [{ sessionId }, parent] = await framed;
  assert.equal(parent, undefined);
  const titleIn = async (session) => (await page.call('Runtime.evaluate', { expression: 'document.title' }, session)).result.value;
  await soon(async () => assert.deepEqual([await titleIn(), await titleIn(sessionId)], ['work', 'frame']));
  await assert.rejects(page.call('Network.clearBrowserCookies'), /is refused/);

  await world.person.ungroups((await world.person.tab('work')).id);
  await page.closed;
  assert.equal(page.heard.at(-1).method, 'Inspector.detached');
});

test('a web page can neither show it nor connect to it', async () => {
  const port = await openPort('one');
  const { id } = await port.json('/json/new', 'PUT');
  const page = await world.page('two', `${port.address}/json/close/${id}`);
  assert.match(await page.textContent('body'), /web pages may not connect/);
  const connect = (address) => new Promise((resolve) => Object.assign(new WebSocket(address), { onopen: () => resolve('open'), onerror: () => resolve('refused') }));
  const [{ webSocketDebuggerUrl }] = await port.json('/json/list');
  assert.equal(await page.evaluate(connect, webSocketDebuggerUrl), 'refused');
  const tools = await page.context().newCDPSession(page);
  const { frameTree } = await tools.send('Page.getFrameTree');
  const options = { disableCache: true, includeCredentials: false };
  const { resource } = await tools.send('Network.loadNetworkResource', { frameId: frameTree.frame.id, url: `${port.address}/json/list`, options });
  assert.equal(resource.httpStatusCode, 403);
  await (await Wire.open(webSocketDebuggerUrl)).close();
});

test('it, and the endpoint, answer no other user', { skip: process.getuid() !== 0 && 'only root can be another user' }, async () => {
  const addresses = [`${(await openPort('one')).address}/json/version`, `${(await world.endpoint('one')).replace('ws:', 'http:')}&json=protocol`];
  const statusFor = async (uid, address) => (await promisify(execFile)('curl', ['-s', '--noproxy', '*', '-o', '/dev/null', '-w', '%{http_code}', address], { uid, cwd: '/' })).stdout;
  for (const address of addresses) assert.deepEqual([await statusFor(0, address), await statusFor(65534, address)], ['200', '403']);
});

test("chrome-devtools-mcp connects by port and works in its own tabs, and its resize_page sizes one tab's viewport", async () => {
  const mine = await world.person.opens(world.site.url('mine'));
  const myWindow = () => world.person.inside(mine, () => [innerWidth, innerHeight, outerWidth, outerHeight]);
  const before = await myWindow();
  Object.assign(world.env, { CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1', CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' });
  const use = await world.chat(['--session', 'one'], [inProject('node_modules/.bin/chrome-devtools-mcp'), '--browserUrl', 'http://127.0.0.1:{port}']);
  const pages = await use('new_page', { url: world.site.url('work') });
  assert.doesNotMatch(pages, /mine/);
  const pageId = Number(pages.match(/^(\d+): .*work/m)[1]);
  const [, uid] = (await use('take_snapshot', { pageId })).match(/uid=(\S+) button/);
  await use('click', { pageId, uid });
  assert.match(await use('take_snapshot', { pageId }), /button "1"/);
  const size = () => use('evaluate_script', { pageId, function: '() => `${innerWidth}x${innerHeight}`' });
  await use('resize_page', { pageId, width: 412, height: 345 });
  assert.match(await size(), /412x345/);
  await use('navigate_page', { pageId, type: 'url', url: world.site.elsewhere('next') });
  assert.match(await use('take_screenshot', { pageId }), /\[image\]/);
  assert.match(await size(), /412x345/);
  assert.deepEqual([await myWindow(), await world.person.front()], [before, mine]);

  await use.end();
  await soon(async () => assert.notEqual(await world.person.inside('next', () => innerWidth), 412));
});
