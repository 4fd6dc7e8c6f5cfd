// Links and forms open their tabs without activating Chrome, and real popups give the keyboard back.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { linuxOnly } from '../world/desktop.js';
import { eventually, soon, times } from '../world/wait.js';
import { eachWay } from '../world/ways.js';
import { sharedWorld } from '../world/world.js';

const world = sharedWorld();

const LINK = '<a id=go target=_blank href=/popup>go</a>';
const FORM = '<form id=form method=post target=_blank action=/popup><input id=field name=a><button id=go>go</button></form>';
const button = (script) => `<button id=go onclick="${script}">go</button>`;
const detached = "Object.assign(document.createElement('a'), { href: '/popup', target: '_blank' })";
const click = (page) => page.click('#go');
const clickCorner = (page, options) => page.click('div', { position: { x: 6, y: 8 }, ...options });
const clickInFrame = (page) => click(page.frames()[1]);
const closedTree = (html) => `<div><template shadowrootmode=closed>${html}</template></div>`;
const formPolicy = (sources) => `<meta http-equiv=Content-Security-Policy content="form-action ${sources}">`;
const scriptless = (url, more = '') => `<iframe sandbox="allow-forms allow-popups allow-popups-to-escape-sandbox ${more}" src=${url}></iframe>`;

/** Chrome drops the keys that come before a page is first drawn. */
async function tabAndEnter(page) {
  await eventually(() => page.keyboard.press('Tab').then(() => page.evaluate(() => document.activeElement !== document.body)));
  await page.keyboard.press('Enter');
}

const tap = (selector) => async (page) => {
  await page.hover(selector); // Chrome drops what comes before a page is first drawn.
  const [{ x, y }, session] = [await page.locator(selector).first().boundingBox(), await page.context().newCDPSession(page)];
  const touch = (type, ...touchPoints) => session.send('Input.dispatchTouchEvent', { type, touchPoints });
  await Promise.all([touch('touchStart', { x: x + 6, y: y + 8 }), touch('touchEnd')]);
  await session.detach();
};

/** Playwright runs each script with a user gesture. */
async function clickAmidScripts(page) {
  let opened = false;
  page.once('popup', () => (opened = true));
  const scripts = async () => {
    while (!opened) await page.evaluate(() => {});
  };
  await Promise.all([click(page), scripts(), scripts(), scripts()]);
}

/** Each is a page's markup, and what the client does there. */
const WAYS = {
  'a click': [LINK],
  'a key': [LINK, (page) => page.press('#go', 'Enter')],
  'a tap': [LINK, tap('#go')],
  "the client's script": [LINK, (page) => page.evaluate(() => document.querySelector('#go').click())],
  'a middle click': ['<a id=go href=/popup>go</a>', (page) => page.click('#go', { button: 'middle' })],
  'a Ctrl-click': ['<a id=go href=/popup>go</a>', (page) => page.click('#go', { modifiers: ['ControlOrMeta'] })],
  'a base target': ['<base target=_blank><a id=go href=/popup onclick="event.stopPropagation()">go</a>'],
  'a detached link, later': [button(`setTimeout(() => ${detached}.click(), 50)`)],
  'an event that cannot be cancelled': [button(`${detached}.dispatchEvent(new MouseEvent('click'))`)],
  noopener: [button("setTimeout(window.open, 0, '/popup', '', 'noopener')")],
  "a form's button": [FORM],
  "a form's button, amid the client's scripts": [FORM, clickAmidScripts],
  'a form that its content policy allows': [formPolicy("'self'") + FORM],
  'one that it allows by path': [() => formPolicy(world.site.url('popup').replace(/:\d+/, ':*')) + FORM],
  'or by an escaped one': [() => formPolicy(world.site.url('popup').replace('popup', '%70opup')) + FORM],
  'Enter in a form': [FORM, (page) => page.press('#field', 'Enter')],
  'form.submit()': [FORM, (page) => page.evaluate(() => document.forms[0].submit())],
  'a form in a shadow tree': [`<div><template shadowrootmode=open>${FORM}</template></div>`],
  'a closed shadow tree': [`<div></div><script>document.querySelector('div').attachShadow({ mode: 'closed' }).innerHTML = '${LINK}'</script>`, clickCorner],
  'a rewritten document': ['', (page) => page.setContent(LINK).then(() => click(page))],
  "another site's frame": [() => `<iframe src=${world.site.elsewhere('frame', LINK)}></iframe>`, clickInFrame],
  'a closed shadow tree in the markup': [closedTree(LINK), clickCorner],
  'a tap there': [closedTree(closedTree(LINK)), tap('div')],
  'a key there': [closedTree(LINK), tabAndEnter],
  'a middle click there': [closedTree('<a href=/popup>go</a>'), (page) => clickCorner(page, { button: 'middle' })],
  'a form in one such tree inside another': [closedTree(closedTree(FORM)), tabAndEnter],
  'a frame with no scripts': [() => scriptless(world.site.url('frame', LINK), 'allow-same-origin'), clickInFrame],
  'a form there': [() => scriptless(world.site.url('frame', FORM), 'allow-same-origin'), clickInFrame],
};

const openerWith = (html) => world.site.url('opener', typeof html === 'function' ? html() : html);

async function popupOf(page, act) {
  const [popup] = await Promise.all([page.waitForEvent('popup'), act(page)]);
  await popup.waitForURL(/popup/);
  return popup;
}

test('no way of opening a link or a form takes the keyboard from another app', linuxOnly, async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('start'));
  const { lost, away } = await person.typesElsewhereDuring(async () => {
    await person.activations();
    const home = await world.desktop.followKeyboard();
    await eachWay(WAYS, async ([html, act = click]) => {
      await page.goto(openerWith(html));
      const popup = await popupOf(page, act);
      assert.equal(await popup.evaluate(() => document.referrer), page.frames().at(-1).url());
      assert.equal(await person.groupOf('popup'), 'Claude · one');
      assert.equal(page.context().pages().length, 2);
      await popup.close();
      assert.deepEqual([await person.activations(), home.away.splice(0)], [[], []]);
    });
    home.stop();
  });
  assert.deepEqual({ lost, away }, { lost: 0, away: [] });
});

/** Each leaves for /next while its link or form is being opened. */
const LEAVING_TOO = {
  'in the same instant': [button(`${detached}.click(); location = '/next'`)],
  'just after': [LINK.replace('>', ` onclick="setTimeout(() => location.replace('/next'))">`)],
  'by another form': [`${button(`${detached}.click(); document.forms[0].submit()`)}<form method=post action=/next><input name=a value=b></form>`, 'application/x-www-form-urlencoded'],
};

test('a page that leaves as it opens a link does both, and takes no keyboard', linuxOnly, async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('start'));
  const { lost, away } = await person.typesElsewhereDuring(async () => {
    await person.activations();
    await eachWay(LEAVING_TOO, async ([html, body]) => {
      await page.goto(site.url('opener', html));
      site.requests.length = 0;
      const [popup] = await Promise.all([popupOf(page, click), page.waitForURL(/next/)]);
      const sent = site.requests.filter(({ name }) => name === 'next').map((request) => [request.referer, request['content-type']]);
      assert.deepEqual(sent, [[site.url('opener'), body]]);
      await popup.close();
      assert.deepEqual(await person.activations(), []);
    });
  });
  assert.deepEqual({ lost, away }, { lost: 0, away: [] });
});

test("a link in another site's frame with no scripts takes no keyboard, and the frame's scripts stay off", linuxOnly, async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('opener', scriptless(site.elsewhere('mail', LINK.replace('>', ' onclick="this.remove()">')))));
  const { lost, away } = await person.typesElsewhereDuring(() => popupOf(page, clickInFrame));
  assert.deepEqual({ lost, away, links: await page.frames()[1].locator('a').count() }, { lost: 0, away: [], links: 1 });
});

test("a form under 'self' takes no keyboard from a frame with no site", linuxOnly, async () => {
  const page = await world.page('one', world.site.url('start'));
  const frames = {
    sandboxed: `<iframe sandbox="allow-forms allow-scripts allow-popups allow-popups-to-escape-sandbox" srcdoc="${FORM}"></iframe>`,
    data: `<iframe src="data:text/html,${FORM.replace('/popup', world.site.url('popup'))}"></iframe>`,
  };
  const { lost, away } = await world.person.typesElsewhereDuring(() =>
    eachWay(frames, async (frame) => {
      await page.goto(openerWith(formPolicy("'self'") + frame));
      await (await popupOf(page, clickInFrame)).close();
    }),
  );
  assert.deepEqual({ lost, away }, { lost: 0, away: [] });
});

test('a link in a closed shadow tree that leads to no new tab opens none, and the page cannot see the tree', async () => {
  const spy = '<script>const real = EventTarget.prototype.addEventListener; EventTarget.prototype.addEventListener = function (...args) { if (this instanceof ShadowRoot) sessionStorage.seen = 1; real.apply(this ?? window, args) }</script>';
  const page = await world.page('one', world.site.url('opener', closedTree('<a href=/next>go</a>') + spy));
  await Promise.all([page.waitForURL(/next/), clickCorner(page)]);
  assert.deepEqual([page.context().pages().length, await page.evaluate(() => sessionStorage.seen)], [1, undefined]);
});

test('a page that outlives a killed agent opens its form quietly for the next', linuxOnly, async () => {
  await world.page('one', world.site.url('opener', FORM)).then((page) => page.click('#field'));
  await world.stopAgent();
  await world.startAgent();
  const [page] = (await world.playwright('one')).pages();
  const { lost, away } = await world.person.typesElsewhereDuring(() => popupOf(page, click));
  assert.deepEqual({ lost, away }, { lost: 0, away: [] });
});

test('a link, a form and window.focus() leave the keyboard in an incognito window', linuxOnly, async () => {
  const page = await world.page('one', world.site.url('opener', `${LINK}${FORM}<p onclick="window.focus()">focus</p>`));
  const { lost, away } = await world.person.typesIncognitoDuring(world.site.url('letter'), async () => {
    await page.click('p');
    for (const control of ['a', 'button']) await popupOf(page, () => page.click(control));
  });
  assert.deepEqual({ lost, away }, { lost: 0, away: [] });
});

test('the request for the new tab is the one that a bare port sends', async (t) => {
  const heard = [];
  const server = createServer(async (request, response) => {
    const { referer, origin, cookie, 'sec-fetch-site': site, 'content-type': type } = request.headers;
    const body = await text(request);
    if (request.url.startsWith('/popup')) heard.push(JSON.stringify([request.method, request.url, referer, origin, cookie, site, type, body]).replaceAll(/Boundary\w+/g, ''));
    response.setHeader('Set-Cookie', ['strict=1; SameSite=Strict', 'lax=1; SameSite=Lax']).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const there = `http://localhost:${server.address().port}`;
  const html = `<a target=_blank href=${there}/popup onclick="this.search = 'by=handler'">1</a> <a target=_blank rel=noreferrer href=${there}/popup>2</a>
    <form target=_blank action=${there}/popup onformdata="event.formData.append('added', 1)"><textarea name=action>é\nb</textarea><input type=file name=file><input type=file name=none>
    <button name=submit value=get>3</button><button formmethod=post formenctype=multipart/form-data>4</button></form>`;
  const story = async (page) => {
    await page.goto(world.site.url('opener', html));
    await page.setInputFiles('[name=file]', { name: 'note.txt', mimeType: 'text/plain', buffer: Buffer.from('a note') });
    for (const label of '1234') await (await popupOf(page, () => page.getByText(label, { exact: true }).click())).close();
    return heard.splice(0);
  };
  const ours = await story(await world.page('one', there));
  assert.match(ours[3], /a note/);
  assert.deepEqual(ours, await story(await world.page(world.person.address, there)));
});

test('what the page, its sandbox or the popup blocker forbids stays shut', async () => {
  const { person, site } = world;
  const html = `<a id=cancelled target=_blank href=/never>cancelled</a> <script>addEventListener('click', (event) => event.target.id === 'cancelled' && event.preventDefault())</script>
    <iframe sandbox="allow-scripts allow-same-origin" src=${site.url('boxed', LINK.replace('popup', 'never'))}></iframe>
    ${LINK} <a id=unasked target=_blank href=/never></a> <script>document.querySelector('#unasked').click()</script>`;
  const page = await world.page('one', site.url('opener', html));
  await page.click('#cancelled');
  await page.frames()[1].click('#go');
  await popupOf(page, click);
  assert.deepEqual((await person.tabs()).map(({ url }) => url.split('/').pop()).sort(), ['about:blank', 'opener', 'popup']);

  // The person's own tab on that site has its popup blocker back.
  await person.opens(site.url('mine', `<script>document.title = 'blocked: ' + !window.open('/never')</script>`));
  assert.equal((await person.tab('mine')).title, 'blocked: true');
});

test('a form that its content policy forbids is not sent, and opens no tab', async () => {
  const { person, site } = world;
  const html = formPolicy("'none'") + FORM.replace('popup', 'forbidden');
  const page = await world.page('one', site.url('opener', html + scriptless(site.url('mail', html))));
  for (const frame of page.frames()) await Promise.all([page.waitForEvent('console', (message) => /form-action/.test(message.text())), click(frame)]);
  assert.deepEqual([site.requests.filter(({ name }) => name === 'forbidden'), (await person.tabs()).length], [[], 2]);
});

test('a form that its content policy forbids is not sent when the agent does not answer either', async () => {
  const { person, site } = world;
  const watch = '<script>onsecuritypolicyviolation = () => (window.refused = true)</script>';
  const page = await world.page('one', site.url('opener', formPolicy("'none'") + FORM.replace('popup', 'forbidden') + watch));
  await page.click('#field');
  const tab = await person.wire.enter((await person.tab('opener')).targetId);
  const sent = () => site.requests.some(({ name }) => name === 'forbidden');
  world.agent.kill('SIGSTOP');
  try {
    await tab.call('Runtime.evaluate', { expression: 'go.click()', userGesture: true });
    await eventually(async () => sent() || tab.run(() => window.refused));
  } finally {
    world.agent.kill('SIGCONT');
  }
  assert.ok(!sent());
});

test('a tab that closes itself as it opens another leaves that one to its session', async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('opener', button("window.open('/closer')")));
  await eachWay({ link: LINK.replace('>', ' onclick="window.close()">'), popup: button("window.open('/popup'); window.close()") }, async (html) => {
    site.url('closer', html);
    const [closer] = await Promise.all([page.waitForEvent('popup'), click(page)]);
    const [popup] = await Promise.all([popupOf(closer, click), closer.waitForEvent('close')]);
    assert.equal(await person.groupOf('popup'), 'Claude · one');
    await popup.close();
  });
});

const DONE = "parent.postMessage('done', '*')";
const REMOVES = `<script>onmessage = ({ data, origin }) => ((document.title += ' ' + data + ' ' + origin), document.querySelector('iframe').remove())</script>`;
const dialog = (attributes) => `<iframe ${attributes} src=${world.site.url('dialog', button(`${detached}.click(); frameElement.remove()`))}></iframe>`;
const widget = (html, attributes = '') => `<iframe ${attributes} src=${world.site.elsewhere('widget', html)}></iframe>${REMOVES}`;
const CHANNEL = `const { port1, port2 } = new MessageChannel(); parent.postMessage('port', '*', [port2]);
  onclick = () => { const words = ['done']; port1.postMessage(words); words[0] = 'changed'; const { buffer } = new TextEncoder().encode('in order'); port1.postMessage(buffer, [buffer]) }`;
const REMOVES_BY_CHANNEL = `<script>onmessage = ({ ports: [port] }) => (port.onmessage = ({ data }) => {
  document.title += ' ' + (data[0] ?? new TextDecoder().decode(data)); if (!data[0]) document.querySelector('iframe').remove() })</script>`;
const POPUP_SANDBOX = 'allow-scripts allow-popups allow-popups-to-escape-sandbox';

/** Each has a frame that goes in the click that opens its link, and what the page hears from it. */
const VANISHING = {
  'by itself': [() => dialog('')],
  'out of a sandbox': [() => dialog(`sandbox="${POPUP_SANDBOX} allow-same-origin"`)],
  "another site's, after a script's link": [() => widget(button(`${detached}.click(); ${DONE}`)), () => new URL(world.site.elsewhere('')).origin],
  "another site's, from its link's handler": [() => widget(LINK.replace('>', ` onclick="${DONE}">`)), () => new URL(world.site.elsewhere('')).origin],
  'by a message through a channel': [() => widget(`${LINK}<script>${CHANNEL}</script>`) + REMOVES_BY_CHANNEL, () => 'in order'],
  "a sandboxed one, from its form's": [() => widget(FORM.replace('>', ` onsubmit="${DONE}">`), `sandbox="${POPUP_SANDBOX} allow-forms"`), () => 'null'],
};
const clickAndGo = (page) => page.frames()[1].evaluate(() => void setTimeout(() => document.querySelector('#go').click()));

test('a frame that is removed in the click still opens its link', async () => {
  const page = await world.page('one', world.site.url('start'));
  await eachWay(VANISHING, async ([html, sender]) => {
    await page.goto(openerWith(html));
    await (await popupOf(page, clickAndGo)).close();
    await soon(async () => assert.deepEqual([page.frames().length, await page.title()], [1, sender ? `opener done ${sender()}` : 'opener']));
  });
});

test('the record says so if a link is lost with its frame', async () => {
  const page = await world.page('gone', openerWith(dialog('sandbox="allow-scripts allow-popups allow-same-origin"')));
  await clickAndGo(page);
  await eventually(async () => (await world.json('activity', '--session', 'gone')).some(({ why }) => /was gone before/.test(why)));
});

test("a new tab that only downloads is the client's download", async () => {
  const page = await world.page('one', world.site.url('opener', LINK.replace('popup', 'link.txt') + FORM.replace('popup', 'form.txt')));
  // A form's tab is often gone before the client has set it up.
  const clicks = [['a', 'link.txt'], ...times(6, () => ['button', 'form.txt'])];
  for (const [control, name] of clicks) {
    const [download] = await Promise.all([page.waitForEvent('download'), page.click(control)]);
    assert.equal(await text(await download.createReadStream()), `the text of ${name}`);
  }
  assert.equal(world.site.requests.filter(({ name }) => name.endsWith('.txt')).length, clicks.length);
});

for (const [where, types] of Object.entries({
  'another app': (work) => world.person.typesElsewhereDuring(work),
  'an incognito window': (work) => world.person.typesIncognitoDuring(world.site.url('letter'), work),
}))
  test(`a sign-in popup works, and gives the keyboard back to ${where}`, linuxOnly, async () => {
    const signIn = world.site.elsewhere('popup', button("opener.postMessage('token', '*'); window.close()"));
    const html = `${button(`popup = window.open('${signIn}', 'login', 'width=400,height=400')`)}
      <script>onmessage = ({ source, data }) => (document.title = source === popup || popup.closed ? data : 'a stranger')</script>`;
    const page = await world.page('one', world.site.url('opener', html));
    const { inFront } = await types(async () => {
      const home = await world.desktop.activeWindow();
      await click(await popupOf(page, click)).catch((error) => assert.match(error.message, /closed/));
      await soon(async () => assert.equal(await page.title(), 'token'));
      await eventually(async () => (await world.desktop.activeWindow()) === home);
    });
    assert.ok(inFront);
  });

async function withScriptsOff(page) {
  await (await page.context().newCDPSession(page)).send('Emulation.setScriptExecutionDisabled', { value: true });
  return page;
}

const script = (code) => (page) => page.evaluate(`void ${code}`);

const WITH_NO_SCRIPT = {
  ...Object.fromEntries(
    [
      ...['a click', 'a key', 'a tap', 'a middle click', 'a Ctrl-click', 'a base target', "a form's button", 'Enter in a form', 'a form in a shadow tree'],
      ...["the client's script", 'form.submit()', 'a closed shadow tree in the markup', 'a tap there', 'a key there', 'a middle click there', 'a form in one such tree inside another'],
    ].map((name) => [name, WAYS[name]]),
  ),
  'space on a button': [FORM, (page) => page.press('#go', ' ')],
  'an event on a part of a link': [LINK.replace('go<', '<b>go</b><'), (page) => page.dispatchEvent('b', 'click')],
  'a detached link': ['', script(`${detached}.click()`)],
  'requestSubmit()': [FORM, script('document.forms[0].requestSubmit()')],
  noopener: ['', script("window.open('/popup', '', 'noopener')")],
};

for (const [who, switchOff] of Object.entries({
  client: withScriptsOff,
  async person() {
    world.afterTest(() => world.person.does(() => chrome.contentSettings.javascript.clear({})));
    await world.person.does((primaryPattern) => chrome.contentSettings.javascript.set({ primaryPattern, setting: 'block' }), world.site.url('*'));
  },
}))
  test(`a link or form takes no keyboard where the ${who} has switched scripts off`, linuxOnly, async () => {
    const { person, site } = world;
    const page = await world.page('one', site.url('start'));
    await switchOff(page);
    const { lost, away } = await person.typesElsewhereDuring(async () => {
      await person.activations();
      await eachWay(WITH_NO_SCRIPT, async ([html, act = click]) => {
        await page.goto(openerWith(`${html}<script>document.title = 'scripts run'</script>`));
        site.requests.length = 0;
        await (await popupOf(page, act)).close();
        const sent = site.requests.filter(({ name }) => name === 'popup').map(({ referer }) => referer);
        assert.deepEqual([sent.at(-1), page.context().pages().length, await page.title(), await person.activations()], [page.url(), 1, 'opener', []]);
      });
    });
    assert.deepEqual({ lost, away }, { lost: 0, away: [] });
  });

test("another site's popup that its opener focuses is put back, and the person can still go to it", linuxOnly, async () => {
  const { person, site, desktop } = world;
  const page = await world.page('one', site.url('opener', button(`window.popup ? popup.focus() : (popup = window.open('${site.elsewhere('popup')}'))`)));
  const mine = await person.front();
  await popupOf(page, click);
  const { id } = await person.tab('popup');
  await person.typesElsewhereDuring(async () => {
    const home = await desktop.activeWindow();
    for (const act of [click, (page) => page.press('#go', 'Enter')]) {
      await person.activations();
      await act(page);
      await eventually(async () => (await person.activations()).includes(mine));
      await eventually(async () => (await desktop.activeWindow()) === home);
    }
  });
  await person.updates(id, { active: true });
  await page.screenshot();
  assert.equal(await person.front(), id);
});

test('a link in a tab that the person is looking at comes forward as usual', async () => {
  const { person } = world;
  const page = await world.page('one', world.site.url('opener', LINK));
  await world.ok('show', (await person.tab('opener')).id);
  await soon(async () => {
    const popup = await popupOf(page, click);
    const front = (await person.front()) === (await person.tab('popup')).id;
    await popup.close();
    assert.ok(front);
  });
});
