// What a page behind raises never reaches the person. The client gets an answer, and the record says what was wanted.
import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { areaWorld } from '../world/area.js';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { eachWay } from '../world/ways.js';

const world = areaWorld();

const COUNTER = '<button id=count onclick="this.textContent++">0</button>';

const wanted = async (session) => (await world.json('activity', '--session', session)).filter(({ kind }) => kind === 'wanted').map(({ why }) => why);
const undisturbed = ({ lost, inFront, away }) => assert.deepEqual({ lost, inFront, away }, { lost: 0, inFront: true, away: [] });

/** Fails if `work` costs the person a key, or brings any tab forward. */
async function unnoticed(work) {
  const typing = await world.person.typesDuring(world.site.url('letter'), async () => {
    await world.person.activations();
    await work();
    assert.deepEqual(await world.person.activations(), []);
  });
  undisturbed(typing);
}

const DENIED = 'NotAllowedError';
/** Each is a script, what it must come to, and what the record must say. */
const REQUESTS = [
  ['print()', undefined, /print/],
  ['document.body.appendChild(document.createElement("iframe")).contentWindow.print()', undefined, /print/],
  ['void (location = "no-such-app://join")', undefined, /another app/],
  ['navigator.mediaDevices.getDisplayMedia()', DENIED, /share the screen/],
  ['documentPictureInPicture.requestWindow()', DENIED, /picture-in-picture/],
  ['document.createElement("video").requestPictureInPicture()', DENIED, /picture-in-picture/],
  ['document.body.requestFullscreen()', DENIED, /full screen/],
  ['new PresentationRequest(location.href).start()', DENIED, /cast/],
  ['Object.assign(document.createElement("input"), { type: "file" }).click()', undefined, /file to be chosen/],
  ['showSaveFilePicker()', 'AbortError'],
  ['navigator.usb.requestDevice({ filters: [] })', 'NotFoundError'],
  ['void navigator.credentials.get({ publicKey: { challenge: new Uint8Array(16) } })', undefined],
  ['void Notification.requestPermission()', undefined],
];

test('no request for native UI reaches the person, and the tab goes on working', linuxOnly, async () => {
  const page = await world.page('asks', world.site.elsewhere('page', `${COUNTER}<a id=app target=_blank href=no-such-app://join>join</a>`));
  await unnoticed(async () => {
    await eachWay(Object.fromEntries(REQUESTS), async (outcome, script) => {
      assert.equal(await page.evaluate(`(async () => ${script})().catch((error) => error.name)`), outcome);
    });
    await page.click('#app');
    await assert.rejects(page.goto('no-such-app://join'), /not on the web/);
    await page.click('#count');
    assert.equal(await page.textContent('#count'), '1');
  });
  const record = (await wanted('asks')).join('\n');
  for (const [, , words] of REQUESTS) if (words) assert.match(record, words);
});

test("a client's own authenticator and file chooser still get their requests", async () => {
  const page = await world.page('handles', world.site.elsewhere('page', '<input type=file>'));
  const session = await page.context().newCDPSession(page);
  await session.send('WebAuthn.enable');
  const { authenticatorId } = await session.send('WebAuthn.addVirtualAuthenticator', { options: { protocol: 'ctap2', transport: 'internal' } });
  const privateKey = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'der' }).toString('base64');
  await session.send('WebAuthn.addCredential', { authenticatorId, credential: { credentialId: 'AAAA', rpId: 'localhost', privateKey, isResidentCredential: false, signCount: 0 } });
  const signIn = () => navigator.credentials.get({ publicKey: { challenge: new Uint8Array(16), allowCredentials: [{ type: 'public-key', id: new Uint8Array(3) }] } }).then(({ id }) => id);
  assert.equal(await page.evaluate(signIn), 'AAAA');
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.click('input')]);
  await chooser.setFiles({ name: 'note.txt', mimeType: 'text/plain', buffer: Buffer.from('a note') });
  assert.match(await page.inputValue('input'), /note.txt/);
  assert.deepEqual(await wanted('handles'), []);
});

test("the buttons of Chrome's PDF viewer open nothing", linuxOnly, async () => {
  const objects = ['/Catalog/Pages 2 0 R', '/Pages/Kids[3 0 R]/Count 1', '/Page/Parent 2 0 R/MediaBox[0 0 99 99]'];
  const pdf = `%PDF-1.4\n${objects.map((entries, i) => `${i + 1} 0 obj<</Type${entries}>>endobj\n`).join('')}trailer<</Root 1 0 R>>`;
  const page = await world.page('reads', world.site.url('start'));
  await page.route('**/a.pdf', (route) => route.fulfill({ contentType: 'application/pdf', body: pdf }));
  await page.goto(world.site.url('a.pdf'));
  const viewer = await eventually(() => page.frames().find((frame) => frame.url().startsWith('chrome-extension:')));
  await unnoticed(async () => {
    for (const button of ['#downloads #save', '#save-to-drive #save', 'cr-icon-button#print']) await viewer.click(button);
    await soon(async () => assert.match((await wanted('reads')).sort().join(), /to print,to save a PDF/));
  });
});

/** Runs in a page. A wrapper has no name in its source. */
function countWrapped() {
  const classes = Object.values(Object.getOwnPropertyDescriptors(window)).map(({ value }) => value).filter((value) => value?.prototype && value !== Function);
  const properties = [window, document, ...classes.map(({ prototype }) => prototype)].flatMap((owner) => Object.values(Object.getOwnPropertyDescriptors(owner)));
  return properties.flatMap(({ value, get, set }) => [value, get, set]).filter((part) => typeof part === 'function' && !/^function [^(]+\(\) \{ \[native code/.test(part)).length;
}

test('nothing is left in a page when the person looks at it, takes it back, or its agent has died', async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('page', '<script>const Reflect = 1; class Proxy {}</script>'));
  const [{ id }, mine] = [await person.tab('page'), await person.front()];
  const becomes = (guarded) => soon(async () => assert.equal(await person.inside('page', countWrapped), guarded ? 11 + (process.platform === 'darwin') : 0));
  await becomes(true);
  await person.updates(id, { active: true });
  await becomes(false);
  await person.updates(mine, { active: true });
  await becomes(true);
  await person.ungroups(id);
  await becomes(false);
  await person.groups(id, 'Claude · one');
  await becomes(true);
  await (await eventually(() => page.context().pages()[0])).evaluate('print()');
  await world.stopAgent();
  await person.updates(id, { active: true });
  await becomes(false).finally(() => world.startAgent());
});

test("a server's request for a password gets a no, unless the client has one, and a redirect to another app is recorded", async (t) => {
  const server = createServer(({ url, headers }, response) => {
    if (url === '/app') return response.writeHead(302, { location: 'no-such-app://join' }).end();
    if (headers.authorization !== `Basic ${btoa('someone:secret')}`) response.setHeader('WWW-Authenticate', 'Basic realm="staff"').statusCode = 401;
    return response.setHeader('Content-Type', 'text/html').end(COUNTER);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const address = `http://127.0.0.1:${server.address().port}/`;
  const page = await world.page('locked', world.site.url('start'));
  assert.equal((await page.goto(address)).status(), 401);
  await page.click('#count');
  assert.equal(await page.textContent('#count'), '1');
  await page.context().setHTTPCredentials({ username: 'someone', password: 'secret' });
  assert.equal((await page.goto(address)).status(), 200);
  await assert.rejects(page.goto(`${address}app`), /ERR_ABORTED/);
  await soon(async () => assert.match((await wanted('locked')).sort().join(), /^the password[^,]*,to open another app/));
});

test('downloads, passwords, dialogs, shortcuts and new tabs open nothing over the person', linuxOnly, async () => {
  const html = `<a id=file href=/report.txt>file</a> <button id=ask onclick="confirm('Sure?')">ask</button>
    <form method=post action=/welcome><input name=user><input type=password name=password><button id=enter>enter</button></form>`;
  const page = await world.page('one', world.site.url('page', html));
  // One extension cannot switch the bubble on while another has it off.
  const bubbleIsOff = () => world.person.does(() => chrome.downloads.setUiOptions({ enabled: true }).then(() => false, () => true));
  await unnoticed(async () => {
    await Promise.all([eventually(bubbleIsOff), page.waitForEvent('download'), page.click('#file')]);
    await page.click('#ask');
    await page.keyboard.press('Control+w');
    await (await page.context().newPage()).bringToFront();
    await page.fill('[name=user]', 'someone');
    await page.fill('[name=password]', 'a long secret');
    await page.click('#enter');
    await eventually(async () => !(await bubbleIsOff()));
  });
});

test('menus, lists and pickers leave the keyboard in another app', linuxOnly, async () => {
  const html = '<p>text</p><select><option>a<option>b</select><input type=color><button onclick="this.nextSibling.showPicker()">when</button><input type=date>';
  const page = await world.page('one', world.site.url('page', html));
  const typing = await world.person.typesElsewhereDuring(async () => {
    for (const [control, button] of [['select'], ['[type=color]'], ['button'], ['p', 'right']]) {
      await page.click(control, { button });
      for (let look = 0; look < 3; look++) await page.screenshot();
      await page.keyboard.press('Escape');
    }
  });
  undisturbed(typing);
});
