// Ordinary pages are driven through the gateway and through a bare port. Their servers must get the same
// requests, once each, and the pages must hear the same events.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import { after } from 'node:test';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually } from '../world/wait.js';

/** Runs first in each page, and reports what it hears. Focus and size are left out, since a bare tab is in front. */
function ear() {
  const types = `pointerdown pointerup mousedown mouseup click auxclick dblclick keydown beforeinput input change submit formdata
    copy cut paste message beforeunload pageshow hashchange popstate beforeprint error unhandledrejection securitypolicyviolation`;
  const report = ({ type, target, isTrusted, ctrlKey, metaKey, shiftKey, key, message }) =>
    console.debug([window.location.pathname, type, target.id, /^(copy|cut|paste|beforeinput)$/.test(type) || isTrusted, ctrlKey, metaKey, shiftKey, key, message].join(' '));
  for (const type of types.split(/\s+/)) addEventListener(type, report, true);
  for (const type of ['navigate', 'navigateerror']) navigation.addEventListener(type, report);
}

const routes = new Map();
const requests = [];
const server = createServer(async (request, response) => {
  const { 'sec-fetch-user': _, ...headers } = request.headers; // eslint-disable-line no-unused-vars
  const body = (await buffer(request)).toString('latin1');
  if (request.url !== '/favicon.ico') requests.push([`${request.method} ${request.url}`, ...Object.entries(headers).sort().map((header) => header.join(': ')), body].join('\n').replaceAll(/Boundary\w+/g, ''));
  const route = routes.get(request.url.split(/[?;]/)[0]) ?? 'landed';
  response.setHeader('Cache-Control', 'no-store').setHeader('Content-Type', 'text/html; charset=utf-8');
  if (typeof route === 'function') route(response);
  else response.end(`<!doctype html><script>(${ear})()</script>${route}`);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
after(() => server.close().closeAllConnections());
const world = areaWorld();

function at(site, path, route) {
  if (route) routes.set(path, route);
  return `http://${site}.localhost:${server.address().port}${path}`;
}
const redirect = (location, cookies = []) => (response) => response.writeHead(302, { location, 'set-cookie': cookies }).end();
const file = (name) => (response) => response.setHeader('Content-Disposition', `attachment; filename=${name}`).end(`the text of ${name}`);
const NOTE = { name: 'note.txt', mimeType: 'text/plain', buffer: Buffer.from('a note') };

/** Returns what a new tab shows. */
async function popupOf(page, act) {
  const [popup] = await Promise.all([page.waitForEvent('popup'), act()]);
  await popup.waitForURL((url) => url.protocol !== 'about:');
  const shown = await popup.evaluate(() => [document.body.innerText, document.referrer, Boolean(window.opener), origin, performance.getEntriesByType('navigation')[0].type, history.length]);
  await popup.close();
  return shown;
}

const STORIES = {
  async 'a sign-in with redirects'(page) {
    at('id', '/check', redirect(at('shop', '/back')));
    at('shop', '/back', redirect('home.jsp;jsessionid=0000AbC:1a2b', ['strict=1; SameSite=Strict', 'lax=1; SameSite=Lax']));
    at('shop', '/home.jsp', `<a id=out href=/out>out</a><script>addEventListener('beforeunload', () => void navigator.sendBeacon('/draft', 'text'))</script>`);
    at('shop', '/out', redirect('/bye', ['strict=; Max-Age=0', 'lax=; Max-Age=0']));
    await page.goto(at('shop', '/login', `<form method=post action=${at('id', '/check')}><input id=user name=user><input id=secret name=secret type=password><button>in</button></form>`));
    await page.fill('#user', 'ann');
    await page.click('#secret');
    await page.keyboard.type('a b\n');
    await page.click('#out');
    await page.waitForURL(/bye/);
    await eventually(() => requests.some((request) => request.includes('/draft')));
    requests.splice(0, Infinity, ...requests.map((request) => (request.includes('/draft') ? 'the draft' : request))); // It races with the cookies' end.
  },

  async 'a popup that answers its opener'(page) {
    const consent = at('id', '/consent', `<button id=yes onclick="opener.postMessage('token', '*')">yes</button>`);
    const script = `const URL = '/api'; class Element {}; onmessage = ({ data, source }) => (source.close(), (document.forms[0].token.value = data), document.forms[0].submit())`;
    await page.goto(at('shop', '/', `<button id=go onclick="window.open('${consent}', 'login', 'popup')">go</button><form method=post action=/api><input type=hidden name=token></form><script>${script}</script>`));
    const [popup] = await Promise.all([page.waitForEvent('popup'), page.click('#go')]);
    await popup.click('#yes').catch((error) => assert.match(error.message, /closed/));
    await page.waitForURL(/api/);
  },

  async 'links and forms to new tabs'(page) {
    const there = at('id', '/there');
    await page.goto(at('id', '/cookies', redirect('/', ['strict=1; SameSite=Strict', 'lax=1; SameSite=Lax'])));
    const html = `<a id=a target=_blank href=${there} onclick="this.search = 'by=handler'">a</a> <a id=b target=_blank rel=noreferrer href=${there}>b</a>
      <a id=c target=_blank referrerpolicy=unsafe-url href="${there}?q=&#26481;">c</a> <a id=d target=_blank href=${at('shop', '/hop', redirect(there))}>d</a>
      <a id=e target=_blank onclick="this.href = window.URL.createObjectURL(new Blob(['statement'], { type: 'text/plain' })); setTimeout(window.URL.revokeObjectURL, 0, this.href)" href=/unused>e</a>
      <form target=_blank action=${there} onformdata="event.formData.append('added', 1)"><textarea name=action>&#26481;\nb</textarea><input type=hidden name=_charset_>
      <input type=file name=file><input type=file name=none><button id=f name=submit value=get>f</button><button id=g formmethod=post>g</button>
      <input id=h type=image name=spot alt=h formmethod=post formenctype=multipart/form-data></form>`;
    await page.goto(at('shop', '/list', (response) => response.setHeader('Content-Type', 'text/html; charset=shift_jis').end(`<script>(${ear})()</script>${html}`)));
    await page.setInputFiles('[name=file]', NOTE);
    const shown = [];
    for (const id of 'abcdefgh') shown.push(await popupOf(page, () => page.click(`#${id}`)));
    await page.goto(at('id', '/cookies', redirect('/', ['strict=; Max-Age=0', 'lax=; Max-Age=0'])));
    return shown;
  },

  async 'frames that close, and a page that leaves, as they open a link'(page) {
    const link = (more = '') => `<a id=go target=_blank href=/there ${more}>go</a>`;
    const widget = at('id', '/widget', link(`onclick="parent.postMessage('done', '*')"`));
    const frames = `<iframe name=mail sandbox="allow-popups allow-popups-to-escape-sandbox" src=${at('id', '/mail', (response) => response.end(link()))}></iframe>
      <iframe name=boxed sandbox="allow-scripts allow-popups" src=${at('shop', '/boxed', link())}></iframe><iframe id=widget name=widget src=${widget}></iframe>`;
    await page.goto(at('shop', '/', `${frames}${link(`onclick="setTimeout(() => location.replace('/thanks'))"`)}<script>onmessage = () => document.querySelector('#widget').remove()</script>`));
    const shown = [];
    for (const name of ['mail', 'boxed', 'widget']) shown.push(await popupOf(page, () => page.frame(name).click('#go').catch((error) => assert.match(error.message, /detached|closed/))));
    shown.push(await popupOf(page, () => page.click('#go')));
    await page.waitForURL(/thanks/);
    return shown;
  },

  async 'an editor'(page) {
    const source = '<div id=from>a <b>bold</b> <span hidden>note</span><a href=/price>price</a> <img src=/logo></div>';
    await page.goto(at('shop', '/', `${source}<div id=editor contenteditable></div><textarea id=plain></textarea>`));
    await page.click('#from b');
    await page.locator('#from').selectText();
    await page.keyboard.press('ControlOrMeta+c');
    const pasted = [];
    for (const [id, keys] of [['editor', 'ControlOrMeta+v'], ['plain', 'ControlOrMeta+v'], ...(process.platform === 'darwin' ? [] : [['editor', 'Control+Shift+v']])]) {
      await page.locator(`#${id}`).evaluate((field) => field.replaceChildren());
      await page.click(`#${id}`);
      await page.keyboard.press(keys);
      const parts = (field) => [(field.value ?? field.textContent).replace(/\s+/g, ' ').trim(), ...[...field.querySelectorAll('a, b, img')].map((part) => part.getAttribute('href') ?? part.getAttribute('src') ?? part.localName)];
      pasted.push(await page.locator(`#${id}`).evaluate(parts));
    }
    requests.splice(0, Infinity, ...new Set(requests)); // A pasted image may come from memory.
    return pasted;
  },

  async 'uploads and downloads'(page) {
    const html = `<form method=post enctype=multipart/form-data action=/upload><input id=file type=file name=file><button id=send>send</button></form>
      <a id=same href=${at('shop', '/same', file('a.txt'))}>same</a> <a id=blank target=_blank href=${at('shop', '/blank', file('b.txt'))}>blank</a>`;
    await page.goto(at('shop', '/', html));
    const texts = [];
    for (const id of ['#same', '#blank']) texts.push(await text(await (await Promise.all([page.waitForEvent('download'), page.click(id)]))[0].createReadStream()));
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.click('#file')]);
    await chooser.setFiles(NOTE);
    await page.click('#send');
    await page.waitForURL(/upload/);
    return texts;
  },
};

const byPage = (a, b) => a.split(' ')[0].localeCompare(b.split(' ')[0]);

/** A client on the bare port attaches to every tab, so the two are never connected at once. */
async function play(story, endpoint) {
  const page = await (await world.playwright(endpoint)).newPage();
  const heard = [];
  page.on('console', (message) => message.type() === 'debug' && heard.push(message.text()));
  requests.length = 0;
  const outcome = await story(page);
  await page.evaluate(() => new Promise(requestAnimationFrame));
  const result = { outcome, requests: requests.toSorted().map((request) => request.split('\n')), heard: heard.toSorted(byPage) };
  await page.close();
  await page.context().browser().close();
  return result;
}

for (const [name, story] of Object.entries(STORIES))
  test(`${name}: the same as on a bare port`, async () => {
    const [ours, bare] = [await play(story, 'one'), await play(story, world.person.address)];
    assert.ok(bare.requests.length > 1 && bare.heard.length > 5);
    assert.deepEqual(ours, bare);
  });
