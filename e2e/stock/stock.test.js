// Each well-known client, unmodified, does its work in its own session. `make clients` runs this.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { afterEach, beforeEach, describe, test } from 'node:test';
import { eventually } from '../world/wait.js';
import { inProject, sharedWorld, unusedPort } from '../world/world.js';

const here = (name) => inProject(`e2e/stock/${name}`);
const NO_CALLS_HOME = {
  CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1',
  CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1',
  NO_UPDATE_NOTIFIER: '1',
  SE_AVOID_STATS: 'true',
  SE_OFFLINE: 'true',
};

const world = sharedWorld((world) => {
  Object.assign(world.env, NO_CALLS_HOME, { PATH: `${here('node_modules/.bin')}:${world.env.PATH}` });
  return world.start();
});

const exec = (...command) => world.ok('exec', '--session', 'one', '--', ...command);
const execPrivately = (...command) => world.ok('exec', '--session', 'one', '--private', '--', ...command);

function work() {
  const frame = world.site.elsewhere('frame', '<p>inside</p>');
  return world.site.url('work', `<button onclick="this.textContent++">0</button><iframe title=frame src="${frame}"></iframe>`);
}

/** Checks what one of the small programs in this folder printed. */
function assertWorked(said) {
  assert.match(said, /^button: 1\nscreenshot: PNG$/m);
  assertListsOnlyWork(said);
}

function assertListsOnlyWork(said) {
  assert.match(said, /\/work\b/);
  assert.doesNotMatch(said, /\/(mine|theirs)|chrome-extension:/);
}

const isPNG = (name) => fs.readFileSync(path.join(world.dir, name)).toString('latin1', 1, 4) === 'PNG';

describe('beside a tab of the person and one of another session', { timeout: 600_000 }, () => {
  let mine;
  beforeEach(async () => {
    await world.ok('open', world.site.url('theirs'), '--session', 'two');
    mine = await world.person.opens(world.site.url('mine'));
    await world.person.activations();
  });
  afterEach(async () => {
    const { person } = world;
    assert.deepEqual([await person.activations(), await person.front()], [[], mine]);
    const others = (await person.tabs()).filter(({ group }) => group !== 'Claude · one');
    assert.deepEqual(others.map(({ url }) => url).sort(), ['about:blank', world.site.url('mine'), world.site.url('theirs')]);
  });

  test('Selenium', async () => {
    const said = await exec('node', here('selenium.js'), 'chromedriver', '{port}', work());
    assertWorked(said);
    assert.match(said, /^frame: inside$/m);
  });

  test('chrome-remote-interface', async () => assertWorked(await exec('node', here('remote-interface.js'), '{port}', work())));

  for (const address of ['{port}', '{endpoint}']) test(`rod, by ${address}`, async () => assertWorked(await exec(inProject('bin/stock/rod'), address, work())));

  for (const address of ['http://127.0.0.1:{port}', '{endpoint}'])
    test(`chromedp, by ${address}`, async () => assertWorked(await exec(inProject('bin/stock/chromedp'), address, work())));

  test('agent-browser', async () => {
    const use = (...words) => exec('agent-browser', '--cdp', '{endpoint}', ...words);
    world.afterTest(() => use('close'));
    await use('open', work());
    await use('click', 'button');
    assert.match(await use('snapshot'), /button "1"/);
    await use('screenshot', path.join(world.dir, 'agent-browser.png'));
    assert.ok(isPNG('agent-browser.png'));
    assertListsOnlyWork(await use('tab', 'list'));
  });

  test('@playwright/cli', async () => {
    const use = (...words) => exec('playwright-cli', '-s=one', ...words);
    world.afterTest(() => use('detach'));
    await use('attach', '--cdp={endpoint}');
    await use('goto', work());
    await use('click', 'button');
    assert.match(await use('snapshot'), /button "1"/);
    await use('screenshot', '--filename=playwright-cli.png');
    assert.ok(isPNG('playwright-cli.png'));
    assertListsOnlyWork(await use('tab-list'));
  });

  test('chrome-devtools-mcp, by --browserUrl', async () => {
    const use = await world.chat(['--session', 'one'], [inProject('node_modules/.bin/chrome-devtools-mcp'), '--browserUrl', 'http://127.0.0.1:{port}']);
    const pages = await use('new_page', { url: work() });
    assert.doesNotMatch(pages, /mine|theirs/);
    const pageId = Number(pages.match(/^(\d+): .*work/m)[1]);
    await use('click', { pageId, uid: (await use('take_snapshot', { pageId })).match(/uid=(\S+) button/)[1] });
    assert.match(await use('take_snapshot', { pageId }), /button "1"/);
  });

  const lighthouse = () => ['lighthouse', work(), '--port={port}', '--output=json', '--quiet', '--no-enable-error-reporting'];

  test('Lighthouse, in a private Chrome', async () => {
    const report = JSON.parse(await execPrivately(...lighthouse()));
    assert.deepEqual([report.runtimeError, report.finalDisplayedUrl], [undefined, work()]);
    for (const category of ['performance', 'accessibility', 'best-practices', 'seo']) assert.ok(report.categories[category].score > 0, category);
  });

  test('Lighthouse, in the shared Chrome, is told to use a private one', () => assert.rejects(exec(...lighthouse()), /is refused: .*--private/));

  test('@playwright/test', async () => {
    const options = ['--config', here('playwright'), '--output', path.join(world.dir, 'results'), '--workers=2', '--fully-parallel', '--trace=on'];
    await world.person.inside(mine, () => (document.cookie = 'user=person'));
    assert.match(await exec('env', `PAGE=${work()}`, 'node', here('node_modules/@playwright/test/cli.js'), 'test', ...options), /2 passed/);
  });

  test('Stagehand is told why it may not install its extension', () =>
    assert.rejects(exec('node', here('stagehand.js'), '{port}', work()), /tabwarden: Extensions\.\w+ is refused/));
});

// If this comes to fail, Stagehand may have learnt to do without the Origin that no port here accepts.
test("Stagehand needs Chrome's own port to take any Origin", { timeout: 600_000 }, async () => {
  const onBarePort = async (name, ...flags) => {
    const port = await unusedPort();
    const chrome = world.spawnChrome(path.join(world.dir, name), '--headless', `--remote-debugging-port=${port}`, ...flags);
    await eventually(() => fetch(`http://127.0.0.1:${port}/json/version`));
    return exec('node', here('stagehand.js'), port, work()).finally(() => chrome.kill());
  };
  await assert.rejects(onBarePort('as-it-comes'), /websocket failed to open/);
  assert.match(await onBarePort('any-origin', '--remote-allow-origins=*'), /^button: 1$/m);
});
