// The person's controls: the popup, the context menu, the shortcut, pause, ask and the menu.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { areaWorld } from '../world/area.js';
import { asker } from '../world/bridge.js';
import { openPopup, popup, restartWithMenu } from '../world/controls.js';
import { linuxOnly } from '../world/desktop.js';
import { ourWorker } from '../world/extension.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { EXTENSION_ID } from '../world/world.js';

const world = areaWorld();
const press = (...keys) => world.desktop.xdotool('key', ...keys);

test('the popup gives a tab and takes it back by keyboard, and shows titles as text', linuxOnly, async () => {
  const { person, site } = world;
  await world.page('shop', site.url('hostile', '<script>document.title = "<img src=x>cart"</script>'));
  const mine = await person.opens(site.url('mine'));
  const view = await openPopup(world);
  await view.shows(/This tab is yours[^]*shop\s+1 tab · connected[^]*<img src=x>cart/);
  assert.equal(await view.run(() => document.images.length), 0);
  await press('Return');
  await view.shows(/belongs to “shop”/);
  await view.focuses('take-back');
  assert.equal(await person.groupOf(mine), 'Claude · shop');

  // The popup's own refresh can show a change before the answer to the key that made it.
  await view.run(() => {
    const { sendMessage } = chrome.runtime;
    const late = new Promise((resolve) => (window.letAnswer = resolve));
    chrome.runtime.sendMessage = (request) => sendMessage(request).finally(() => request.action === 'release' && late);
  });
  await press('Return');
  await view.shows(/This tab is yours/);
  await view.run(() => window.letAnswer());
  await view.focuses('give shop');
  assert.equal(await person.groupOf(mine), undefined);

  await press('Tab', 'Tab', 'slash', 'Return');
  await view.shows(/A session's name has/);
  await press('BackSpace', 'n', 'e', 'w', 'Return');
  await person.seesIn('Claude · new', mine);
  await view.close();
});

test('the popup follows each session, pauses and resumes it, and ends its ask', linuxOnly, async () => {
  const long = `shop-frontend-${'with-a-long-name-'.repeat(2)}and-an-end-2`;
  const page = await world.page('worker', world.site.url('work'));
  await world.wire(long);
  const view = await openPopup(world);
  const click = (id) => eventually(() => view.run((id) => (document.getElementById(id).click(), true), id));
  const badge = (text) => eventually(async () => (await ourWorker(world, () => chrome.action.getBadgeText({}))) === text);
  await view.shows(new RegExp(`${long}\\s+0 tabs · connected · idle[^]*worker\\s+1 tab`));
  const cut = () => [...document.querySelectorAll('h2')].filter((name) => name.scrollWidth > name.clientWidth || name.getBoundingClientRect().right > innerWidth);
  assert.deepEqual(await view.run(cut), []);

  await click('pause worker');
  await view.shows(/worker\s+1 tab · connected · paused/);
  await assert.rejects(page.click('button'), /the person has paused session "worker"/);
  const askBridge = await asker(world, { evaluate: (code) => world.person.inside('work', `() => ${code}`) });
  assert.match((await askBridge({ command: 'open-tab', url: world.site.url('more') })).error, /paused/);
  await click('pause worker');
  await view.shows(/worker\s+1 tab · connected · (idle|working)/);
  await eventually(async () => (await page.evaluate(() => 1), /worker\s+1 tab · connected · working/.test(await view.run(() => document.body.innerText))));
  assert.equal((await askBridge({ command: 'open-tab', url: world.site.url('more') })).ok, true);

  const asking = world.cli('ask', '--session', 'worker', '<b>Sign in</b>');
  await view.shows(/worker asks\s+<b>Sign in<\/b>[^]*connected · asking/);
  await badge('1');
  await click(`done ${(await world.json('status')).asks[0].id}`);
  assert.equal((await asking).code, 0);
  await badge('');

  await world.stopAgent();
  await click('pause worker');
  await view.shows(/The agent does not answer/);
  await view.close();
  assert.deepEqual((await world.startAgent()).sessions.filter(({ paused }) => paused), []);
});

test("the popup's Show brings up the tab that a session asks about", linuxOnly, async () => {
  await world.page('one', world.site.url('captcha'));
  const asking = world.cli('ask', '--session', 'one', 'Help');
  const view = await openPopup(world);
  await view.shows(/one asks/);
  await press('shift+Tab', 'shift+Tab', 'shift+Tab', 'Return');
  await soon(async () => assert.equal(await world.person.front(), (await world.person.tab('captcha')).id));
  await world.ok('done');
  await asking;
});

test('with no notifications, an ask marks the icon and a window behind, and leaves the keyboard', linuxOnly, async () => {
  const { person, desktop } = world;
  const behind = await desktop.xdotool('getactivewindow');
  const { tabId } = await person.opensWindow(world.site.url('letter'));
  const marked = async () => (await promisify(execFile)('xprop', ['-id', behind, '_NET_WM_STATE', 'WM_HINTS'], { env: desktop.env })).stdout.match(/DEMANDS_ATTENTION|urgency/);
  assert.equal(await marked(), null);
  const asking = world.cli('ask', '--session', 'one', 'Help');
  await eventually(marked);
  assert.match(await ourWorker(world, () => chrome.action.getTitle({})), /Waiting for you: one/);
  assert.equal(await person.front(), tabId);
  await world.ok('done');
  await asking;
  await eventually(async () => !(await marked()));
});

test('the shortcut gives and takes back, and explains a pinned tab', linuxOnly, async () => {
  const { person } = world;
  await world.playwright('only');
  const mine = await person.opens(world.site.url('mine'));
  const view = await openPopup(world);
  await view.shows(/only/);
  await view.close();
  for (const group of ['Claude · only', undefined]) {
    await press('alt+shift+g');
    await person.seesIn(group, mine);
  }
  await person.updates(mine, { pinned: true });
  await press('alt+shift+g');
  const explanation = await popup(world);
  await explanation.shows(/cannot put a pinned tab in a group/);
  await explanation.close();
});

test('the context menu gives and takes back', linuxOnly, async () => {
  const { person, desktop } = world;
  const mine = await person.opens(world.site.url('mine', ''));
  const windows = async () => (await desktop.xdotool('search', '--onlyvisible', '--name', '')).split('\n').length;
  const closed = await windows();
  for (const [item, group] of [['g', 'Claude'], ['t', undefined]]) {
    await soon(async () => assert.equal(await windows(), closed));
    await desktop.xdotool('mousemove', '400', '300', 'click', '3');
    await eventually(async () => (await windows()) === closed + 1);
    await press('End', 'Up', 'Up', 'Right'); // Extensions come before "View page source" and "Inspect".
    await eventually(async () => (await windows()) === closed + 2);
    await press(item);
    await person.seesIn(group, mine);
  }
});

test('a paused session stays connected and is told why, across a restart too', async () => {
  const { person, site } = world;
  const [page, other] = [await world.page('one', site.url('captcha')), await world.page('two', site.url('free'))];
  await page.route('**/*', (route) => route.continue());
  await world.ok('pause', '--session', 'one');
  const paused = /the person has paused session "one"/;
  await assert.rejects(page.click('button'), paused);
  await assert.rejects(page.goto(site.url('elsewhere')), paused);
  await assert.rejects(page.context().newPage(), paused);
  await other.click('button');

  await person.updates((await person.tab('captcha')).id, { url: site.url('solved') });
  await page.waitForURL(/solved/);
  await assert.rejects(page.evaluate(() => 1), paused);
  await assert.rejects(page.click('button'), paused);
  await world.ok('resume', '--session', 'one');
  await page.click('button');
  assert.equal(await page.textContent('button'), '1');

  await world.ok('pause');
  await world.stopAgent();
  assert.equal((await world.startAgent()).paused, true);
  const use = await world.chat(['--session', 'one']);
  await assert.rejects(use('browser_navigate', { url: site.url('next') }), paused);
  await world.ok('resume');
  assert.match(await use('browser_navigate', { url: site.url('next') }), /next/);
});

test('an ask waits until the person marks it done, or times out', async () => {
  const page = await world.page('one', world.site.url('first'));
  await (await page.context().newPage()).goto(world.site.url('captcha'));
  const asking = world.cli('ask', '--session', 'one', 'Solve\nthis');
  const ask = await eventually(async () => (await world.json('status')).asks[0]);
  assert.deepEqual([ask.session, ask.message], ['one', 'Solve this']);
  await world.ok('show', '--session', 'one');
  assert.equal(await world.person.front(), (await world.person.tab('captcha')).id);
  assert.equal((await world.cli('done', '--session', 'two')).code, 1);
  await world.ok('done', '--session', 'one');
  assert.equal((await asking).code, 0);

  const late = await world.cli('ask', '--timeout', '200ms', 'Anyone?');
  assert.deepEqual([late.code, /timed out/.test(late.out)], [1, true]);
  await soon(async () => assert.deepEqual((await world.json('status')).asks, []));
});

test('the real menu follows the agent, and its items act on Chrome', linuxOnly, async () => {
  const { item, click } = await restartWithMenu(world);
  const id = Number(await world.ok('open', world.site.url('work'), '--session', 'one'));
  await item(/^1 agent tab · 1 yours/);
  const asking = world.cli('ask', '--session', 'one', 'Help');
  await click(/asks: Help/);
  await soon(async () => assert.equal(await world.person.front(), id));
  await click(/Mark as done/);
  assert.equal((await asking).code, 0);
  await click(/Run Gate 0 now/);
  await item(/passed just now/);
  await world.cli('gate0', '--session', 'two');
  await item(/failed under a minute ago/);
  await world.person.wire.call('Extensions.uninstall', { id: EXTENSION_ID });
  await click(/Install the extension/);
  await item(/^1 agent tab/);
  await world.ready();
  for (const own of [true, false]) {
    await eventually(async () => (await item(/their own window/)).checked !== own);
    await click(/their own window/);
    await eventually(async () => (await world.json('status')).own_window === own);
  }
  await click(/Take back its tabs/);
  await world.person.seesIn(undefined, id);
  await click(/^Quit/).catch(() => {});
  assert.equal(await world.agent.ended, 0);
});
