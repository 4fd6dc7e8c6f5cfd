import assert from 'node:assert/strict';
import { Sites } from '../world/sites.js';
import { eventually, times } from '../world/wait.js';
import { quiet, race } from './timing.js';

const ROUNDS = 10;
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

async function underRules(world, report) {
  const sites = await new Sites().start();
  world.afterTest(() => sites.stop());
  const html = times(100, (i) => `<img src=${i}>`).join('');
  const page = await world.page('one', sites.url('shop', 'start'));
  const load = async () => {
    sites.forget();
    await page.goto(sites.url('shop', 'page', { html }));
    assert.equal(sites.got('shop').length, 101);
  };
  // Chrome looks at its rules for every tab's requests, so "none" must be none in the whole browser.
  const timeWith = async (denied) => {
    world.configure(`[sites]\ndeny = ${JSON.stringify(times(denied, (i) => `closed-${i}.localhost`))}`);
    const passes = () => page.evaluate((url) => fetch(url, { mode: 'no-cors' }).then(() => true, () => false), sites.url('closed-999', 'probe'));
    await eventually(async () => (await passes()) === !denied);
    await load();
    await quiet(world);
    return (await race(7, load))[0];
  };
  const [ruled, free] = [[], []];
  for (let round = 0; round < ROUNDS; round++) ruled.push(await timeWith(1000)), free.push(await timeWith(0));
  report('A page of 100 requests under 1,000 site rules, over with none', mean(ruled) / mean(free), '×', 1.05, `${mean(ruled)} over ${mean(free)} ms`);
}

export const MEASURES = { sites: underRules };
