// What a session does in a page, and what the page then sends, is on record.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { after } from 'node:test';
import { WebSocketServer } from 'ws';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';

const routes = new Map();
const seen = [];
const server = createServer((request, response) => {
  const name = request.url.split('?')[0];
  seen.push(`${request.method} ${name}`);
  response.setHeader('Content-Type', name.endsWith('.js') ? 'text/javascript' : 'text/html').setHeader('Access-Control-Allow-Origin', '*').setHeader('Access-Control-Allow-Headers', 'authorization');
  if (name === '/save') response.writeHead(302, { location: '/saved' });
  if (name === '/forbidden') response.writeHead(403);
  if (name === '/report') response.setHeader('Content-Disposition', 'attachment; filename=report.csv');
  response.end(routes.get(name) ?? '<body style="background: blue">done');
});
new WebSocketServer({ server });
await once(server.listen(0, '127.0.0.1'), 'listening');
after(() => server.close().closeAllConnections());
const world = areaWorld();

function at(site, name, body) {
  if (body) routes.set(name, body);
  return `http://${site}.localhost:${server.address().port}${name}`;
}

const line = ({ kind, action, method, url, status, label, telemetry, count }) =>
  [kind === 'did' ? action : `${method} ${url.replace(/^http:\/\/|\.localhost:\d+/g, '')} ${status}`, label, telemetry && `telemetry ×${count}`].filter(Boolean).join(' | ');
const recordOf = async (session) => (await world.json('activity', '--session', session, '--limit', 0)).filter(({ kind }) => kind === 'did' || kind === 'sent');

/** Does something, and expects it to add just these lines. */
function stepper(session) {
  let known = 0;
  return async (act, ...lines) => {
    await act();
    let events;
    await soon(async () => assert.deepEqual((events = (await recordOf(session)).slice(known)).map(line), lines));
    known += lines.length;
    return events.at(-1);
  };
}

/** The colour of a kept picture's last pixel. */
function colourOf(page, id) {
  const read = "import sqlite3, sys; sys.stdout.buffer.write(sqlite3.connect(sys.argv[1]).execute('SELECT jpeg FROM pictures WHERE id = ?', [int(sys.argv[2])]).fetchone()[0])";
  const jpeg = execFileSync('python3', ['-c', read, path.join(world.home, 'activity.db'), String(id)]);
  return page.evaluate(async (bytes) => {
    const picture = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
    const canvas = new OffscreenCanvas(1, 1).getContext('2d');
    canvas.drawImage(picture, 20 - picture.width, 20 - picture.height);
    const [red, , blue] = canvas.getImageData(0, 0, 1, 1).data;
    return Math.max(picture.width, picture.height) > 640 ? 'too large' : red > blue + 100 ? 'red' : 'not red';
  }, [...jpeg]);
}

const send = (method, url, more = '') => `fetch('${url}', { method: '${method}', body: 'SECRET' ${more} })`;

for (const [where, flags] of Object.entries({ shared: [], private: ['--private'] }))
  test(`in the ${where} Chrome, each write has the label of its control, and no typed text is kept`, async () => {
    const frame = at('pay', '/frame', `<button onclick="${send('PUT', '/charge')}">Pay</button>`);
    at('crm', '/worker.js', `onmessage = () => ${send('PATCH', '/by-worker')}`);
    const html = `<body style="background: red"><form method=post action="/save?SECRET"><label>Note <textarea name=note></textarea></label> <input id=secret type=password placeholder=Password>
      <label><input type=checkbox> Urgent</label> <select aria-label=Plan><option>a<option>b</select> <input id=save type=submit value="Save it">
      <button id=blank formtarget=_blank formaction=/preview><img alt=Preview></button></form> <div id=editor contenteditable title=Body>x</div>
      <button id=delete onclick="confirm('Sure?') && real.click()"><span aria-hidden=true>x</span> Delete</button> <button id=real hidden onclick="${send('DELETE', '/forbidden')}">hidden</button>
      <button id=worker onclick="new Worker('/worker.js').postMessage(0)">Work</button> <button id=live onclick="new WebSocket('/live?SECRET')">Live</button>
      <button id=api onclick="${send('POST', at('api', '/v1'), ", headers: { authorization: 'SECRET' }")}">Sync</button> <iframe name=pay src=${frame}></iframe>`;
    const page = await world.page(await world.ok('endpoint', '--session', where, ...flags), at('crm', '/edit', html));
    page.on('dialog', (dialog) => dialog.accept());
    const step = stepper(where);
    await step(() => page.getByLabel('Note').pressSequentially('SECRET'), 'typing | Note');
    await step(() => page.fill('#secret', 'SECRET'), 'typing | Password');
    await step(() => page.fill('#editor', 'SECRET'), 'typing | Body');
    await step(() => page.getByText('Urgent').click(), 'choice | Urgent');
    await step(() => page.selectOption('select', 'b'), 'choice | Plan');
    await step(() => page.click('#delete'), 'click | Delete', 'DELETE crm/forbidden 403 | Delete');
    await step(() => page.click('#worker'), 'click | Work', 'PATCH crm/by-worker 200 | Work');
    await step(() => page.click('#live'), 'click | Live', 'GET ws://crm/live 101 | Live');
    await step(() => page.evaluate(() => document.querySelector('#api').click()), 'click | Sync', 'POST api/v1 200 | Sync');
    await step(() => page.frame('pay').click('button'), 'click | Pay', 'PUT pay/charge 200 | Pay');
    await step(() => page.click('#blank'), 'click | Preview', 'POST crm/preview 200 | Preview');
    const saved = await step(() => page.click('#save'), 'click | Save it', 'POST crm/save 302 | Save it');
    assert.deepEqual([await colourOf(page, saved.picture), Boolean(saved.private)], ['red', where === 'private']);
    await step(() => page.evaluate(send('POST', '/by-script')), 'POST crm/by-script 200');
    const count = (url) => Promise.all([1, 2, 3].map((n) => fetch(url + n, { method: 'POST' }).then(() => {})));
    await step(() => page.evaluate(count, at('counter', '/hit')), 'POST counter/… 200 | telemetry ×3');

    const screen = await world.ok('activity', '--changes', '--session', where);
    assert.match(screen, /sent .*“Save it” POST http:\S+\/save 302.*\n.*by-script.*\nAlso beacons and telemetry \(3\), to counter.localhost/);
    for (const name of ['activity.db', 'activity.db-wal', 'logs/agent.log']) assert.doesNotMatch(fs.readFileSync(path.join(world.home, name), 'latin1'), /SECRET/);

    await page.goto(at('crm', '/files', '<a href=/report>report</a>'));
    await Promise.all([page.waitForEvent('download'), page.click('a')]);
    const { name, site } = await eventually(async () => (await world.json('activity', '--session', where)).find(({ kind }) => kind === 'downloaded'));
    assert.deepEqual([name, site], ['report.csv', 'crm.localhost']);
  });

test("a service worker's writes and those with no client are on record, and the person's are not", async () => {
  at('app', '/sw.js', 'onactivate = (event) => event.waitUntil(clients.claim()); onfetch = (event) => event.respondWith(fetch(event.request))');
  const page = await world.page('app', at('app', '/app', `<button onclick="${send('POST', '/through')}">Send</button><script>navigator.serviceWorker.register('/sw.js')</script>`));
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  const step = stepper('app');
  await step(() => page.evaluate(send('POST', '/alone')), 'POST app/alone 200');
  await world.person.opens(at('app', '/mine', `<script>${send('POST', '/persons')}</script>`));
  await world.person.opens(at('crm', '/mine'));
  await eventually(() => seen.filter((request) => request === 'POST /persons').length === 2);
  await step(() => page.click('button'), 'click | Send', 'POST app/through 200 | Send');
  await world.ok('open', at('crm', '/auto', `<form method=post action=/first></form><script>document.forms[0].submit()</script>`), '--session', 'plain');
  await soon(async () => assert.deepEqual((await recordOf('plain')).map(line), ['POST crm/first 200']));
  assert.doesNotMatch(await world.ok('activity', '--limit', 0), /persons/);
});

test('pictures can be turned off, and what a rule stops was not sent', async () => {
  world.configure('[activity]\npictures = false\n[sites]\ndeny = ["bank.localhost"]');
  await eventually(async () => (await world.ok('sites')).includes('bank.localhost'));
  const page = await world.page('blind', at('crm', '/blind', `<button onclick="${send('POST', at('bank', '/pay'))}.catch(() => ${send('POST', '/ok')})">Go</button>`));
  const sent = await stepper('blind')(() => page.click('button'), 'click | Go', 'POST crm/ok 200 | Go');
  assert.equal(sent.picture, undefined);
});
