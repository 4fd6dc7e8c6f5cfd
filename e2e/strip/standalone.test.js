// The extension in a Chrome with no agent, and the window.name handshake on a bare port.
import assert from 'node:assert/strict';
import { asker } from '../world/bridge.js';
import { test } from '../world/test.js';
import { eventually } from '../world/wait.js';
import { EXTENSION_ID, sharedWorld } from '../world/world.js';

const world = sharedWorld(async (world) => {
  world.spawnChrome(world.profile, `--remote-debugging-port=${world.port}`);
  await world.meetChrome();
  await world.person.wire.call('Extensions.loadUnpacked', { path: await world.ok('extension', 'path') });
  const probe = await world.person.opens(world.site.url('probe'));
  await world.person.groups(probe, 'Claude');
  const ask = await asker(world, { evaluate: (code) => world.person.inside(probe, `() => ${code}`) });
  await eventually(async () => (await ask({ command: 'ping' })).ok);
  await world.person.closes(probe);
});

async function shakeHands(context, session, url) {
  const page = await context.newPage();
  await page.evaluate((name) => (window.name = name), `claude-${session}`);
  await page.goto(url);
  return page;
}

test('a blank tab that is named before its first page joins that session, and stays in it', async () => {
  const { person, site } = world;
  const page = await shakeHands(await world.playwright(person.address), 'one', site.url('first'));
  await person.seesIn('Claude · one', 'first');
  await page.evaluate(() => (window.name = 'claude-two'));
  await page.goto(site.elsewhere('second'));
  const ask = await asker(world, page);
  assert.equal((await ask({ command: 'ping' })).session, 'one');
  const { tabId } = await ask({ command: 'open-tab', url: site.url('opened') });
  assert.equal(await person.groupOf(tabId), 'Claude · one');
  await page.evaluate(() => void window.open('/popup'));
  await person.seesIn('Claude · one', 'popup');
});

test('a site cannot name its way into a session', async () => {
  const { person, site } = world;
  const context = await world.playwright(person.address);
  const page = await context.newPage();
  await page.goto(site.url('hostile', '<script>window.name = "claude-one"</script>'));
  await page.reload();
  await page.goto('about:blank');
  await page.goto(site.url('after-blank'));
  await page.evaluate(() => void window.open('/named', 'claude-two')); // Chrome allows one popup for each gesture.
  await page.evaluate(() => void window.open('/no-opener', 'claude-three', 'noopener'));
  await page.evaluate(() => {
    const blank = window.open('', 'claude-four');
    blank.opener = null;
    blank.location = '/via-blank';
  });
  await eventually(async () => (await person.tabs()).filter(({ title }) => /^(named|no-opener|via-blank)$/.test(title)).length === 3);
  await shakeHands(context, 'honest', site.url('honest')); // Handshakes are judged in order.
  await person.seesIn('Claude · honest', 'honest');
  assert.deepEqual((await person.does(() => chrome.tabGroups.query({}))).map(({ title }) => title), ['Claude · honest']);
});

test('the handshake and the bridge wake a worker that has gone to sleep', async () => {
  const { person, site } = world;
  const worker = async () => (await person.wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID));
  await person.wire.call('Target.closeTarget', { targetId: (await worker()).targetId }); // As Chrome does after 30 idle seconds.
  await eventually(async () => !(await worker()));
  const page = await shakeHands(await world.playwright(person.address), 'one', site.url('first'));
  await person.seesIn('Claude · one', 'first');
  assert.equal((await (await asker(world, page))({ command: 'ping' })).session, 'one');
});
