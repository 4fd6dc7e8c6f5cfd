// Popups belong to their opener's session, and leave the person's front tab alone.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { linuxOnly } from '../world/desktop.js';
import { eventually, soon } from '../world/wait.js';
import { sharedWorld } from '../world/world.js';

const world = sharedWorld();

const KINDS = {
  'a link': { html: '<a id=go target=_blank href=/popup><b>go</b></a>', opener: false },
  'a link with an opener': { html: '<a id=go target=_blank rel=opener href=/popup>go</a>', opener: true },
  'a link whose click is stopped': { html: '<a id=go target=_blank href=/popup onclick="event.stopImmediatePropagation()">go</a>', opener: false },
  'window.open': { html: `<button id=go onclick="window.open('/popup')">go</button>`, opener: true },
  noopener: { html: `<button id=go onclick="window.open('/popup', '', 'noopener')">go</button>`, opener: false },
  'a popup window': { html: `<button id=go onclick="window.open('/popup', '', 'width=300,height=300')">go</button>`, opener: true },
  'a timer': { html: `<button id=go onclick="setTimeout(window.open, 0, '/popup')">go</button>`, opener: true, comesForward: true },
  'a popup window on a timer': { html: `<button id=go onclick="setTimeout(window.open, 0, '/popup', '', 'popup')">go</button>`, opener: true, comesForward: true },
  'a form': { html: '<form target=_blank action=/popup><button id=go>go</button></form>', opener: false },
  'a link to a named tab': { html: '<a id=go target=help href=/popup>go</a>', opener: true },
  'a link whose handler opens it': { html: '<a id=go target=_blank href=/never onclick="window.open(`/popup`); return false">go</a>', opener: true },
  'a popup that is focused': { html: `<button id=go onclick="window.open('/popup').focus()">go</button>`, opener: true },
};

for (const [kind, { html, opener, comesForward }] of Object.entries(KINDS))
  test(`a popup from ${kind} joins the session, set up before it runs`, async () => {
    const { person, site } = world;
    const page = await world.page('one', site.url('opener', html));
    await page.context().addInitScript(() => (window.early = true));
    await page.context().route('**/popup*', (route) => route.fulfill({ contentType: 'text/html', body: '<script>document.title = window.early</script>' }));
    const mine = await person.opens(site.url('mine'));
    await person.groups(mine, 'Claude · other'); // Chrome would put the popup in the front tab's group.
    await person.activations();
    const [popup] = await Promise.all([page.waitForEvent('popup'), page.click('#go')]);
    await soon(async () => assert.equal(await popup.title(), 'true'));
    assert.deepEqual(await popup.evaluate(() => [Boolean(window.opener), document.referrer]), [opener, page.url()]);
    assert.equal(await person.groupOf('popup'), 'Claude · one');
    await soon(async () => assert.equal(await person.front(), mine));
    assert.ok((await popup.screenshot()).length > 0);
    if (!comesForward) assert.deepEqual(await person.activations(), []);
    assert.equal((await person.tabs()).length, 4);
  });

test('an ordinary click does what it does on a bare port', async () => {
  const html = `<button id=plain>plain</button> <a id=cancelled target=_blank href=/never onclick="return false">cancelled</a>
    <label id=label><input type=checkbox> label</label> <a id=link href=#here>link</a> <form action=/sent><button id=submit>send</button></form>
    <script>window.seen = []; for (const type of ['pointerup', 'mouseup', 'click', 'dblclick']) addEventListener(type, (event) => seen.push(event), true)</script>`;
  const story = async (page) => {
    for (const id of ['#plain', '#cancelled', '#label', '#link']) await page.click(id);
    await page.dblclick('#plain');
    await page.click('#plain', { modifiers: ['ControlOrMeta'] });
    const seen = await page.evaluate(() => window.seen.map((e) => [e.type, e.target.id, e.isTrusted, e.ctrlKey, e.metaKey, e.getModifierState('Control')].join()));
    const state = [page.url(), await page.isChecked('input')];
    await soon(async () => assert.match(await page.evaluate(() => String(MouseEvent.prototype.getModifierState)), /native code/));
    await page.click('#submit');
    await page.waitForURL(/sent/);
    return [...seen, ...state];
  };
  const url = world.site.url('controls', html);
  const ours = await story(await world.page('one', url));
  assert.deepEqual(ours, await story(await world.page(world.person.address, url)));
  assert.equal((await world.person.tabs()).length, 3);
});

test('a popup gives the focus back to another window', linuxOnly, async () => {
  const page = await world.page('one', world.site.url('opener', KINDS['a timer'].html));
  const { tabId, windowId } = await world.person.opensWindow(world.site.url('mine'));
  await Promise.all([page.waitForEvent('popup'), page.click('#go')]);
  await soon(async () => assert.equal(await world.person.front(), tabId));
  await soon(async () => assert.match(await world.desktop.xdotool('getactivewindow', 'getwindowname'), /^mine/));
  assert.notEqual((await world.person.tab('popup')).windowId, windowId);
});

test('a popup stays in front when the person opens it from a tab that they are looking at', async () => {
  const id = Number(await world.ok('open', world.site.url('login'), '--session', 'one'));
  await world.ok('show', id);
  await eventually(async () => (await world.person.tab(id)).title === 'login');
  await world.person.inside(id, () => void window.open('/popup', '', 'popup'));
  await world.person.seesIn('Claude · one', 'popup');
  await soon(async () => assert.equal(await world.person.front(), (await world.person.tab('popup')).id));
});

test('new tabs, popups, right clicks, lists and shortcuts cost the person no keystroke', linuxOnly, async () => {
  const html = `${KINDS['a link'].html} <button onclick="window.open('/popup')">open</button> <select><option>a<option>b</select> <input type=date> <p>text`;
  const page = await world.page('one', world.site.url('opener', html));
  const typing = await world.person.typesDuring(world.site.url('letter'), async () => {
    for (const control of ['#go', 'button', '#go', 'button', '#go', 'button']) {
      await (await page.context().newPage()).bringToFront();
      await Promise.all([page.waitForEvent('popup'), page.click(control)]);
    }
    for (const step of [() => page.click('p', { button: 'right' }), () => page.click('select'), () => page.keyboard.press('Control+w')]) {
      await step();
      for (let i = 0; i < 5; i++) await page.screenshot();
    }
  });
  assert.deepEqual([typing.lost, typing.inFront], [0, true]);
});
