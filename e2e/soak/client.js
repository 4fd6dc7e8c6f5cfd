// One careless client. It uses, navigates and closes whatever it can see, apart from the tabs that
// it was given, and tells the soak every address that it has seen.
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';
import { seeded } from './random.js';

const [library, endpoint, home, seed] = process.argv.slice(2);
const { below, pick } = seeded(seed);

const connect = {
  playwright: async () => (await chromium.connectOverCDP(endpoint)).contexts()[0],
  puppeteer: () => puppeteer.connect({ browserWSEndpoint: endpoint, defaultViewport: null }),
}[library];

async function step(browser) {
  const pages = await browser.pages();
  process.send({ saw: pages.map((page) => page.url()) });
  const own = pages.filter((page) => !page.url().includes('/given-'));
  if (own.length === 0) return (await browser.newPage()).goto(home);
  if (own.length > 2) return pick(own).close();
  return pick([
    () => pick(own).goto(home),
    () => pick(pages).screenshot(),
    () => pick(pages).bringToFront(),
    () => pick(own).goto(home).then(() => own[0].click('#popup')),
    () => pick(pages).evaluate(() => document.title),
    async () => (await browser.newPage()).goto(home),
  ])();
}

process.on('disconnect', () => process.exit());
const browser = await connect().catch(() => process.exit());
(browser.browser?.() ?? browser).on('disconnected', () => process.exit());
for (;;) {
  await step(browser).then(
    () => process.send({ done: 1 }),
    () => process.send({ failed: 1 }), // A tab can be taken away, or Chrome killed, at any moment.
  );
  await sleep(500 + below(1500));
}
