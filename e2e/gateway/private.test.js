// Browser contexts live in a headless Chrome of the session's own.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import puppeteer from 'puppeteer-core';
import { areaWorld } from '../world/area.js';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { PLAYWRIGHT_MCP } from '../world/world.js';

const world = areaWorld();

const signIn = (who) => world.site.url(who, `<script>document.cookie = '${who}=1'</script><a href=/report.txt>file</a> <button onclick="window.open('/popup')">open</button>`);
const cookie = () => document.cookie;
const browserOf = async (session) => (await world.playwright(session)).browser();
const privateEndpoint = (session) => world.ok('endpoint', '--session', session, '--private');

/** The process and the folder of a session's private Chrome. */
async function privateChrome(session) {
  const wire = await world.wire(await privateEndpoint(session));
  const pid = (await wire.call('SystemInfo.getProcessInfo')).processInfo.find(({ type }) => type === 'browser').id;
  await wire.close();
  const line = execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' });
  assert.doesNotMatch(line, /remote-debugging-port/);
  return { pid, folder: line.match(/--user-data-dir=(\S+)\/profile/)[1] };
}

function gone({ pid, folder }) {
  assert.throws(() => process.kill(pid, 0), /ESRCH/);
  assert.ok(!fs.existsSync(folder));
}

test("two users have cookies, permissions, popups and downloads of their own, and none of the person's", linuxOnly, async () => {
  const mine = await world.person.opens(signIn('person'));
  const browser = await browserOf('one');
  const typing = await world.person.typesDuring(world.site.url('letter'), async () => {
    const [ann, bob] = [await browser.newPage({ permissions: ['geolocation'], geolocation: { latitude: 1, longitude: 2 } }), await browser.newPage()];
    await Promise.all([ann.goto(signIn('ann')), bob.goto(signIn('bob'))]);
    assert.deepEqual([await ann.evaluate(cookie), await bob.evaluate(cookie)], ['ann=1', 'bob=1']);
    assert.equal(await ann.evaluate(() => new Promise((found) => navigator.geolocation.getCurrentPosition((at) => found(at.coords.latitude)))), 1);
    const [popup] = await Promise.all([ann.waitForEvent('popup'), ann.click('button')]);
    assert.equal(await popup.evaluate(cookie), 'ann=1');
    const [download] = await Promise.all([bob.waitForEvent('download'), bob.click('a')]);
    assert.equal(fs.readFileSync(await download.path(), 'utf8'), 'the text of report.txt');
    await (await ann.context().newCDPSession(ann)).send('Network.clearBrowserCookies');
    assert.deepEqual([await ann.evaluate(cookie), await bob.evaluate(cookie)], ['', 'bob=1']);
  });
  assert.deepEqual([typing.lost, await world.person.inside(mine, cookie), (await world.person.tabs()).length], [0, 'person=1', 3]);
});

test("Puppeteer's contexts work, and two clients of a session do not get each other's", async () => {
  const other = await browserOf('one');
  await (await other.newPage()).goto(world.site.url('theirs'));
  const browser = await puppeteer.connect({ browserWSEndpoint: await world.endpoint('one') });
  world.afterTest(() => browser.disconnect());
  const context = await browser.createBrowserContext();
  const page = await context.newPage();
  await page.goto(signIn('ann'));
  assert.deepEqual((await context.cookies()).map(({ name }) => name), ['ann']);
  assert.deepEqual((await browser.pages()).map((page) => page.url()), [page.url()]);
  assert.deepEqual(other.contexts().map((context) => context.pages().length), [0, 1]);
  await context.close();
  assert.deepEqual(await browser.pages(), []);
});

test('private tabs are counted and listed, obey a pause, and close with the rest', async () => {
  const page = await (await browserOf('counted')).newPage();
  await page.goto(world.site.url('work'));
  assert.equal((await world.json('status')).sessions.find(({ name }) => name === 'counted').private, 1);
  await soon(async () => assert.match(await world.ok('tabs', '--session', 'counted'), /private.*counted.*work/));
  await world.ok('pause', '--session', 'counted');
  await assert.rejects(page.click('button'), /has paused session/);
  await assert.rejects(page.context().browser().newContext(), /has paused session/);
  await world.ok('resume');
  await page.click('button');
  await world.ok('close', '--session', 'counted');
  await eventually(() => page.isClosed());
});

test('a private endpoint is all in that Chrome, where nothing needs a setting', async () => {
  await world.person.opens(signIn('person'));
  await assert.rejects((await world.wire('whole')).call('Storage.clearCookies'), /--private.*clear_data/);
  const context = await world.playwright(await privateEndpoint('whole'));
  const page = await context.newPage();
  await page.goto(signIn('ann'));
  assert.equal(await page.evaluate(cookie), 'ann=1');
  await context.browser().startTracing(page);
  await context.clearCookies();
  assert.ok((await context.browser().stopTracing()).length > 0);
  assert.deepEqual([await page.evaluate(cookie), await world.person.inside('person', cookie)], ['', 'person=1']);
  await page.route('**/nothing', (route) => route.fulfill({ status: 204 }));
  await assert.rejects(page.goto(world.site.url('nothing')), /net::ERR_ABORTED/);
});

test('a chat with --isolated starts from a clean state', async () => {
  await world.person.opens(signIn('person'));
  const use = await world.chat(['--session', 'one'], [...PLAYWRIGHT_MCP, '--isolated']);
  await use('browser_navigate', { url: signIn('ann') });
  assert.match(await use('browser_evaluate', { function: String(cookie) }), /"ann=1"/);
  assert.equal((await world.person.tabs()).length, 2);
});

test('if the private Chrome crashes, the shared tabs carry on and the next context starts another', async () => {
  const shared = await world.page('crashing', world.site.url('work'));
  const browser = shared.context().browser();
  const page = await browser.newPage();
  const cut = assert.rejects(page.evaluate(() => new Promise(() => {})), /closed/);
  const chrome = await privateChrome('crashing');
  process.kill(chrome.pid, 'SIGKILL');
  await cut;
  await shared.click('button');
  await page.context().close();
  await (await browser.newPage()).goto(world.site.url('again'));
  await soon(() => gone(chrome));
});

test('it ends soon after its last client, and with an agent that is killed, and leaves no folder', async () => {
  const [left, kept] = [await browserOf('left'), await browserOf('kept')];
  await Promise.all([left.newPage(), kept.newPage()]);
  const [first, second] = [await privateChrome('left'), await privateChrome('kept')];
  await left.close();
  await soon(() => gone(first), 40_000);
  process.kill(second.pid, 'SIGSTOP');
  await world.stopAgent('SIGKILL');
  await soon(() => gone(second));
  await world.startAgent();
});
