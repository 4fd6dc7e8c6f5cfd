// Each session has a clipboard of its own, by every route, and the person's is left alone.
import assert from 'node:assert/strict';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { eachWay } from '../world/ways.js';

const world = areaWorld();

const HTML = '<textarea id=from></textarea><textarea id=to></textarea><p id=rich>plain <b>bold</b></p><div id=editor contenteditable></div>';

/** The person cuts `text` in a tab of their own. Returns a function that has them paste, and gives what they got. */
async function personCuts(text) {
  const { person, site } = world;
  const tab = await person.wire.enter((await person.tab(await person.opens(site.url('letter')))).targetId);
  const value = () => tab.run(() => document.querySelector('textarea').value);
  const command = (name) => tab.call('Input.dispatchKeyEvent', { type: 'rawKeyDown', commands: [name] });
  await eventually(async () => {
    await tab.run((text) => Object.assign(document.querySelector('textarea'), { value: text }).select(), text);
    await command('cut');
    return (await value()) === '';
  });
  return () => command('paste').then(() => eventually(value));
}

async function pasted(page, keys = 'ControlOrMeta+v') {
  await page.fill('#to', '');
  await page.press('#to', keys);
  return page.inputValue('#to');
}

/** Selects the text, and then acts. */
const selecting = (act) => async (page, text) => {
  await page.fill('#from', text);
  await page.locator('#from').selectText();
  await act(page);
};

const COPIES = {
  writeText: (page, text) => page.evaluate((text) => navigator.clipboard.writeText(text), text),
  write: (page, text) => page.evaluate((text) => navigator.clipboard.write([new ClipboardItem({ 'text/plain': text })]), text),
  'Ctrl+C': selecting((page) => page.press('#from', 'ControlOrMeta+c')),
  'Ctrl+X': selecting((page) => page.press('#from', 'ControlOrMeta+x').then(async () => assert.equal(await page.inputValue('#from'), ''))),
  "execCommand('copy')": selecting(async (page) => assert.ok(await page.evaluate(() => document.execCommand('copy')))),
  "execCommand('cut')": selecting((page) => page.evaluate(() => document.execCommand('cut')).then(async () => assert.equal(await page.inputValue('#from'), ''))),
  "the page's own listener": (page, text) =>
    page.evaluate((text) => {
      document.addEventListener('copy', (event) => (event.clipboardData.setData('text/plain', text), event.preventDefault()), { once: true });
      document.execCommand('copy');
    }, text),
};

test("what a session copies is what it pastes, and the person's clipboard is untouched", async () => {
  const page = await world.page('one', world.site.url('page', `${HTML}<iframe src=${world.site.elsewhere('frame', HTML)}></iframe>`));
  const other = await world.page('two', world.site.url('other', HTML));
  const personPastes = await personCuts('mine');
  assert.equal(await pasted(page), '');
  await eachWay(COPIES, async (copy, route) => {
    await copy(page, route);
    assert.equal(await pasted(page), route);
  });
  await COPIES['Ctrl+C'](page.frames()[1], 'framed');
  assert.equal(await pasted(page, process.platform === 'darwin' ? 'Meta+v' : 'Shift+Insert'), 'framed');
  assert.equal(await pasted(page.frames()[1]), 'framed');
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), 'framed');

  assert.equal(await pasted(other), '');
  await other.click('#to', { button: 'middle' }); // On X11, this pastes what was last selected.
  assert.equal(await other.inputValue('#to'), '');
  assert.equal(await personPastes(), 'mine');
});

test('that holds where scripts are switched off too', async () => {
  const page = await world.page('still', world.site.url('page', HTML));
  await (await page.context().newCDPSession(page)).send('Emulation.setScriptExecutionDisabled', { value: true });
  const personPastes = await personCuts('mine');
  for (const route of Object.keys(COPIES).filter((route) => !/listener|^write$/.test(route))) {
    await COPIES[route](page, route);
    assert.equal(await pasted(page), route);
  }
  assert.equal(await personPastes(), 'mine');
});

test('markup and images are kept, scripts are not, and too much is refused', async () => {
  const page = await world.page('one', world.site.url('page', `<meta http-equiv=Content-Security-Policy content="require-trusted-types-for 'script'">${HTML}`));
  const pasteInEditor = () => page.fill('#editor', '').then(() => page.press('#editor', 'ControlOrMeta+v').then(() => page.innerHTML('#editor')));
  await page.locator('#rich').selectText();
  await page.keyboard.press('ControlOrMeta+c');
  assert.match(await pasteInEditor(), /<b>bold<\/b>/);

  await page.evaluate(() => {
    const image = new Blob([Uint8Array.of(0, 255, 7)], { type: 'image/png' });
    return navigator.clipboard.write([new ClipboardItem({ 'text/html': '<i onclick="steal()">safe</i>', 'image/png': image })]);
  });
  await page.evaluate(() => addEventListener('paste', ({ clipboardData }) => (window.file = clipboardData.files[0])));
  assert.match(await pasteInEditor(), /<i>safe<\/i>/);
  assert.deepEqual(await page.evaluate(async () => [...new Uint8Array(await window.file.arrayBuffer())]), [0, 255, 7]);

  await assert.rejects(page.evaluate(() => navigator.clipboard.writeText('x'.repeat(17 << 20))), /16 MiB/);
  assert.deepEqual(await page.evaluate(async () => (await navigator.clipboard.read())[0].types.toSorted()), ['image/png', 'text/html']);
});

test('a tab that was loaded before it was given cannot read the clipboard either', async () => {
  const id = await world.person.opens(world.site.url('given', `${HTML}<script>addEventListener('paste', (event) => (window.got = event.clipboardData.getData('text')), true)</script>`));
  await personCuts('mine');
  await world.person.groups(id, 'Claude · given');
  const context = await world.playwright('given');
  const page = await eventually(() => context.pages()[0]);
  assert.deepEqual([await pasted(page), await page.evaluate(() => window.got)], ['', '']);
});

test('allow = ["clipboard"] shares the real one', async (t) => {
  world.configure('[gateway]\nallow = ["clipboard"]');
  t.after(() => world.configure());
  const page = await world.page('one', world.site.url('page', HTML));
  const personPastes = await personCuts('mine');
  await soon(async () => assert.equal(await pasted(page), 'mine'));
  await COPIES.writeText(page, 'from the agent');
  assert.equal(await personPastes(), 'from the agent');
});
