// The dashboard's own browser runs on this machine too, so its work counts against it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Afar, turns } from '../world/afar.js';
import { eventually } from '../world/wait.js';
import { inProject } from '../world/world.js';
import { median, quiet, race } from './timing.js';

const SCREEN = { viewport: { width: 1440, height: 1000 } };

const fromAfar = (measure) => async (world, report) => {
  const afar = new Afar();
  await afar.start(world).then(() => measure(world, report, afar)).finally(() => afar.stop());
};

async function sixSessions(world, html) {
  const pages = [];
  for (let i = 0; i < 6; i++) pages.push(await world.page(`chat-${i}`, world.site.url(`work-${i}`, html)));
  return pages;
}

const pictured = (view) => eventually(() => view.evaluate(() => [...document.querySelectorAll('canvas')].filter(({ page }) => page).length === 6));

/** The clicks go round the six sessions, so each picture keeps changing. */
async function watched(world, report, afar) {
  const pages = await sixSessions(world);
  let clicks = 0;
  const timeClicks = async () => {
    await quiet(world);
    return (await race(36, () => pages[clicks++ % 6].click('button')))[0];
  };
  await timeClicks();
  const [closed, open] = [[], []];
  for (let round = 0; round < 5; round++) {
    closed.push(await timeClicks());
    const view = await afar.open(SCREEN);
    await pictured(view);
    open.push(await timeClicks());
    await view.close();
  }
  for (const page of pages) assert.equal(Number(await page.textContent('button')), clicks / 6, 'a click did not land');
  report("A client's click with the dashboard open on six sessions, over closed", median(open) / median(closed), '×', 1.2, `${median(open)} over ${median(closed)} ms`);
}

async function live(world, report, afar) {
  await sixSessions(world, `<body style="background: red" onkeydown="this.style.background = event.key === 'g' ? 'green' : 'blue'">`);
  const { targetId } = await world.person.tab('work-0');
  const [ours, bare] = [await (await world.wire('chat-0')).enter(targetId), await world.person.wire.enter(targetId)];
  const view = await afar.open(SCREEN);
  await pictured(view);
  // The screenshot is of the same tab, which is awake, and so as quick as one can be.
  const compare = async (what, selector, change) => {
    const canvas = await view.locator(selector).first().elementHandle();
    let colour = 'green';
    const rested = (action) => () => action().then(() => () => sleep(300));
    const reach = () => Promise.all([turns(canvas, (colour = colour === 'green' ? 'blue' : 'green')), change(colour)]);
    await reach();
    const [time, screenshot] = await race(15, rested(reach), rested(() => bare.call('Page.captureScreenshot')));
    report(`${what} reaches the dashboard's screen, over a bare screenshot`, time / screenshot, '×', 5, `${time} over ${screenshot} ms`);
  };
  await compare('A change', '.card canvas', (colour) => ours.run((colour) => void (document.body.style.background = colour), colour));
  await ours.run(() => void (document.body.style.background = 'red'));
  await view.getByRole('button', { name: 'Take over: chat-0' }).click();
  await view.getByText('You have this tab').waitFor();
  await compare('A keystroke in a take-over', '#stage canvas', (colour) => view.keyboard.press(colour[0]));
}

/** From choosing a range or a filter until its chart and runs are drawn. */
async function history(world, report, afar) {
  await world.ok('show', await world.ok('open', world.site.url('work'), '--wait'));
  await world.ok('gate0');
  const choose = (label) =>
    new Promise((resolve) => {
      const drawn = new MutationObserver(() => (drawn.disconnect(), requestAnimationFrame(() => resolve(performance.now() - start))));
      const select = document.querySelector('[aria-label="Filter by outcome"]');
      const button = [...document.querySelectorAll('button.chip')].find(({ textContent }) => textContent === label);
      drawn.observe(document.querySelector('.bars'), { subtree: true, childList: true });
      const start = performance.now();
      if (button) button.click();
      else Object.assign(select, { value: label }).dispatchEvent(new Event('change'));
    });
  const STEPS = { '30 days': '30 days', '12 months': '12 months', '24 hours': '24 hours', 'failed runs': 'failed', 'all runs': '' };
  const timeWith = async (runs) => {
    await world.stopAgent('SIGTERM');
    await promisify(execFile)('go', ['run', './e2e/bench/fill', path.join(world.home, 'verdicts.db'), String(runs)], { cwd: inProject('') });
    await world.startAgent();
    const view = await afar.open(SCREEN);
    await view.getByRole('link', { name: 'History' }).click();
    await view.locator('.bars').waitFor();
    await quiet(world);
    const times = Object.keys(STEPS).map(() => []);
    for (let round = 0; round < 11; round++)
      for (const [i, label] of Object.values(STEPS).entries()) {
        times[i].push(await view.evaluate(choose, label));
        if (label !== '12 months') continue;
        const totals = await view.locator('.totals strong').allInnerTexts();
        assert.equal(totals.reduce((sum, text) => sum + Number(text.replace(/\D/g, '')), 0), runs, 'the chart lacks runs');
      }
    await view.close();
    return times.map(median);
  };
  const [few, many] = [await timeWith(1000), await timeWith(1_000_000)];
  const detail = Object.keys(STEPS).map((name, i) => `${name} ${Math.round(many[i])} over ${Math.round(few[i])}`);
  report('History with a million verdicts, over a thousand, in its worst view', Math.max(...many.map((time, i) => time / few[i])), '×', 2, `in ms: ${detail.join(', ')}`);
}

export const MEASURES = { watched: fromAfar(watched), live: fromAfar(live), history: fromAfar(history) };
