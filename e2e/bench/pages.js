import assert from 'node:assert/strict';
import path from 'node:path';
import { Sites } from '../world/sites.js';
import { eventually, times } from '../world/wait.js';
import { unusedPort } from '../world/world.js';
import { median, quiet, race } from './timing.js';

const ROUNDS = 31;

/** Opens a tab, and returns it with a function that loads a page of 100 requests there. */
async function heavyPage(world, sites, session) {
  const html = times(100, (i) => `<img src=${i}>`).join('');
  const page = await world.page(session, sites.url('shop', 'start'));
  const load = async () => {
    sites.forget();
    await page.goto(sites.url('shop', 'page', { html }));
    assert.equal(sites.got('shop').length, 101);
  };
  return { page, load };
}

async function underRules(world, report) {
  const sites = await new Sites().start();
  world.afterTest(() => sites.stop());
  const { page, load } = await heavyPage(world, sites, 'one');
  // Chrome looks at its rules for every tab's requests, so "none" must be none in the whole browser.
  const timeWith = async (denied) => {
    world.configure(`[sites]\ndeny = ${JSON.stringify(times(denied, (i) => `closed-${i}.localhost`))}`);
    const passes = () => page.evaluate((url) => fetch(url, { mode: 'no-cors' }).then(() => true, () => false), sites.url('closed-999', 'probe'));
    await eventually(async () => (await passes()) === !denied);
    await load();
    await quiet(world);
    return (await race(3, load))[0];
  };
  // A machine's speed drifts by more than the target allows, so each time is held against the one beside it.
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push(round % 2 ? { free: await timeWith(0), ruled: await timeWith(1000) } : { ruled: await timeWith(1000), free: await timeWith(0) });
  const [ratio, ruled, free] = [({ ruled, free }) => ruled / free, ({ ruled }) => ruled, ({ free }) => free].map((of) => median(rounds.map(of)));
  report('A page of 100 requests under 1,000 site rules, over with none', ratio, '×', 1.05, `${ruled} and ${free} ms`);
}

async function overPlainChrome(world, report) {
  const sites = await new Sites().start();
  world.afterTest(() => sites.stop());
  const port = await unusedPort();
  world.spawnChrome(path.join(world.dir, 'plain'), `--remote-debugging-port=${port}`);
  const { webSocketDebuggerUrl } = await eventually(async () => (await fetch(`http://127.0.0.1:${port}/json/version`)).json());
  const loads = [(await heavyPage(world, sites, 'one')).load, (await heavyPage(world, sites, webSocketDebuggerUrl)).load];
  await race(3, ...loads);
  await quiet(world);
  const [ours, plain] = await race(ROUNDS, ...loads);
  report('A page of 100 requests, over a Chrome without the extension', ours / plain, '×', 1.15, `${ours} over ${plain} ms`);
}

export const MEASURES = { sites: underRules, pages: overPlainChrome };
