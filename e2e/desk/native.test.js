// What a page behind raises never reaches the person. The client gets an answer, and the record says what was wanted.
import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { test } from 'node:test';
import { linuxOnly } from '../world/desktop.js';
import { eventually, soon } from '../world/wait.js';
import { eachWay } from '../world/ways.js';
import { sharedWorld } from '../world/world.js';

const world = sharedWorld();

const COUNTER = '<button id=count onclick="this.textContent++">0</button>';
const DRAFT = `<a id=go href=/next>next</a> <form method=post action=/next><button id=send>send</button></form> <textarea></textarea>`;
const OBJECTIONS = ['addEventListener("beforeunload", (event) => event.preventDefault())', 'onbeforeunload = () => "unsaved"', 'addEventListener("beforeunload", (event) => (event.returnValue = "unsaved"))'];
const draft = (objection = OBJECTIONS[0]) => `${DRAFT}<script>${objection}</script>`;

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
  ['window.open("no-such-app://join")', null, /another app/],
  ['void document.body.append(Object.assign(document.createElement("iframe"), { src: "no-such-app://join" }))', undefined, /another app/],
  ['navigator.credentials.get({ publicKey: { challenge: new Uint8Array(16) } })', DENIED, /passkey/],
  ['navigator.credentials.create({ publicKey: {} })', DENIED, /passkey/],
  ['navigator.credentials.get({ identity: { providers: [] } })', DENIED, /account/],
  ['Notification.requestPermission()', 'default', /notifications/],
  ['new Promise((_, fail) => navigator.geolocation.getCurrentPosition(_, fail)).catch(({ code }) => code)', 1, /location/],
  ['navigator.mediaDevices.getUserMedia({ audio: true })', DENIED, /microphone/],
  ['navigator.mediaDevices.getDisplayMedia()', DENIED, /share the screen/],
  ['navigator.usb.requestDevice({ filters: [] })', DENIED, /device/],
  ['navigator.hid.requestDevice({ filters: [] })', DENIED, /device/],
  ['navigator.serial.requestPort()', DENIED, /device/],
  ['navigator.requestMIDIAccess()', DENIED, /device/],
  ['queryLocalFonts()', DENIED, /permission/],
  ['showOpenFilePicker()', DENIED, /open or save a file/],
  ['showDirectoryPicker()', DENIED, /folder/],
  ['showSaveFilePicker()', DENIED, /save a file/],
  ['Object.assign(document.createElement("input"), { type: "file" }).click()', undefined, /file to be chosen/],
  ['Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true }).click()', undefined, /file to be chosen/],
  ['new PaymentRequest([{ supportedMethods: "secure-payment" }], { total: { label: "", amount: { currency: "EUR", value: "1" } } }).show()', DENIED, /payment/],
  ['documentPictureInPicture.requestWindow()', DENIED, /picture-in-picture/],
  ['document.createElement("video").requestPictureInPicture()', DENIED, /picture-in-picture/],
  ['document.body.requestFullscreen()', DENIED, /full screen/],
  ['new EyeDropper().open()', DENIED, /pointer/],
];

test('each request for native UI is answered and recorded, and the tab goes on working', linuxOnly, async () => {
  const page = await world.page('asks', world.site.elsewhere('page', `${COUNTER}<a id=app href=no-such-app://join>join</a>`));
  await unnoticed(async () => {
    await eachWay(Object.fromEntries(REQUESTS), async (outcome, script) => {
      assert.equal(await page.evaluate(`(async () => ${script})().catch((error) => /tabwarden/.test(error.message) ? error.name : String(error))`), outcome);
    });
    await page.click('#app');
    await page.click('#count');
    assert.equal(await page.textContent('#count'), '1');
    await assert.rejects(page.goto('no-such-app://join'), /would open another app/);
  });
  const record = (await wanted('asks')).join('\n');
  for (const [, , words] of REQUESTS) assert.match(record, words);
});

test("so is each that a client's script makes where scripts are switched off", linuxOnly, async () => {
  const page = await world.page('still', world.site.elsewhere('page', COUNTER));
  await (await page.context().newCDPSession(page)).send('Emulation.setScriptExecutionDisabled', { value: true });
  await unnoticed(() =>
    eachWay(Object.fromEntries(REQUESTS), async (outcome, script) => {
      assert.equal(await page.evaluate(`(async () => ${script})().catch((error) => /tabwarden/.test(error.message) ? error.name : String(error))`), outcome);
    }),
  );
  await soon(async () => {
    const record = (await wanted('still')).join('\n');
    for (const [, , words] of REQUESTS) assert.match(record, words);
  });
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

test('what a page wants as it loads is recorded with its own address', async () => {
  const page = await world.page('early', world.site.url('before'));
  await page.goto(world.site.elsewhere('eager', '<script>print()</script>'));
  const { url } = await eventually(async () => (await world.json('activity', '--session', 'early')).find(({ kind }) => kind === 'wanted'));
  assert.match(url, /\/eager$/);
});

test("a permission that the person has granted is the page's to use", async (t) => {
  const { person, site } = world;
  await person.wire.call('Browser.grantPermissions', { origin: site.url(''), permissions: ['notifications', 'geolocation'] });
  t.after(() => person.wire.call('Browser.resetPermissions'));
  const page = await world.page('one', site.url('page'));
  await (await page.context().newCDPSession(page)).send('Emulation.setGeolocationOverride', { latitude: 5, longitude: 6, accuracy: 1 });
  assert.equal(await page.evaluate(() => Notification.requestPermission()), 'granted');
  assert.equal(await page.evaluate(() => new Promise((found) => navigator.geolocation.watchPosition(({ coords }) => found(coords.latitude)))), 5);
});

test("the buttons of Chrome's PDF viewer open nothing", linuxOnly, async () => {
  const objects = ['/Catalog/Pages 2 0 R', '/Pages/Kids[3 0 R]/Count 1', '/Page/Parent 2 0 R/MediaBox[0 0 99 99]'];
  const pdf = `%PDF-1.4\n${objects.map((entries, i) => `${i + 1} 0 obj<</Type${entries}>>endobj\n`).join('')}trailer<</Root 1 0 R>>`;
  const page = await world.page('reads', world.site.url('start'));
  await page.route('**/a.pdf', (route) => route.fulfill({ contentType: 'application/pdf', body: pdf }));
  await page.goto(world.site.url('a.pdf'));
  const viewer = await eventually(() => page.frames().find((frame) => frame.url().startsWith('chrome-extension:')));
  await unnoticed(async () => {
    const buttons = ['#downloads #save', '#save-to-drive #save', 'cr-icon-button#print'];
    for (const button of buttons) await Promise.all([page.waitForEvent('console', (message) => /tabwarden/.test(message.text())), viewer.click(button)]);
  });
  await soon(async () => assert.match((await wanted('reads')).sort().join(), /to print,to save a PDF/));
});

test('the guard ends when the person looks at the tab, takes it back, or the agent dies', async () => {
  const { person, site } = world;
  const guarded = () => person.inside('page', () => navigator.usb.requestDevice({}).catch((error) => /tabwarden/.test(error.message)));
  await world.page('one', site.url('page'));
  const [{ id }, mine] = [await person.tab('page'), await person.front()];
  const becomes = (want) => eventually(async () => (await guarded()) === want);
  await becomes(true);
  await person.updates(id, { active: true });
  await becomes(false);
  await person.updates(mine, { active: true });
  await becomes(true);
  await person.ungroups(id);
  await becomes(false);
  await person.groups(id, 'Claude · one');
  await becomes(true);
  await world.stopAgent();
  await becomes(false).finally(() => world.startAgent());
});

const LEAVINGS = {
  'a link': (page) => page.click('#go', { noWaitAfter: true }),
  'a form': (page) => page.click('#send', { noWaitAfter: true }),
  'a navigation': (page) => page.goto(world.site.url('next')),
  'a reload': (page) => page.reload({ timeout: 5000 }),
  "the client's going back": (page) => page.goBack({ timeout: 5000 }),
  'history.back()': (page) => page.evaluate(() => history.back()),
  closing: (page) => page.close({ runBeforeUnload: true }),
};

async function answer(page, leave, how) {
  const asked = page.waitForEvent('dialog');
  leave(page).catch(() => {});
  const dialog = await asked;
  assert.equal(dialog.type(), 'beforeunload');
  await dialog[how]();
}

test('"Leave site?" goes to the client alone, and a draft stays until it says yes', linuxOnly, async () => {
  const page = await world.page('one', world.site.url('start'));
  await unnoticed(async () => {
    await eachWay(LEAVINGS, async (leave, way, index) => {
      await page.goto(world.site.url(`draft-${index}`, draft(OBJECTIONS[index % OBJECTIONS.length])));
      await page.fill('textarea', 'a draft');
      await answer(page, leave, 'dismiss');
      assert.equal(await page.inputValue('textarea'), 'a draft');
      const left = page.waitForEvent(way === 'closing' ? 'close' : 'load');
      await answer(page, leave, 'accept');
      await left;
    });
  });
});

test('a page that stays in its document is not asked to leave', async () => {
  const router = 'navigation.addEventListener("navigate", (event) => event.navigationType === "push" && event.intercept())';
  const page = await world.page('one', world.site.url('app', draft(`${OBJECTIONS[0]}; ${router}`)));
  const asked = [];
  page.on('dialog', (dialog) => (asked.push(dialog.type()), dialog.dismiss()));
  await page.click('#go');
  await page.goto(world.site.url('next#part'));
  await page.goBack();
  assert.deepEqual([asked, page.url()], [[], world.site.url('next')]);
});

const SHADOWED = '<div><template shadowrootmode=open><a id=inner-go href=/next>next</a> <form method=post action=/next><button id=inner-send>send</button></form></template></div>';

/** Each leaves a page, or its frame, whose draft is in that frame. */
const FRAMED_LEAVINGS = {
  'a link': LEAVINGS['a link'],
  'a form': LEAVINGS['a form'],
  'a link in a shadow tree': (page) => page.click('#inner-go', { noWaitAfter: true }),
  'a form there': (page) => page.click('#inner-send', { noWaitAfter: true }),
  'location.reload()': (page) => page.evaluate(() => location.reload()),
  'history.back()': LEAVINGS['history.back()'],
  "the frame's own link": (page) => page.frames()[1].click('#go', { noWaitAfter: true }),
};

test("a draft in another site's frame is the client's to keep or leave too", linuxOnly, async () => {
  const { site } = world;
  const page = await world.page('one', site.url('start'));
  await unnoticed(async () => {
    await eachWay(FRAMED_LEAVINGS, async (leave, _, index) => {
      await page.goto(site.url(`framed-${index}`, `${DRAFT}${SHADOWED}<iframe src=${site.elsewhere('editor', draft(OBJECTIONS[index % OBJECTIONS.length]))}></iframe>`));
      await page.frames()[1].click('textarea');
      await page.keyboard.type('a draft');
      await answer(page, leave, 'dismiss');
      assert.equal(await page.frames()[1].inputValue('textarea'), 'a draft');
      await Promise.all([page.waitForEvent('framenavigated'), answer(page, leave, 'accept')]);
      await page.waitForLoadState();
    });
  });
});

test('a frame of another site that listens and does not object lets its page leave, once', async () => {
  const { site } = world;
  const page = await world.page('one', site.url('start'));
  await eachWay({ 'a form': '#send', 'one in a shadow tree': '#inner-send' }, async (button) => {
    await page.goto(site.url('page', `${DRAFT}${SHADOWED}<iframe src=${site.elsewhere('editor', draft('onbeforeunload = () => {}'))}></iframe>`));
    await page.frames()[1].fill('textarea', 'saved');
    site.requests.length = 0;
    await Promise.all([page.waitForURL(/next/), page.click(button)]);
    assert.deepEqual(site.requests.filter(({ name }) => name === 'next').map(({ origin }) => `${origin}/`), [site.url('')]);
  });
});

const FROM_A_FRAME = {
  'a link': '<a id=go target=_top href=/next>next</a>',
  'a form': '<form method=post target=_parent action=/next><button id=go>send</button></form>',
  'window.open': `<button id=go onclick="window.open('/next', '_top')">next</button>`,
};

test("a draft is the client's to keep or leave when another site's frame leads its page away", linuxOnly, async () => {
  const { site } = world;
  const page = await world.page('one', site.url('start'));
  const leave = (page) => page.frames()[1].click('#go', { noWaitAfter: true });
  await unnoticed(() =>
    eachWay(FROM_A_FRAME, async (html, _, index) => {
      const frame = `<iframe src=${site.elsewhere('advert', html)}></iframe>`;
      await page.goto(site.url(`draft-${index}`, draft(OBJECTIONS[index]) + frame));
      await page.fill('textarea', 'a draft');
      await answer(page, leave, 'dismiss');
      assert.equal(await page.inputValue('textarea'), 'a draft');
      await Promise.all([page.waitForURL(site.elsewhere('next')), answer(page, leave, 'accept')]);

      await page.goto(site.url('no-draft', `${frame}<script>onmessage = () => document.querySelector('iframe').remove()</script>`));
      await page.frames()[1].evaluate(() => addEventListener(document.forms.length ? 'submit' : 'click', () => parent.postMessage('done', '*')));
      await Promise.all([page.waitForURL(site.elsewhere('next')), leave(page)]);
    }),
  );
});

const goes = (script) => `<button id=go onclick="${script}">next</button>`;
const framed = (name, html) => `<iframe src=${world.site.elsewhere(name, html)}></iframe>`;

/** Each has the page's markup beside its draft, and where the page ends up. No script of the page's sees these coming. */
const UNFORESEEN = {
  'top.location': [() => draft() + framed('pay', goes("top.location = '/next'"))],
  'later, and again and again': [() => draft(OBJECTIONS[1]) + framed('pay', goes("setTimeout(() => { for (let i = 0; i < 5; i++) top.location.replace('/next') }, 200)"))],
  'with a handler in the markup': [() => `<body onbeforeunload="return 'unsaved'">${DRAFT}${framed('pay', goes("parent.location.href = '/next'"))}`],
  "with a debugger statement of the page's": [() => draft(`${OBJECTIONS[2]}; setInterval(() => { debugger })`) + framed('pay', goes("top.location = '/next'"))],
  'from a listener that heeds only the real event': [() => draft(OBJECTIONS[0].replace('event.prev', 'event.isTrusted && event.prev')) + framed('pay', goes("top.location = '/next'"))],
  'with objections from two sites': [() => draft() + framed('pay', `${goes("top.location = '/next'")}<script>${OBJECTIONS[0]}</script>`)],
  'a step back': [() => draft() + framed('pay', goes('history.back()')), () => world.site.url('start')],
};

test("a draft is the client's to keep or leave when a script in another site's frame leads its page away", linuxOnly, async () => {
  const { site } = world;
  const page = await world.page('one', site.url('start'));
  const leave = (page) => page.frames()[1].click('#go', { noWaitAfter: true });
  await unnoticed(() =>
    eachWay(UNFORESEEN, async ([html, destination = () => site.elsewhere('next')], _, index) => {
      await page.goto(site.url('start'));
      await page.goto(site.url(`draft-${index}`, html()));
      await page.fill('textarea', 'a draft');
      site.requests.length = 0;
      await answer(page, leave, 'dismiss');
      assert.deepEqual([await page.inputValue('textarea'), site.requests.filter(({ name }) => name === 'next')], ['a draft', []]);
      await Promise.all([page.waitForURL(destination()), answer(page, leave, 'accept')]);
      for (const { name, referer } of site.requests) if (name === 'next') assert.equal(referer, site.elsewhere('pay'));
    }),
  );
});

test("and when another site's popup does", linuxOnly, async () => {
  const { site } = world;
  const address = site.elsewhere('sign-in', goes("opener.location = '/next'"));
  const page = await world.page('one', site.url('page', `${draft()}<button id=open onclick="window.open('${address}')">sign in</button>`));
  await unnoticed(async () => {
    await page.fill('textarea', 'a draft');
    const [popup] = await Promise.all([page.waitForEvent('popup'), page.click('#open')]);
    const leave = () => popup.click('#go', { noWaitAfter: true });
    await answer(page, leave, 'dismiss');
    assert.equal(await page.inputValue('textarea'), 'a draft');
    await Promise.all([page.waitForURL(site.elsewhere('next')), answer(page, leave, 'accept')]);
  });
});

test("and when the page is older than its tab's first client", linuxOnly, async () => {
  const { site } = world;
  await unnoticed(() =>
    eachWay({ ...OBJECTIONS }, async (objection, index) => {
      await world.ok('open', site.url(`older-${index}`, draft(objection) + framed('pay', goes("top.location = '/next'"))), '--session', `older-${index}`, '--wait');
      const [page] = (await world.playwright(`older-${index}`)).pages();
      const leave = () => page.frames()[1].click('#go', { noWaitAfter: true });
      await page.fill('textarea', 'a draft');
      await answer(page, leave, 'dismiss');
      assert.equal(await page.inputValue('textarea'), 'a draft');
      await Promise.all([page.waitForURL(site.elsewhere('next')), answer(page, leave, 'accept')]);
    }),
  );
});

test('the person is still asked when they close such a tab', async () => {
  const page = await world.page('one', world.site.url('page', draft() + framed('pay', 'pay')));
  await page.fill('textarea', 'a draft');
  await page.frames()[1].click('body');
  const { id } = await world.person.tab('page');
  const asked = page.waitForEvent('dialog');
  world.person.closes(id).catch(() => {});
  await (await asked).dismiss().catch(() => {}); // Just after a client's click, the guard says no first.
  assert.equal(await page.inputValue('textarea'), 'a draft');
});

test("a draft is kept when Chrome's own question gets past the guard", async () => {
  const { person, site } = world;
  const objection = 'addEventListener("beforeunload", (event) => Event.prototype.preventDefault.call(event))';
  const page = await world.page('framed', site.url('page', draft(objection) + framed('pay', goes("top.location = '/next'"))));
  const mine = await person.front();
  await page.click('textarea');
  page.on('dialog', () => {});
  await page.frames()[1].click('#go', { noWaitAfter: true });
  await soon(async () => assert.match((await wanted('framed')).join(), /unsaved changes/));
  await soon(async () => assert.equal(await person.front(), mine));
  assert.equal((await person.tab('page'))?.group, 'Claude · framed');
  assert.equal(page.url(), site.url('page'));
});

test('downloads, passwords and dialogs open nothing over the person', linuxOnly, async () => {
  const html = `<a id=file href=/report.txt>file</a> <button id=ask onclick="confirm('Sure?')">ask</button>
    <form method=post action=/welcome><input name=user><input type=password name=password><button id=enter>enter</button></form>`;
  const page = await world.page('one', world.site.url('page', html));
  // One extension cannot switch the bubble on while another has it off.
  const bubbleIsOff = () => world.person.does(() => chrome.downloads.setUiOptions({ enabled: true }).then(() => false, () => true));
  await unnoticed(async () => {
    await Promise.all([eventually(bubbleIsOff), page.waitForEvent('download'), page.click('#file')]);
    await page.click('#ask');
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
