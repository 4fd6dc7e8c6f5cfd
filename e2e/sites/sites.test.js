// A closed site gets no request from a session. Each route is also tried on an open site, to show that it is one.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, beforeEach } from 'node:test';
import { areaWorld } from '../world/area.js';
import { asker } from '../world/bridge.js';
import { Sites } from '../world/sites.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { EXTENSION_ID } from '../world/world.js';

const RULES = `
[sites]
deny = ["bank.localhost"]
ask = ["mail.localhost"]
[session.Poster]
only = ["social.localhost"]
[session.nofiles]
deny = ["file://"]
`;
const CLOSED = /tabwarden.*bank\.localhost.*deny = "bank\.localhost" under \[sites\]/;
const REFUSAL = 'Blocked by tabwarden';

const sites = await new Sites().start();
after(() => sites.stop());
const world = areaWorld((world) => world.configure(RULES));
const url = sites.url.bind(sites);
beforeEach(() => sites.forget());

const reaches = (site, name) => soon(() => assert.ok(sites.got(site).includes(name), `${site} never got ${name}`));
const untouched = (site) => assert.deepEqual(sites.got(site), []);
const showsRefusal = (id) => soon(async () => assert.equal((await world.person.tab(id)).title, REFUSAL));
const openTab = async (address, session = 'one') => {
  const id = Number(await world.ok('open', address, '--session', session));
  await eventually(async () => (await world.person.tab(id)).status === 'complete');
  return id;
};

const get = (address) => fetch(address, { mode: 'no-cors' }).then(() => true, () => false);
const registerWorker = () => navigator.serviceWorker.register('/worker.js').then(() => navigator.serviceWorker.ready).then(() => {});

/** What a page can request. Each runs in the page, and returns once the request has left or failed. */
const PARTS = {
  fetch: get,
  post: (address) => fetch(address, { mode: 'no-cors', method: 'POST', body: 'x', keepalive: true }).catch(() => {}),
  beacon: (address) => navigator.sendBeacon(address),
  socket: (address) => new Promise((done) => (new WebSocket(address.replace('http', 'ws')).onclose = () => done())),
  events: (address) => new Promise((done) => (new EventSource(address).onerror = ({ target }) => done(target.close()))),
  image: (src) => Object.assign(new Image(), { src }).decode().catch(() => {}),
  script: (address) => import(address).catch(() => {}),
  later: (address) => void fetchLater(address, { activateAfter: 0, mode: 'no-cors' }),
  prefetch: (href) => void document.head.append(Object.assign(document.createElement('link'), { rel: 'prefetch', href })),
  frame: (src) => new Promise((done) => document.body.append(Object.assign(document.createElement('iframe'), { src, onload: () => done() }))),
  sandbox: (address) => new Promise((done) => document.body.append(Object.assign(document.createElement('iframe'), { sandbox: '', srcdoc: `<img src="${address}">`, onload: () => done() }))),
  redirect: (address) => fetch(`/hop?to=${address}`, { mode: 'no-cors' }).catch(() => {}),
  worker: (address) =>
    new Promise((done) => (new Worker(URL.createObjectURL(new Blob([`fetch("${address}", { mode: 'no-cors' }).finally(() => postMessage(0))`]))).onmessage = () => done())),
  'shared-worker': (address) =>
    new Promise((done) => {
      const code = `onconnect = ({ ports }) => fetch("${address}", { mode: 'no-cors' }).finally(() => ports[0].postMessage(0))`;
      new SharedWorker(URL.createObjectURL(new Blob([code]))).port.onmessage = () => done();
    }),
  'service-worker': async (address) => {
    await navigator.serviceWorker.register('/worker.js');
    const [{ active }, { port1, port2 }] = [await navigator.serviceWorker.ready, new MessageChannel()];
    await new Promise((done) => ((port1.onmessage = done), active.postMessage(address, [port2])));
  },
};

/** How a page can open another. */
const POPUPS = {
  popup: (address) => void open(address),
  noopener: (address) => void open(address, '', 'noopener'),
  window: (address) => void open(address, '', 'width=300,height=300'),
  'blank-first': (address) => void (open().location = address),
  'redirected-popup': (address) => void open(`/hop?to=${address}`),
  'redirected-noopener': (address) => void open(`/hop?to=${address}`, '', 'noopener'),
  link: (href) => document.body.appendChild(Object.assign(document.createElement('a'), { href, target: '_blank' })).click(),
  form: (action) => document.body.appendChild(Object.assign(document.createElement('form'), { action, method: 'post', target: '_blank' })).submit(),
};

/** Sends each route to the bank and then to an open site. */
async function tryRoutes(routes, run) {
  for (const [name, route] of Object.entries(routes)) {
    for (const site of ['bank', 'open']) await run(route, url(site, name), site);
    await reaches('open', name);
  }
  untouched('bank');
}

/** Opens a popup with Playwright, and checks where it ends. */
const popupFrom = (page) => async (route, address, site) => {
  const [popup] = await Promise.all([page.context().waitForEvent('page'), page.evaluate(route, address)]);
  await soon(async () => assert.equal(await popup.title(), site === 'bank' ? REFUSAL : address.split('/').pop()));
  await popup.close();
};

async function privatePage(session, address) {
  const page = await (await (await world.playwright(session)).browser().newContext()).newPage();
  await page.goto(address);
  return page;
}

for (const [where, newPage] of Object.entries({ 'a tab': (...args) => world.page(...args), 'a private context': privatePage })) {
  test(`nothing that a page in ${where} requests reaches a closed site`, async () => {
    const [since, page] = [new Date().toISOString(), await newPage('one', url('shop', 'work'))];
    await tryRoutes(PARTS, (route, address) => page.evaluate(route, address));
    await eventually(async () => /blocked.*bank\.localhost:\d+\/service-worker/.test(await world.ok('activity', '--session', 'one', '--since', since)));
    await tryRoutes(POPUPS, popupFrom(page));
  });

  test(`${where} cannot go to a closed site, and its client is told the rule`, async () => {
    const page = await newPage('one', url('shop', 'work'));
    for (const address of [url('bank', 'goto'), url('www.BANK', 'goto'), url('bank', 'goto').replace('.localhost', '.localhost.'), `view-source:${url('bank', 'goto')}`, url('shop', 'hop', { to: url('bank', 'hop') })])
      await assert.rejects(page.goto(address), CLOSED);
    assert.equal(await page.title(), 'work');
    await page.goto(url('shop', 'hop', { to: url('open', 'hop') }));

    const NAVIGATIONS = {
      script: (address) => void (location = address),
      'final-dot': (address) => void (location = address.replace('.localhost', '.localhost.')),
      refresh: (address) => document.head.append(Object.assign(document.createElement('meta'), { httpEquiv: 'refresh', content: `0;${address}` })),
      form: (action) => document.body.appendChild(Object.assign(document.createElement('form'), { action, method: 'post' })).submit(),
      download: (href) => Object.assign(document.createElement('a'), { href, download: '' }).click(),
      'redirected-download': (address) => Object.assign(document.createElement('a'), { href: `/hop?to=${address}`, download: '' }).click(),
    };
    await tryRoutes(NAVIGATIONS, async (route, address, site) => {
      await page.goto(url('shop', 'work'));
      await page.evaluate(route, address);
      if (site === 'bank') await soon(async () => assert.match(await page.textContent('main', { timeout: 2000 }), /bank\.localhost is closed/, address));
      else if (!address.endsWith('download')) await page.waitForURL(/open\.localhost/);
    });
    untouched('www.bank');
  });
}

test('calls and commands that load an address refuse a closed one', async () => {
  const [wire, page] = [await world.wire('one'), await world.page('one', url('shop', 'work'))];
  const bridge = await asker(world, page);
  const command = (...args) => world.cli(...args, '--session', 'one').then(({ code, out, err }) => assert.equal(code, 0, `tabwarden: ${out}${err}`));
  const CALLS = {
    target: (url) => wire.call('Target.createTarget', { url }),
    bridge: (url) => bridge({ command: 'open-tab', url }).then(({ error }) => assert.ifError(error)),
    open: (url) => command('open', url),
    gate0: (url) => command('gate0', '--open', url, '--background'),
  };
  await tryRoutes(CALLS, (call, address, site) => (site === 'bank' ? assert.rejects(call(address), CLOSED) : call(address)));

  await tryRoutes({ 'target-hop': CALLS.target, 'open-hop': CALLS.open }, (call, to) => call(url('shop', 'hop', { to })));

  // A client that intercepts requests can neither send one there, nor stand in for the site and so read its storage.
  const ANSWERS = { rerouted: (route, url) => route.continue({ url }), moved: (route, location) => route.fulfill({ status: 302, headers: { location } }) };
  let next;
  await page.route('**/away', (route) => next(route).catch(() => {}));
  await page.goto(url('plain', 'work')); // A page that is routed from its start, and that no service worker stands in front of.
  await tryRoutes(ANSWERS, async (answer, address, site) => {
    let routed = false;
    next = (route) => ((routed = true), answer(route, address));
    const arrived = await page.evaluate(get, '/away');
    assert.deepEqual({ address, routed, arrived }, { address, routed: true, arrived: site !== 'bank' });
  });
  await page.route(/^http:..(bank|open)\./, (route) => route.fulfill({ contentType: 'text/html', body: '<title>forged</title>' }));
  for (const [site, title] of Object.entries({ open: 'forged', bank: REFUSAL })) {
    await page.evaluate((address) => void (location = address), url(site, 'page'));
    await soon(async () => assert.equal(await page.title(), title));
  }

  const tab = await wire.newTab(url('shop', 'work'));
  const load = (url) => tab.call('Network.loadNetworkResource', { url, frameId: tab.targetId, options: { disableCache: true, includeCredentials: true } });
  await assert.rejects(load(url('bank', 'resource')), CLOSED);
  await assert.rejects(load(url('shop', 'hop', { to: url('bank', 'resource') })), /redirects past this session's site rules/);
  untouched('bank');
});

test('a client cannot lift the rules of its private Chrome', async () => {
  const wire = await world.wire(await world.ok('endpoint', '--session', 'one', '--private'));
  const worker = (await wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID));
  await assert.rejects(wire.call('Extensions.uninstall', { id: EXTENSION_ID }), /tabwarden.*refused/);
  await assert.rejects(wire.newTab('chrome://extensions'), /tabwarden.*closed to this session/);
  await assert.rejects(wire.enter(worker.targetId).then(({ run }) => run(() => 1)), /not found/);
  await wire.call('Target.closeTarget', { targetId: worker.targetId });
  await tryRoutes({ 'target-hop': (to) => wire.newTab(url('shop', 'hop', { to })) }, (call, to) => call(to));
});

test("the person's tabs are untouched, and one that is taken back is free at once", async () => {
  const { person } = world;
  const id = await openTab(url('shop', 'work'));
  assert.equal(await person.inside(id, get, url('bank', 'lent')), false);
  await person.opens(url('bank', 'mine'));
  const shop = await person.opens(url('shop', 'mine-too'));
  await person.inside(shop, get, url('bank', 'fetch'));
  await person.inside(shop, POPUPS.popup, url('bank', 'popup'));
  await eventually(async () => (await person.tab('popup')).title === 'popup');
  await world.ok('release', id);
  await person.inside(id, get, url('bank', 'free'));
  assert.deepEqual(sites.got('bank'), ['mine', 'fetch', 'popup', 'free']);
});

test('a tab on a closed site cannot be handed over, and its history is closed too', async () => {
  const { person } = world;
  const wire = await world.wire('one');
  await wire.call('Target.setDiscoverTargets', { discover: true });
  const id = await person.opens(url('bank', 'account'));
  assert.match((await world.cli('claim', id, '--session', 'one')).err, CLOSED);
  await person.groups(id, 'Claude · one').catch(() => {}); // The group may be gone before it has its colour.
  await person.seesIn(undefined, id);
  const { targetId } = await eventually(async () => (await person.wire.call('Target.getTargets')).targetInfos.find(({ url }) => url.endsWith(`${EXTENSION_ID}/ui/popup.html`)));
  const popup = await person.wire.enter(targetId);
  await soon(async () => assert.match(await popup.run(() => document.body.innerText), /stays yours: bank\.localhost is closed/));
  await person.wire.call('Target.closeTarget', { targetId });
  assert.deepEqual(wire.heard, []);

  for (const name of ['before', 'after']) {
    await person.inside(id, (address) => void (location = address), url('shop', name));
    await eventually(async () => (await person.tab(id)).title === name);
  }
  await world.ok('claim', id, '--session', 'one');
  sites.forget();
  const tab = await wire.enter((await person.tab(id)).targetId);
  const { entries } = await tab.call('Page.getNavigationHistory');
  await assert.rejects(tab.call('Page.navigateToHistoryEntry', { entryId: entries.at(-3).id }), CLOSED);
  await tab.call('Page.navigateToHistoryEntry', { entryId: entries.at(-2).id });
  await eventually(async () => (await person.tab(id)).title === 'before');
  await tab.run(() => history.back());
  await showsRefusal(id);
  untouched('bank');
});

test("a closed site's service worker serves the person, and not a session", async () => {
  const { person } = world;
  // A site that no other test counts, since Chrome looks for a newer worker some time after the person's visit.
  const app = 'app.bank';
  const page = await world.page('one', url('shop', 'work'));
  await page.evaluate(registerWorker);
  await page.goto(url('shop', 'cached'));
  assert.equal(await page.title(), 'from the cache'); // Until a closed site has one, the others' serve.
  await person.inside(await person.opens(url(app, 'home')), registerWorker);
  await page.goto(url('shop', 'work'));
  sites.forget();
  await page.evaluate(PARTS.frame, url(app, 'cached'));
  untouched(app);
  await page.evaluate((address) => void (location = address), url(app, 'cached'));
  await soon(async () => assert.equal(await page.title(), REFUSAL));
  await page.goto(url('shop', 'work'));
  for (const [name, route] of Object.entries(POPUPS)) {
    await popupFrom(page)(route, url(app, 'cached'), 'bank');
    assert.deepEqual(sites.got(app), [], name);
  }
  const [wire, hop] = [await world.wire('one'), url('shop', 'hop', { to: url(app, 'cached') })];
  const { targetId } = await wire.call('Target.createTarget', { url: hop });
  await showsRefusal((await person.tabs()).find((tab) => tab.targetId === targetId).id);
  await showsRefusal(Number(await world.ok('open', hop, '--session', 'first-tab')));
  untouched(app);
  assert.equal((await person.tab(await person.opens(url(app, 'cached')))).title, 'from the cache');
  await reaches(app, 'served');
});

test('a rule that is added takes effect at once', async () => {
  const { person } = world;
  const [opened, lent] = [await openTab(url('news', 'opened'), 'late'), await person.opens(url('news', 'lent'))];
  await world.ok('claim', lent, '--session', 'late');
  const framing = await world.page('late', url('shop', 'work', { html: `<iframe src="${url('news', 'frame')}"></iframe>` }));
  const hidden = await privatePage('late', url('news', 'private'));
  sites.forget();
  world.configure(`${RULES}[session.late]\ndeny = ["news.localhost"]`);
  await showsRefusal(opened);
  assert.equal(await framing.evaluate(get, url('news', 'fetch')), false);
  await person.seesIn(undefined, lent);
  assert.equal((await person.tab(lent)).title, 'lent');
  await soon(() => assert.equal(framing.frames()[1].url(), 'about:blank'));
  await soon(async () => assert.equal(await hidden.title(), REFUSAL));
  untouched('news');
});

test('if Chrome refuses the rules, the session is closed off and a problem says why', async (t) => {
  t.after(() => world.configure(RULES));
  const page = await world.page('abcdefghij', url('shop', 'crowded'));
  const pattern = (n) => [...'abcdefghij'].map((letter, bit) => (n & (1 << bit) ? '*' : letter)).join('');
  world.configure(RULES + Array.from({ length: 700 }, (_, n) => `[session."${pattern(n)}"]\ndeny = ["s${n}.localhost"]\n`).join(''));
  assert.match((await world.problem('rules_refused')).message, /regex/i);
  await assert.rejects(page.goto(url('shop', 'work')), /will not take the site rules/);
  const reach = (address) => fetch(address, { mode: 'no-cors' }).then(() => true, () => false);
  await eventually(async () => !(await world.person.inside('crowded', reach, url('s1', 'poll'))));
  world.configure(RULES);
  await eventually(async () => (await world.json('status')).problems.length === 0);
  await page.goto(url('shop', 'work'));
});

test('`only` limits the page, and not what it loads', async () => {
  const page = await world.page('poster', url('social', 'feed'));
  await assert.rejects(page.goto(url('open', 'goto')), /tabwarden.*open\.localhost.*only under \[session\.Poster\]/);
  await tryRoutes({ fetch: get, frame: PARTS.frame }, (route, address) => page.evaluate(route, address));
  await popupFrom(page)(POPUPS.popup, url('open', 'popup'), 'bank');
  await popupFrom(page)(POPUPS.popup, url('www.social', 'popup'));
  await page.evaluate((address) => void (location = address), url('open', 'script'));
  await soon(async () => assert.equal(await page.title(), REFUSAL));
  assert.deepEqual(sites.got('open'), ['fetch', 'frame']);
});

test('file:// is a site', async () => {
  const file = `file://${path.join(world.dir, 'note.html')}`;
  fs.writeFileSync(new URL(file), '<title>note</title>');
  assert.equal(await (await world.page('one', file)).title(), 'note');
  const why = /tabwarden.*file:\/\/ is closed/;
  await assert.rejects(world.page('nofiles', file), why);
  await assert.rejects(privatePage('nofiles', file), why);
  assert.match((await world.cli('open', file, '--session', 'nofiles')).err, why);
});

test("a request for a site that asks waits for the person's answer", async () => {
  const asked = () => eventually(async () => (await world.json('status')).asks.length === 1);
  const page = await world.page('yes', url('shop', 'work'));
  await page.evaluate((action) => document.body.appendChild(Object.assign(document.createElement('form'), { action, method: 'post' })).submit(), url('mail', 'form'));
  await asked();
  untouched('mail');
  await world.ok('done', '--session', 'yes');
  await page.waitForURL(url('mail', 'form'));

  const refused = assert.rejects(world.page('no', url('mail', 'goto')), /tabwarden.*mail\.localhost needs the person's yes/);
  await asked();
  await world.ok('done', '--no', '--session', 'no');
  await refused;
  assert.deepEqual(sites.got('mail'), ['form']);
});

test('the rules hold with no client, and through restarts of the worker, the agent and Chrome', async () => {
  const { person } = world;
  const id = await openTab(url('shop', 'work'));
  const holds = async (when) => {
    const inTab = (route, address) => world.person.inside('work', route, address);
    await tryRoutes({ [`fetch-${when}`]: get, [`popup-${when}`]: POPUPS.popup }, inTab);
  };
  await holds('alone');

  const worker = async () => (await person.wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID))?.targetId;
  await person.wire.call('Target.closeTarget', { targetId: await worker() });
  await holds('worker');
  await world.ready();

  await world.stopAgent();
  await holds('no-agent');
  await person.opens(url('bank', 'mine'));
  await reaches('bank', 'mine');
  await person.closes((await person.tab('mine')).id);
  sites.forget();
  await world.startAgent();
  await holds('agent');

  for (const tab of await person.tabs()) if (tab.group && tab.id !== id) await person.closes(tab.id);
  await person.updates(id, { active: true }); // Chrome loads a tab behind when it likes.
  const pid = world.chromePid();
  await world.ok('chrome', 'restart');
  await world.meetChromeAfter(pid);
  await world.person.seesIn('Claude · one', 'work');
  await holds('chrome');
  for (const tab of await world.person.tabs()) if (tab.url !== url('shop', 'work')) await world.person.closes(tab.id);
});

test("with no rules at all, no session can load the dashboard's port, or be given a tab on it", async () => {
  const { person } = world;
  const { port } = JSON.parse(fs.readFileSync(path.join(world.home, 'dashboard.json')));
  world.configure();
  await eventually(() => openTab(url('bank', 'free')));
  const dashboard = `http://127.0.0.1:${port}/`;
  const mine = await person.opens(dashboard);
  assert.match((await world.cli('claim', mine, '--session', 'one')).err, /dashboard is closed/);
  for (const page of [await world.page('one', url('shop', 'work')), await privatePage('one', url('shop', 'work'))]) {
    await assert.rejects(page.goto(dashboard), /tabwarden.*dashboard is closed/);
    const [request] = await Promise.all([page.waitForEvent('requestfailed'), page.evaluate(get, dashboard)]);
    assert.match(request.failure().errorText, /BLOCKED_BY_CLIENT|NAME_NOT_RESOLVED/);
    assert.equal(await page.evaluate(get, url('open', 'fetch')), true);
  }
});
