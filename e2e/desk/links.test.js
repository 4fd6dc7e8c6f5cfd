// Links and forms open their tabs without activating Chrome, and popups give the keyboard back.
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { areaWorld } from '../world/area.js';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { eachWay } from '../world/ways.js';

const world = areaWorld();

const LINK = '<a id=go target=_blank href=/popup><b>go</b></a>';
const FORM = '<form method=post target=_blank action=/popup><input id=field name=a><button id=go>go</button></form>';
const button = (script) => `<button id=go onclick="${script}">go</button>`;
const click = (page) => page.click('#go');
const clickInFrame = (page) => click(page.frames()[1]);
const openerWith = (html) => world.site.url('opener', typeof html === 'function' ? html() : html);

/** Chrome drops what comes before a page is first drawn. */
const drawn = (act) => (page) => page.hover('#go').then(() => act(page));

async function tap(page) {
  const [{ x, y }, session] = [await page.locator('#go').boundingBox(), await page.context().newCDPSession(page)];
  const touch = (type, ...touchPoints) => session.send('Input.dispatchTouchEvent', { type, touchPoints });
  await Promise.all([touch('touchStart', { x: x + 6, y: y + 8 }), touch('touchEnd')]);
  await session.detach();
}

async function popupOf(page, act) {
  const [popup] = await Promise.all([page.waitForEvent('popup'), act(page)]);
  await popup.waitForURL(/popup/);
  return popup;
}

/** Each is a page's markup, and what the client does there. */
const WAYS = {
  'a click': [LINK],
  'a key': [LINK, drawn((page) => page.press('#go', 'Enter'))],
  'a tap': [LINK, drawn(tap)],
  'a middle click': ['<a id=go href=/popup>go</a>', (page) => page.click('#go', { button: 'middle' })],
  'a Ctrl-click': ['<a id=go href=/popup>go</a>', (page) => page.click('#go', { modifiers: ['ControlOrMeta'] })],
  'a base target': ['<base target=_blank><a id=go href=/popup onclick="event.stopPropagation()">go</a>'],
  "a form's button": [FORM],
  'space there': [FORM, drawn((page) => page.press('#go', ' '))],
  'Enter in a form': [FORM, drawn((page) => page.press('#field', 'Enter'))],
  'a form in a shadow tree': [`<div><template shadowrootmode=open>${FORM}</template></div>`],
  'a rewritten document': ['', (page) => page.setContent(LINK).then(() => click(page))],
  "another site's frame": [() => `<iframe src=${world.site.elsewhere('frame', LINK)}></iframe>`, clickInFrame],
  'a frame with no scripts': [() => `<iframe sandbox="allow-forms allow-popups allow-popups-to-escape-sandbox allow-same-origin" src=${world.site.url('frame', FORM)}></iframe>`, clickInFrame],
};

test('no link or form takes the keyboard from another app, or shows a tab', linuxOnly, async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('start'));
  await page.context().addInitScript(() => (window.early = (window.early ?? 0) + 1));
  const answered = [];
  page.context().on('response', (response) => /popup/.test(response.url()) && answered.push(response.status()));
  site.url('popup', '<script>document.title = window.early; print()</script>');
  const { lost, away } = await person.typesElsewhereDuring(async () => {
    await person.activations();
    const home = await world.desktop.activeWindow();
    await eachWay(WAYS, async ([html, act = click]) => {
      await page.goto(openerWith(html));
      const popup = await popupOf(page, act);
      assert.deepEqual([await person.groupOf('popup'), page.context().pages().length, await popup.title(), answered.splice(0)], ['Claude · one', 2, '1', [200]]);
      await popup.close();
      assert.deepEqual([await person.activations(), await world.desktop.activeWindow()], [[], home]);
    });
  });
  assert.deepEqual({ lost, away }, { lost: 0, away: [] });
});

/** Each has whether the new tab has an opener. */
const POPUPS = {
  'a link': [LINK, false],
  'a link with an opener': [LINK.replace('>', ' rel=opener>'), true],
  'a link whose click is stopped': [LINK.replace('>', ' onclick="event.stopImmediatePropagation()">'), false],
  'a link whose handler opens it too': [LINK.replace('>', ' onclick="window.open(href)">'), true],
  'a form': [FORM.replace('post', 'get'), false],
  'form.submit()': [FORM.replace('id=go', '') + button('document.forms[0].submit()'), false],
  noopener: [button("window.open('/popup', '', 'noopener')"), false],
  'a window, later': [button("setTimeout(window.open, 0, '/popup', '', 'popup')"), true],
  'a popup that is focused': [button("window.open('/popup').focus()"), true],
};

test("a popup joins the session, is set up before it runs, and leaves the person's tab in front", async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('start'));
  await page.context().addInitScript(() => (window.early = (window.early ?? 0) + 1));
  await page.context().route('**/popup*', (route) => route.fulfill({ contentType: 'text/html', body: '<script>document.title = window.early; print()</script>' }));
  const mine = await person.opens(site.url('mine'));
  await person.groups(mine, 'Claude · other'); // Chrome would put the popup in the front tab's group.
  site.requests.length = 0;
  await eachWay(POPUPS, async ([html, opener]) => {
    await page.goto(openerWith(html));
    const popup = await popupOf(page, click);
    try {
      assert.deepEqual(await popup.evaluate(() => [document.title, Boolean(window.opener), document.referrer]), ['1', opener, page.url()]);
      assert.deepEqual([await person.groupOf('popup'), (await person.tabs()).length], ['Claude · one', 4]);
      await soon(async () => assert.equal(await person.front(), mine), 5000);
    } finally {
      await popup.close();
    }
  });
  assert.deepEqual(site.requests.filter(({ name }) => name === 'popup'), []);
});

test('what the page, its sandbox, its content policy or the popup blocker forbids stays shut', async () => {
  const { person, site } = world;
  const html = `<meta http-equiv=Content-Security-Policy content="form-action 'none'">${FORM.replace('popup', 'never').replace('id=go', 'id=send')}
    <a id=cancelled target=_blank href=/never>cancelled</a> <script>addEventListener('click', (event) => event.target.id === 'cancelled' && event.preventDefault())</script>
    <iframe sandbox="allow-scripts allow-same-origin" src=${site.url('boxed', LINK.replace('popup', 'never'))}></iframe> ${LINK}`;
  const page = await world.page('one', site.url('opener', html));
  await page.click('#cancelled');
  await clickInFrame(page);
  await Promise.all([page.waitForEvent('console', (message) => /form-action/.test(message.text())), page.click('#send')]);
  await Promise.all([page.context().waitForEvent('request', (request) => /popup/.test(request.url())), click(page)]);

  // The person's own tab on that site has its popup blocker back.
  const blocked = async () => (await person.tab(await person.opens(site.url('mine', `<script>document.title = !window.open('/blocked')</script>`)))).title === 'true';
  await eventually(blocked);
  assert.deepEqual(site.requests.filter(({ name }) => name === 'never'), []);
});

test("a new tab that only downloads is the client's download", async () => {
  const page = await world.page('one', world.site.url('opener', FORM.replace('popup', 'form.txt')));
  for (let round = 0; round < 3; round++) {
    const [download] = await Promise.all([page.waitForEvent('download'), click(page)]); // Its tab is often gone before the client has set it up.
    assert.equal(await text(await download.createReadStream()), 'the text of form.txt');
  }
  assert.equal(world.site.requests.filter(({ name }) => name === 'form.txt').length, 3);
});

for (const [where, types] of Object.entries({
  'another app': (work) => world.person.typesElsewhereDuring(work),
  'an incognito window': (work) => world.person.typesIncognitoDuring(world.site.url('letter'), work),
}))
  test(`a popup that is opened, and then focused, gives the keyboard back to ${where}`, linuxOnly, async () => {
    const { desktop, person, site } = world;
    const page = await world.page('one', site.url('opener', button(`window.popup ? popup.focus() : (popup = window.open('${site.elsewhere('popup')}'))`)));
    const mine = await person.front();
    const { inFront } = await types(async () => {
      const home = await desktop.activeWindow();
      for (const act of [(page) => popupOf(page, click), click]) {
        await person.activations();
        await act(page);
        await eventually(async () => (await person.activations()).includes(mine));
        await eventually(async () => (await desktop.activeWindow()) === home);
      }
    });
    assert.ok(inFront);
  });

test('a popup gives the focus back to another window', linuxOnly, async () => {
  const page = await world.page('one', openerWith(POPUPS['a window, later'][0]));
  const { tabId, windowId } = await world.person.opensWindow(world.site.url('mine'));
  await popupOf(page, click);
  await soon(async () => assert.equal(await world.person.front(), tabId));
  await soon(async () => assert.match(await world.desktop.xdotool('getactivewindow', 'getwindowname'), /^mine/));
  assert.notEqual((await world.person.tab('popup')).windowId, windowId);
});

test('a link or a popup from a tab that the person is looking at comes forward as usual', async () => {
  const { person } = world;
  const page = await world.page('one', world.site.url('start'));
  const { id } = await person.tab('start');
  for (const html of [POPUPS['a window, later'][0], LINK]) {
    await world.ok('show', id);
    await page.goto(openerWith(html));
    const popup = await popupOf(page, click);
    await person.seesIn('Claude · one', 'popup');
    await soon(async () => assert.equal(await person.front(), (await person.tab('popup')).id));
    await popup.close();
  }
});
