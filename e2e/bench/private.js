import { chromium } from 'playwright-core';
import { chromePath } from '../world/world.js';
import { median, quiet, race } from './timing.js';

async function privatePages(world, report) {
  const url = world.site.url('work');
  const visit = async (browser) => {
    const page = await browser.newPage();
    await page.goto(url);
    return () => page.context().close();
  };
  /** The time to a first page, and to one in a later context, in the browser that `start` gives. */
  const measure = async (start) => {
    await quiet(world);
    let browser;
    const [first] = await race(1, async () => visit((browser = await start())));
    const [later] = await race(7, () => visit(browser));
    await browser.close();
    return [first, later];
  };
  const [ours, theirs] = [[], []];
  for (let round = 0; round < 5; round++) {
    const endpoint = await world.endpoint(`fresh-${round}`); // A session with no private Chrome yet.
    ours.push(await measure(() => chromium.connectOverCDP(endpoint)));
    theirs.push(await measure(() => chromium.launch({ executablePath: chromePath(), env: world.env, args: ['--disable-gpu'] })));
  }
  for (const [i, what] of ['First private page', 'A later private context'].entries()) {
    const [time, launched] = [ours, theirs].map((pairs) => median(pairs.map((pair) => pair[i])));
    report(`${what}, over \`chromium.launch()\``, time / launched, '×', 1.2, `${time} over ${launched} ms`);
  }
}

export const MEASURES = { private: privatePages };
