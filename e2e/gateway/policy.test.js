// What the gateway keeps from a client. Each refusal stands beside the same call succeeding.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually, soon, times } from '../world/wait.js';
import { Wire } from '../world/wire.js';
import { EXTENSION_ID } from '../world/world.js';

const world = areaWorld();

const withParts = (name) => `<iframe src="${world.site.elsewhere(`${name}-frame`)}"></iframe><script>new Worker(URL.createObjectURL(new Blob([''])))</script>`;
const announced = (wire) =>
  wire.heard
    .filter(({ method, params }) => method === 'Target.targetCreated' && params.targetInfo.type !== 'browser')
    .map(({ params }) => params.targetInfo.targetId)
    .sort();

test('connecting takes the right token, no Origin and the expected Host', async () => {
  const [one, two] = [await world.endpoint('one'), await world.endpoint('two')];
  await (await Wire.open(one)).close();
  await assert.rejects(Wire.open(one, { origin: world.site.url('') }), /403/);
  await assert.rejects(Wire.open(one, { headers: { Host: `rebound.test:${new URL(one).port}` } }), /403/);
  await assert.rejects(Wire.open(one.split('?')[0]), /403/);
  await assert.rejects(Wire.open(two.replace('/two', '/one')), /403/);
  const log = world.log + fs.readFileSync(path.join(world.home, 'logs/agent.log')) + (await world.ok('status', '--json'));
  assert.ok(!log.includes(new URL(one).searchParams.get('token')));
});

test('a foreign tab, frame or worker looks like one that does not exist, in every kind of session', async () => {
  const { person, site } = world;
  await person.opens(site.url('private', withParts('private')));
  await (await world.wire('two')).newTab(site.url('rival', withParts('rival')));
  const all = async (wire) => (await wire.call('Target.getTargets', { filter: [{}] })).targetInfos;
  await eventually(async () => (await person.wire.targets('worker')).length === 2 && (await person.wire.targets('iframe')).length >= 2);
  const foreign = await all(person.wire);

  const wire = await world.wire('one');
  await wire.call('Target.setDiscoverTargets', { discover: true, filter: [{}] });
  const own = await wire.newTab(site.url('work', withParts('work')));
  await soon(async () => assert.deepEqual((await all(wire)).map(({ type }) => type).sort(), ['iframe', 'page', 'tab', 'worker']));
  const nested = (await wire.call('Target.attachToBrowserTarget')).sessionId;
  const outcome = (method, targetId, sessionId) => wire.call(method, { targetId, flatten: true }, sessionId).then(() => 'done', ({ message }) => message);
  for (const sessionId of [undefined, nested, own.sessionId]) {
    for (const method of ['Target.attachToTarget', 'Target.getTargetInfo', 'Target.activateTarget', 'Target.closeTarget', 'Browser.getWindowForTarget'])
      for (const { targetId } of [...foreign, { targetId: 'no-such-target' }]) assert.equal(await outcome(method, targetId, sessionId), 'No target with given id found');
    for (const { targetId } of await all(wire)) assert.equal(await outcome('Target.getTargetInfo', targetId, sessionId), 'done');
    assert.doesNotMatch(JSON.stringify(await wire.call('Target.getTargets', {}, sessionId)), /private|rival/);
  }
  const heard = JSON.stringify(wire.heard);
  assert.deepEqual(foreign.filter(({ targetId }) => heard.includes(targetId)), []);
  await soon(async () => assert.deepEqual(announced(wire), (await all(wire)).map(({ targetId }) => targetId).sort()));
});

test('a tab that is given is announced once, with the frames and workers that it already has', async () => {
  const mine = await world.person.opens(world.site.url('mine', withParts('mine')));
  await eventually(async () => (await world.person.wire.targets('worker')).length === 1 && (await world.person.wire.targets('iframe')).length === 1);
  const wire = await world.wire('one');
  await wire.call('Target.setDiscoverTargets', { discover: true });
  await world.ok('claim', mine, '--session', 'one');
  const parts = (await wire.call('Target.getTargets')).targetInfos.map(({ targetId }) => targetId).sort();
  assert.equal(parts.length, 3);
  await soon(() => assert.deepEqual(announced(wire), parts));
});

test('calls that reach the whole profile are refused with their cause, until a setting allows them', async () => {
  const mine = await world.person.opens(world.site.url('mine', '<script>document.cookie = "login=yes"</script>'));
  const wire = await world.wire('one');
  const page = await wire.newTab(world.site.url('work'));
  const origin = new URL(world.site.url('')).origin;
  for (const [method, params, cause] of [
    ['Storage.clearCookies', {}, /"clear_data"/],
    ['Network.clearBrowserCookies', {}, /"clear_data"/],
    ['Network.clearBrowserCache', {}, /"clear_data"/],
    ['Storage.clearDataForOrigin', { origin, storageTypes: 'all' }, /"clear_data"/],
    ['Browser.grantPermissions', { permissions: ['geolocation'] }, /"permissions"/],
    ['Tracing.start', {}, /"tracing"/],
    ['Extensions.uninstall', { id: EXTENSION_ID }, /beyond this session/],
    ['Target.createTarget', { url: `chrome-extension://${EXTENSION_ID}/ui/popup.html` }, /closed to this session/],
    ['Browser.crash', {}, /beyond this session/],
  ])
    for (const call of [wire.call.bind(wire), page.call]) await assert.rejects(call(method, params), cause);
  await assert.rejects(page.call('Page.navigate', { url: 'chrome://quit' }), /closed to this session/);
  await assert.rejects(wire.call('Fetch.enable'), /whole browser/);
  await page.call('Fetch.enable', { patterns: [{ urlPattern: 'nothing' }] });
  assert.equal(await world.person.inside(mine, () => document.cookie), 'login=yes');
  assert.ok((await world.json('activity')).some(({ kind, method }) => kind === 'refused' && method === 'Browser.crash'));

  world.configure('[gateway]\nallow = ["clear_data"]');
  await eventually(() => wire.call('Storage.clearCookies'));
  assert.equal(await world.person.inside(mine, () => document.cookie), '');
  await assert.rejects(wire.call('Browser.resetPermissions'), /"permissions"/);
  world.configure();
  await soon(() => assert.rejects(wire.call('Storage.clearCookies'), /"clear_data"/));
});

test('asking for a window, the front or the end of Chrome changes nothing for the person', async () => {
  const { person } = world;
  const windows = () => person.does(async () => (await chrome.windows.getAll()).map(({ width, state }) => [width, state]));
  const before = await windows();
  await person.activations();
  const wire = await world.wire('one');
  const { targetId } = await wire.call('Target.createTarget', { url: 'about:blank', newWindow: true, focus: true });
  await wire.call('Target.activateTarget', { targetId });
  const { windowId } = await wire.call('Browser.getWindowForTarget', { targetId });
  await wire.call('Browser.setWindowBounds', { windowId, bounds: { width: 555 } });
  await wire.call('Browser.close');
  await wire.closed;
  assert.deepEqual([await windows(), await person.activations()], [before, []]);
});

test('malformed frames, and a client that stops reading, harm that client alone', async () => {
  const [rude, deaf, page] = [await world.wire('rude'), await world.wire('deaf'), await world.page('one', world.site.url('work'))];
  const frames = ['', 'nonsense', '[]', '{"id":"1"}', '{"id":1e99,"method":"x"}', '{"id":900,"method":"Browser.getVersion","params":7}'];
  for (const frame of frames) rude.socket.send(frame);
  await soon(() => assert.deepEqual(rude.heard.map(({ error }) => error.code), frames.map(() => -32600)));
  assert.ok(await rude.call('Browser.getVersion'));

  const flood = await deaf.newTab(world.site.elsewhere('flood'));
  await eventually(async () => (await flood.run(() => document.title)) === 'flood');
  deaf.socket.pause();
  Promise.allSettled(times(6, () => flood.run(() => ((window.sent = (window.sent ?? 0) + 1), 'x'.repeat(5e6)))));
  await eventually(async () => (await world.person.inside('flood', () => window.sent)) === 6);
  await page.click('button');
  assert.equal(await page.textContent('button'), '1');
  // Even with its replies stuck, it loses a tab that the person takes back.
  await world.person.ungroups((await world.person.tab('flood')).id);
  await eventually(async () => !(await world.person.wire.targets()).find(({ targetId }) => targetId === flood.targetId).attached);
});

test("an idle client hears nothing of five busy tabs of the person's", async () => {
  const wire = await world.wire('one');
  await wire.call('Target.setDiscoverTargets', { discover: true });
  await wire.call('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: true, flatten: true });
  await wire.call('Browser.setDownloadBehavior', { behavior: 'default', eventsEnabled: true });
  const busy = world.site.url('busy', '<script>console.log(1); new Worker("data:text/javascript,"); fetch("/beat"); if (location.search.length < 4) location.search += "x"</script>');
  await Promise.all(times(5, () => world.person.opens(busy, { active: false })));
  await eventually(async () => (await world.person.tabs()).filter(({ url }) => url.endsWith('?xxx')).length === 5, 60_000);
  await wire.call('Browser.getVersion');
  assert.deepEqual(wire.heard, []);
  await wire.newTab();
  assert.ok(wire.heard.length > 0);
});
