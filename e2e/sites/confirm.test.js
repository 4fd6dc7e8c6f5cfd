// Under `confirm`, a session reads freely, and the server gets no write of its without the person's yes.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { after } from 'node:test';
import { areaWorld } from '../world/area.js';
import { openPopup } from '../world/controls.js';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually } from '../world/wait.js';

const FORM = '<form method=post action=/save/7><input name=note value=hello><input type=password name=f7 value=STANDIN><button>Save it</button></form>';
const RULES = '[sites]\nconfirm = ["crm.localhost"]\nreads = ["crm.localhost/search"]';
const writes = [];
const server = createServer(async (request, response) => {
  const { method, url, headers } = request;
  const body = await text(request);
  if (method !== 'GET') writes.push({ url, body, headers });
  response.setHeader('Content-Type', 'text/html').end(`<title>${method}</title>${FORM}`);
}).on('upgrade', ({ url }, socket) => (writes.push({ url }), socket.destroy()));
await once(server.listen(0, '127.0.0.1'), 'listening');
after(() => server.close().closeAllConnections());

const at = (name, site = 'crm') => `http://${site}.localhost:${server.address().port}/${name}`;
const got = () => writes.splice(0).map(({ url }) => url);
const asks = (count = 1) => eventually(async () => ((asks) => asks.length === count && asks)((await world.json('status')).asks));
const answer = async (...how) => world.ok('done', '--ask', (await asks())[0].id, ...how);
const post = (url) => fetch(url, { method: 'POST', body: 'x', mode: 'no-cors' }).then(() => 'sent', () => 'failed');


const world = areaWorld();

test('a rule that is added holds in a page that is open, from its frames, workers and popups too, and never for the person', async () => {
  const page = await world.page('one', at('work'));
  const mine = await world.person.opens(at('mine'));
  world.configure(RULES);
  await world.cli('doctor'); // It has the agent read the settings.

  const framed = (url) => new Promise((loaded) => document.body.append(Object.assign(document.createElement('iframe'), { src: url, onload: () => loaded() })));
  await page.evaluate(framed, at('inner'));
  await page.evaluate(framed, at('outer', 'other'));
  await world.person.inside(mine, framed, at('inner'));
  const inWorker = (url) => new Promise((done) => (new Worker(URL.createObjectURL(new Blob([`fetch('${url}', {method: 'PUT'}).then(() => 'sent', () => 'failed').then(postMessage)`]))).onmessage = ({ data }) => done(data)));
  for (const send of [...page.frames().map((frame) => () => frame.evaluate(post, at('framed'))), () => page.evaluate(inWorker, at('worker'))]) {
    const outcome = send();
    await answer('--no');
    assert.equal(await outcome, 'failed');
  }
  await page.evaluate(() => (document.forms[0].target = '_blank'));
  await page.click('button', { noWaitAfter: true });
  await answer('--no');

  assert.equal(await page.evaluate(post, '/search/people'), 'sent');
  assert.equal(await world.person.inside(mine, post, '/persons'), 'sent');
  assert.equal(await world.person.inside(mine, () => frames[0].fetch('/persons-frame', { method: 'POST' }).then(() => 'sent')), 'sent');
  assert.deepEqual(got(), ['/search/people', '/persons', '/persons-frame']);
});

test('a yes sends the write once and unchanged, and the ask shows what it is', linuxOnly, async () => {
  await world.person.inside(await world.person.opens(at('work')), () => document.forms[0].submit());
  const [persons] = await eventually(() => writes.length && writes.splice(0));
  const page = await world.page('one', at('work'));
  await page.click('button', { noWaitAfter: true });
  const [{ write }] = await asks();
  assert.deepEqual([write.method, write.place.replace(/:\d+/, ''), write.label], ['POST', 'crm.localhost/save/7', 'Save it']);
  assert.deepEqual(write.fields, [{ name: 'note', value: 'hello' }, { name: 'f7', value: '••••••' }]);
  assert.deepEqual(writes, []);
  const view = await openPopup(world);
  await view.shows(/one asks to send “Save it”[^]*POST crm\.localhost.*\/save\/7[^]*note\s+hello/);
  assert.ok(await view.run(() => document.querySelector('#asks img').naturalWidth > 0));
  await eventually(async () => (await view.run(() => document.querySelector('.like')?.click()), writes.length));
  await view.close();
  await eventually(async () => (await page.title()) === 'POST');
  assert.deepEqual(writes.splice(0), [persons]);
  await Promise.all([page.waitForEvent('load'), page.click('button')]);
  assert.deepEqual(got(), ['/save/7']);
  await world.ok('sites', 'withdraw');

  const connect = () => page.evaluate((url) => new Promise((ended) => (new WebSocket(url).onclose = () => ended())), at('live').replace('http', 'ws'));
  await connect();
  assert.deepEqual(got(), []);
  await answer();
  await connect();
  assert.deepEqual(got(), ['/live']);
  await world.ok('sites', 'withdraw');
});

test('with no client, in a private Chrome and at the death of the agent, an unanswered write is never sent', async () => {
  await world.ok('open', at('alone'), '--session', 'two', '--wait');
  const secret = await (await world.playwright('three')).browser().newPage();
  await secret.goto(at('private'));
  const outcome = secret.evaluate(post, '/allowed');
  await answer();
  assert.equal(await outcome, 'sent');
  secret.evaluate(post, '/private').catch(() => {});
  await world.person.inside('alone', () => void fetch('/waiting', { method: 'POST' }));
  await asks(2);
  await world.person.inside('alone', () => void setInterval(() => fetch('/trying', { method: 'POST' }).catch(() => (window.failed = true)), 10));

  await world.stopAgent();
  await world.person.inside('alone', () => (window.failed = false));
  await eventually(() => world.person.inside('alone', () => window.failed));
  const mine = await world.person.opens(at('mine', 'other'));
  const within = (url) => fetch(url, { method: 'POST', mode: 'no-cors', signal: AbortSignal.timeout(500) }).then(() => true, () => false);
  await eventually(() => world.person.inside(mine, within, at('persons')));
  await world.startAgent();
  await eventually(async () => (await world.json('status')).asks.length > 0);
  await world.person.closes((await world.person.tab('alone')).id);
  await asks(0);
  assert.deepEqual([...new Set(got())], ['/allowed', '/persons']);
});
