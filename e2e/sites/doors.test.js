// With no settings at all, a session gets none of Chrome's own pages, and none of the person's keys.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually } from '../world/wait.js';

const world = areaWorld((world) => world.configure('[session.developer]\nallow = ["browser_pages", "files"]'));

test("Chrome's own pages are closed however a tab gets there, and a new-tab page arrives blank", async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('work'));
  for (const name of ['password-manager', 'process-internals', 'new-tab-page', 'downloads'])
    await assert.rejects(page.goto(`chrome://${name}`), /tabwarden: .*allow = \["browser_pages"\]/);
  await page.goto('chrome://terms');
  await page.goto(site.url('work'));
  assert.equal(await (await world.page('developer', 'chrome://version')).evaluate('location.host'), 'version');

  const history = await person.opens('chrome://history');
  assert.match((await world.cli('claim', history, '--session', 'one')).err, /cannot be given/);
  await person.groups(history, 'Claude · one');
  await person.seesIn(undefined, history);

  const { id } = await person.tab('work');
  await person.updates(id, { url: 'chrome://downloads' });
  await eventually(async () => /\/evicted\?chrome:/.test((await person.tab(id)).url));

  await person.updates(history, { url: site.url('after') });
  await eventually(() => person.tab('after'));
  await world.ok('claim', history, '--session', 'two');
  await eventually(async () => (await person.inside(history, () => window.history.length)) === 1);

  await world.ok('claim', await person.opens('chrome://newtab'), '--session', 'three');
  const [blank] = (await world.playwright('three')).pages();
  await eventually(async () => (await blank.evaluate('location.href')) === 'about:blank');
  await blank.goto(site.url('used'));
});

test("another extension's frame in a session's page is out of the client's reach", async () => {
  const folder = path.join(world.dir, 'vault');
  fs.mkdirSync(folder);
  const manifest = { manifest_version: 3, name: 'vault', version: '1', web_accessible_resources: [{ resources: ['menu.html'], matches: ['<all_urls>'] }] };
  fs.writeFileSync(path.join(folder, 'manifest.json'), JSON.stringify(manifest));
  fs.writeFileSync(path.join(folder, 'menu.html'), 'STANDIN');
  const { id } = await world.person.wire.call('Extensions.loadUnpacked', { path: folder });
  const menu = `chrome-extension://${id}/menu.html`;
  const read = async (session) => {
    const client = await world.wire(session);
    const tab = await client.newTab(world.site.url(session, `<iframe src="${menu}" onload="document.title = 'loaded'"></iframe>`));
    await eventually(() => tab.run(() => document.title === 'loaded'));
    const frames = await world.person.wire.targets('iframe');
    const { targetId } = frames.find(({ url, parentId, parentFrameId }) => url === menu && [parentId, parentFrameId].includes(tab.targetId));
    return (await client.enter(targetId)).run(() => document.body.innerText);
  };
  assert.equal(await read('developer'), 'STANDIN');
  await assert.rejects(read('one'), /Session with given id not found/);
});

test("the hidden files of the user's home cannot be read or uploaded", async () => {
  const file = (name, text = 'STANDIN') => {
    fs.mkdirSync(path.dirname(path.join(world.dir, name)), { recursive: true });
    fs.writeFileSync(path.join(world.dir, name), text);
    return path.join(world.dir, name);
  };
  const [key, script, plain] = [file('.ssh/id_ed25519.txt'), file('.secret.js', 'secret = 1'), file('shop/plain.js', 'plain = 1')];
  const page = await world.page('one', `file://${file('shop/index.html', `<script src="${script}"></script><script src="${plain}"></script><input type=file>`)}`);
  assert.deepEqual(await page.evaluate('[window.secret, window.plain]'), [undefined, 1]);
  await assert.rejects(page.goto(`file://${key}`), /tabwarden: .*~\/\.ssh, which is closed/);
  const cdp = await page.context().newCDPSession(page);
  const { objectId } = (await cdp.send('Runtime.evaluate', { expression: 'document.querySelector("input")' })).result;
  await assert.rejects(cdp.send('DOM.setFileInputFiles', { objectId, files: [key] }), /~\/\.ssh, which is closed/);
  await cdp.send('DOM.setFileInputFiles', { objectId, files: [plain] });
  const allowed = await world.page('developer', `file://${key}`);
  assert.match(await allowed.content(), /STANDIN/);
  await assert.rejects(allowed.goto(`file://${world.home}/state.json`), /no session may use/);
});
