// The questions that a request makes Chrome ask. The client gets an answer or an error, and the record says what was wanted.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import https from 'node:https';
import { after, test } from 'node:test';
import { giveCertificate } from '../world/certificate.js';
import { linuxOnly } from '../world/desktop.js';
import { eventually, soon } from '../world/wait.js';
import { eachWay } from '../world/ways.js';
import { QUIET_CHROME, sharedWorld } from '../world/world.js';

const COUNTER = '<button id=count onclick="this.textContent++">0</button>';
const PASSWORD = `Basic ${btoa('someone:secret')}`;

const server = createServer(({ url, headers }, response) => {
  server.emit(url, response);
  if (url.startsWith('/app')) return response.writeHead(302, { location: 'no-such-app://join' }).end();
  if (url === '/slow') return undefined;
  if (url.startsWith('/locked') && headers.authorization !== PASSWORD) response.setHeader('WWW-Authenticate', 'Basic realm="staff"').statusCode = 401;
  response.setHeader('Content-Type', 'text/html').end(`<title>${response.statusCode}</title>${COUNTER}`);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
after(() => server.close().closeAllConnections());
const { port } = server.address();
const at = (host, name) => `http://${host}:${port}/${name}`;

// Under these names, Chrome takes the world's own site for a secure one on the internet. It stops asking for one that is ignored a few times.
const publicSite = (name) => `http://${name}.public.test:${world.site.port}`;
let certificate;
const world = sharedWorld((world) => {
  if (!linuxOnly.skip) certificate = giveCertificate(world);
  const asPublic = ['--host-resolver-rules=MAP *.test 127.0.0.1', `--ip-address-space-overrides=127.0.0.1:${world.site.port}=public`];
  world.configure('', { args: [...QUIET_CHROME, ...asPublic, `--unsafely-treat-insecure-origin-as-secure=*.public.test,${at('local.test', '')}`] });
  return world.start();
});

const wanted = async (session) => (await world.json('activity', '--session', session)).filter(({ kind }) => kind === 'wanted').map(({ why }) => why);

async function counts(page) {
  await page.click('#count');
  assert.equal(await page.textContent('#count'), '1');
}

test("a server's request for a password gets a no, unless the client has one", async () => {
  const page = await world.page('locked', at('a.localhost', 'page'));
  assert.equal(await page.evaluate(async () => (await fetch('/locked')).status), 401);
  await counts(page);
  assert.equal((await page.goto(at('a.localhost', 'locked'))).status(), 401);
  await counts(page);
  assert.match((await wanted('locked')).join(), /password/);

  const knowing = await world.page('knows', at('b.localhost', 'page'));
  await knowing.context().setHTTPCredentials({ username: 'someone', password: 'secret' });
  assert.equal((await knowing.goto(at('b.localhost', 'locked'))).status(), 200);
  assert.deepEqual(await wanted('knows'), []);
});

test("the person is asked for a password in their own tab, and in a session's that they look at", async () => {
  const { person } = world;
  const page = await world.page('watched', at('c.localhost', 'page'));
  for (const id of [(await person.tab('page')).id, await person.opens(at('d.localhost', 'mine'))]) {
    await person.updates(id, { active: true });
    const tab = await person.wire.enter((await person.tab(id)).targetId);
    const getsKeys = async () => {
      await tab.run(() => ((window.pressed = false), (window.onkeydown = () => (window.pressed = true))));
      await tab.call('Input.dispatchKeyEvent', { type: 'keyDown', key: 'a' });
      return tab.run(() => window.pressed);
    };
    const unguarded = () => tab.run(() => navigator.usb.requestDevice({}).catch((error) => !/tabwarden/.test(error.message)));
    await eventually(async () => (await unguarded()) && getsKeys());
    await tab.run(() => void fetch('/locked'));
    await eventually(async () => !(await getsKeys())); // The question covers the page.
  }
  await soon(() => assert.rejects(page.mouse.click(12, 12), /did not reach the page/));
  assert.doesNotMatch((await wanted('watched')).join(), /password/);
});

test("a server's redirect to another app is stopped, and the page goes on working", async () => {
  const page = await world.page('redirected', at('e.localhost', 'page'));
  const ways = {
    navigation: (url) => assert.rejects(page.goto(url), /tabwarden.*to open another app/),
    script: (url) => page.evaluate((url) => void location.assign(url), url),
    frame: (url) => page.evaluate((url) => void document.body.append(Object.assign(document.createElement('iframe'), { src: url })), url),
    'a page as it loads': (url) => page.goto(world.site.url('launcher', `${COUNTER}<script>onload = () => location.assign('${url}')</script>`), { waitUntil: 'commit' }),
  };
  await eachWay(ways, async (go, _, index) => {
    await page.goto(at('e.localhost', 'page'));
    const url = at('f.localhost', `app-${index}`);
    const [ended] = await Promise.all([page.waitForEvent('requestfailed'), go(url)]);
    assert.equal(ended.url(), url); // Chrome has not followed it.
    await counts(page);
  });
  assert.deepEqual([...new Set(await wanted('redirected'))], ['to open another app']);
});

test('input that cannot arrive, under a question from before the tab had a client, is an error', async () => {
  const { person } = world;
  await world.ok('open', world.site.url('page', `${COUNTER}<a id=go href=${at('127.0.0.1', 'app')}>join</a>`), '--session', 'covered');
  await eventually(() => person.inside('page', () => document.readyState === 'complete' && 'go' in window));
  const tab = await person.wire.enter((await person.tab('page')).targetId);
  await Promise.all([once(server, '/app'), tab.call('Runtime.evaluate', { expression: 'go.click()', userGesture: true })]);
  const [page] = (await world.playwright('covered')).pages();
  const session = await page.context().newCDPSession(page);
  await soon(() => assert.rejects(page.keyboard.press('a'), /did not reach the page/));
  await assert.rejects(page.mouse.click(12, 12), /did not reach the page/);
  await assert.rejects(session.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [{ x: 12, y: 12 }] }), /did not reach the page/);

  await page.goto(world.site.url('same-site', COUNTER));
  await assert.rejects(page.mouse.click(12, 12), /did not reach the page/);
  await page.goto(at('e.localhost', 'another-site'));
  await page.evaluate(() => (window.onkeyup = ({ key }) => (window.seen = key)));
  await counts(page);
  assert.equal(await page.evaluate(() => window.seen), undefined);
});

/** Starts a server that wants a client certificate, and returns its address. */
async function staffServer(t) {
  const staff = https.createServer({ ...certificate, ca: certificate.cert, requestCert: true }, (_, response) => response.end());
  await once(staff.listen(0, '127.0.0.1'), 'listening');
  t.after(() => staff.close().closeAllConnections());
  return `https://localhost:${staff.address().port}/`;
}

test('a load that waits for a client certificate is ended, and the page goes on working', linuxOnly, async (t) => {
  const url = await staffServer(t);
  const page = await world.page('staff', at('g.localhost', 'page'));
  await assert.rejects(page.goto(url), /tabwarden.*client certificates/);
  await counts(page);
  await page.reload();
  await assert.rejects(page.evaluate((url) => fetch(url, { mode: 'no-cors' }), url));
  await counts(page);
  assert.match((await wanted('staff')).join(), /client certificates/);
});

test('a client certificate that only one folder asks for is noticed too', linuxOnly, async (t) => {
  const staff = https.createServer({ ...certificate, ca: certificate.cert, maxVersion: 'TLSv1.2' }, ({ url, socket }, response) =>
    url.startsWith('/staff/') ? socket.renegotiate({ requestCert: true }, () => response.end()) : response.end(),
  );
  await once(staff.listen(0, '127.0.0.1'), 'listening');
  t.after(() => staff.close().closeAllConnections());
  const page = await world.page('folder', at('h.localhost', 'page'));
  await assert.rejects(page.goto(`https://localhost:${staff.address().port}/staff/list`), /tabwarden.*client certificates/);
  await counts(page);
});

/** Each holds up a page's load while it waits for an address. */
const PARTS = {
  image: (url) => `<img src=${url}>`,
  script: (url) => `<script src=${url}></script>`,
  style: (url) => `<link rel=stylesheet href=${url}>`,
  background: (url) => `<body style="background: url(${url})">`,
  frame: (url) => `<iframe src=${url}></iframe>`,
};

/** Loads a page with each kind of part, which must then work without it. */
const loadsWithout = (name, url, siteOf, want) =>
  eachWay(PARTS, async (part, way) => {
    const session = `${name}-${way}`;
    world.site.url(session, part(url) + COUNTER);
    const page = await world.page(session, `${siteOf(session)}/${session}`);
    await counts(page);
    assert.match((await wanted(session)).join(), want);
  });

test('a page loads without a part that waits for a client certificate', linuxOnly, async (t) =>
  loadsWithout('staff', await staffServer(t), () => `http://127.0.0.1:${world.site.port}`, /client certificates/));

test('a page loads without a part that waits for leave to reach the local network', () =>
  loadsWithout('local', at('printer.test', 'file'), publicSite, /this computer or its network/));

/** Sends a form to a page with each kind of part that a page can give up, which must then load, and only once. */
const givesUp = (name, url, siteOf) =>
  eachWay({ image: PARTS.image, frame: PARTS.frame }, async (part, way) => {
    const session = `${name}-${way}`;
    world.site.url(session, part(url) + COUNTER);
    const page = await world.page(session, `${siteOf(session)}/start`);
    await page.setContent(`<form method=post action=/${session}><button>send</button></form>`);
    await Promise.all([page.waitForURL(`**/${session}`), page.click('button', { noWaitAfter: true })]);
    await counts(page);
    assert.equal(world.site.requests.filter(({ name }) => name === session).length, 1);
  });

test('the answer to a form gives up a part that waits for a client certificate', linuxOnly, async (t) =>
  givesUp('staff-form', await staffServer(t), () => `http://127.0.0.1:${world.site.port}`));

test('the answer to a form gives up a part that waits for the local network', () => givesUp('local-form', at('printer.test', 'file'), publicSite));

test('a page that a form was sent to, or that has been typed in, is not loaded again', async () => {
  const { site } = world;
  const printer = at('printer.test', 'file');
  const BEGINNINGS = {
    async sent(page, url) {
      site.url('sent', PARTS.image(printer));
      await page.setContent(`<form method=post action=${url}><button>send</button></form>`);
      await page.click('button', { noWaitAfter: true });
    },
    async typed(page, url) {
      site.url('typed', `<textarea oninput="new Image().src = '${printer}'"></textarea>${PARTS.image('/never')}`);
      await page.route('**/never', () => {});
      await page.goto(url, { waitUntil: 'domcontentloaded' });
      await page.fill('textarea', 'a draft');
    },
  };
  await eachWay(BEGINNINGS, async (begin, session) => {
    const page = await world.page(session, `${publicSite(session)}/start`);
    await begin(page, `${publicSite(session)}/${session}`);
    await eventually(async () => /this computer or its network/.test(await wanted(session)));
    // In a page that had been loaded again, this would fail at once and for another cause.
    await assert.rejects(page.evaluate((url) => fetch(url, { mode: 'no-cors' }), printer), /tabwarden.*this computer or its network/);
    assert.equal(site.requests.filter(({ name }) => name === session).length, 1);
  });
});

test('a request that waits for leave to reach the local network is recorded and ends the script that awaits it, and one that is only slow does neither', async (t) => {
  const request = (page, url) => page.evaluate((url) => fetch(url, { mode: 'no-cors' }).then(() => 'answered'), url);
  const undecided = await world.page('undecided', `${publicSite('undecided')}/page`);
  t.after(() => world.person.wire.call('Browser.resetPermissions'));
  const patient = { allowed: `${publicSite('allowed')}/page`, local: at('local.test', 'page') };
  const slow = [];
  for (const [session, url] of Object.entries(patient)) {
    const page = await world.page(session, url);
    if (session === 'allowed') await world.person.wire.call('Browser.grantPermissions', { origin: publicSite('allowed'), permissions: ['loopbackNetwork'] });
    const answer = request(page, at('127.0.0.1', 'slow'));
    slow.push({ answer, response: (await once(server, '/slow'))[0] });
  }
  await assert.rejects(request(undecided, at('127.0.0.1', 'page')), /tabwarden.*this computer or its network/);
  assert.match((await wanted('undecided')).join(), /this computer or its network/);
  await undecided.click('button');
  assert.equal(await undecided.textContent('button'), '1');

  for (const { response } of slow) response.end();
  assert.deepEqual(await Promise.all(slow.map(({ answer }) => answer)), ['answered', 'answered']);
  for (const session of Object.keys(patient)) assert.deepEqual(await wanted(session), []);
});
