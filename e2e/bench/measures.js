import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { cpuSeconds, residentMB } from '../world/usage.js';
import { eventually } from '../world/wait.js';
import { Wire } from '../world/wire.js';
import { World } from '../world/world.js';
import { chromeLoad, median, quiet, race, restOffBeat } from './timing.js';

/** A script that throws is a reply to Chrome, and a failure to us. */
export async function evaluateIn(page, expression) {
  assert.equal((await page.call('Runtime.evaluate', { expression, returnByValue: true })).exceptionDetails, undefined);
}

async function background(world, report) {
  const mine = await world.person.opens(world.site.url('mine'));
  // On the bare port an action may never end, and counts as 3 s. On our side any failure fails the bench.
  const timePage = async (page, bare) => {
    // Each begins anywhere in a frame. One straight after the last would take whole frames, so that a millisecond counted as 0 or 17.
    const attempt = async (action) => {
      await action({ timeout: 3000 }).catch((error) => (bare && error.name === 'TimeoutError' ? undefined : Promise.reject(error)));
      return restOffBeat;
    };
    const clicks = async () => Number(await page.textContent('button'));
    const before = await clicks();
    // These two do not take turns, since a screenshot wakes the tab for the next click.
    const times = [...(await race(9, () => attempt((limit) => page.click('button', limit)))), ...(await race(9, () => attempt((limit) => page.screenshot(limit))))];
    if (!bare) assert.equal(await clicks(), before + 9, 'a click did not land');
    return times;
  };
  const compare = async (endpoint, name, rounds) => {
    const [context, wire] = [await world.playwright(endpoint, { noDefaults: true }), await Wire.open(endpoint)];
    const [behind, inFront] = [[], []];
    for (let round = 0; round < rounds; round++) {
      await world.person.updates(mine, { active: true });
      await wire.call('Target.createTarget', { url: world.site.url(name), background: true }); // A tab never yet shown is the slow kind.
      const page = await eventually(() => context.pages().find((page) => page.url().endsWith(name)));
      await quiet(world);
      behind.push(await timePage(page, name === 'bare'));
      await world.person.updates((await world.person.tab(name)).id, { active: true });
      await quiet(world);
      inFront.push(await timePage(page, name === 'bare'));
      await page.close();
    }
    await Promise.all([wire.close(), context.browser().close()]);
    return [0, 1].map((i) => [median(behind.map((pair) => pair[i])), median(inFront.map((pair) => pair[i]))]);
  };
  const [ours, bare] = [await compare(await world.endpoint('one'), 'ours', 5), await compare(world.person.address, 'bare', 1)];
  for (const [i, action] of ['Click', 'Screenshot'].entries())
    report(`${action}, background over front`, ours[i][0] / ours[i][1], '×', 1.2, `${ours[i][0]} over ${ours[i][1]} ms; bare port ${bare[i][0]} over ${bare[i][1]} ms`);
}

async function besideTabs(world, count) {
  await world.ok('open', world.site.url('work'), '--session', 'one');
  for (let open = (await world.person.tabs()).length; open <= count; open++) await world.person.opens(world.site.url(`mine-${open}`), { active: false });
  await quiet(world);
  const connectTo = (endpoint) => async () => {
    const browser = await chromium.connectOverCDP(endpoint, { timeout: 120_000 });
    return () => browser.close().then(() => quiet(world));
  };
  return { ours: connectTo(await world.endpoint('one')), bare: connectTo(world.person.address) };
}

async function connect(world, report) {
  const few = await besideTabs(world, 40);
  const [ours, bare] = await race(5, few.ours, few.bare);
  report("Playwright connect beside 40 of the person's tabs, over bare port", ours / bare, '×', 0.1, `${ours} over ${bare} ms`);
  const crowded = await (await new World().create()).start();
  try {
    const [at200, at40] = await race(21, (await besideTabs(crowded, 200)).ours, few.ours);
    report('The same beside 200 tabs, over beside 40', at200 / at40, '×', 1.25, `${at200} over ${at40} ms`);
  } finally {
    await crowded.destroy();
  }
}

async function calls(world, report) {
  const ours = await (await world.wire('one')).newTab(world.site.url('work'));
  const bare = await world.person.wire.enter(ours.targetId);
  await quiet(world);
  const evaluate = (expression) => [ours, bare].map((page) => () => evaluateIn(page, expression));
  const [small, large] = [await race(3000, ...evaluate('1')), await race(15, ...evaluate('"x".repeat(8e6)'))];
  report('Small call, over bare port', small[0] / small[1], '×', 1.15, `${small[0]} over ${small[1]} ms`);
  report('8 MB reply, over bare port', large[0] / large[1], '×', 1.1, `${large[0]} over ${large[1]} ms`);
}

/** The mean time of a small call, while another process fetches one 8 MB reply after another from a tab. */
async function besideStream(world, page, endpoint, targetId) {
  const stream = `
    import { Wire } from '${new URL('../world/wire.js', import.meta.url)}';
    const page = await (await Wire.open(process.argv[1])).enter(process.argv[2]);
    for (;;) console.log((await page.run(() => 'x'.repeat(8e6))).length);`;
  const streamer = world.spawn(process.execPath, ['--input-type=module', '--eval', stream, endpoint, targetId], { stdio: ['ignore', 'pipe', 'inherit'] });
  const replies = [];
  createInterface(streamer.stdout).on('line', (line) => replies.push(line));
  await eventually(() => replies.length > 0);
  // A median would miss the few calls that wait behind a whole reply.
  const start = performance.now();
  let calls = 0;
  for (; replies.length < 9; calls++) {
    assert.equal(streamer.exitCode, null);
    await evaluateIn(page, '1');
  }
  const mean = (performance.now() - start) / calls;
  streamer.kill();
  await streamer.ended;
  return mean;
}

async function stream(world, report) {
  const ours = await (await world.wire('one')).newTab(world.site.url('work'));
  const bare = await world.person.wire.enter(ours.targetId);
  const { targetId } = await (await world.wire('two')).newTab(world.site.elsewhere('huge'));
  await quiet(world);
  const times = [[], []];
  for (let round = 0; round < 3; round++) {
    times[0].push(await besideStream(world, ours, await world.endpoint('two'), targetId));
    times[1].push(await besideStream(world, bare, world.person.address, targetId));
  }
  const [call, bareCall] = times.map(median);
  report("Small call beside another session's stream of 8 MB replies, over the same on a bare port", call / bareCall, '×', 2, `${call} over ${bareCall} ms`);
}

const LONGEST_WAKE_MS = 250;

async function waking(world, report) {
  const wire = await world.wire('one');
  const usual = await wire.newTab(world.site.url('work'));
  const [alone, beside] = [[], []];
  const silent = createServer(() => {});
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  world.afterTest(() => silent.close().closeAllConnections());
  const stall = `const request = new XMLHttpRequest(); request.open('GET', 'http://127.0.0.1:${silent.address().port}/' + location.hostname, false); request.send()`;
  const undrawn = world.site.url('sleeper', `<script>onload = () => setTimeout(() => { ${stall} })</script>`);
  for (let round = 0; round < 5; round++) {
    // These wait for a server and never draw, so each takes as long to wake as any tab can.
    const sleepers = [];
    for (let i = 0; i < 6; i++) sleepers.push(await wire.newTab(undrawn.replace('127.0.0.1', `site${i}.localhost`)));
    await quiet(world);
    alone.push(...(await race(300, () => evaluateIn(usual, '1'))));
    Promise.allSettled(sleepers.map((page) => evaluateIn(page, '1')));
    const times = [];
    for (const end = performance.now() + LONGEST_WAKE_MS; performance.now() < end; ) times.push(...(await race(1, () => evaluateIn(usual, '1'))));
    beside.push(median(times));
    for (const { targetId } of sleepers) await wire.call('Target.closeTarget', { targetId });
  }
  report('Small call beside six waking tabs, over its usual time', median(beside) / median(alone), '×', 2, `${median(beside)} over ${median(alone)} ms`);
}

async function tabs(world, report) {
  // A client on the bare port attaches to every new tab, so the two are never connected at once.
  const newPage = async (endpoint) => {
    const context = await world.playwright(endpoint);
    await context.newPage();
    await quiet(world);
    const [time] = await race(7, async () => {
      const page = await context.newPage();
      return () => page.close().then(() => sleep(300));
    });
    await world.endTest();
    await world.clearStrip();
    return time;
  };
  const [ours, bare] = [[], []];
  for (let round = 0; round < 3; round++) ours.push(await newPage('one')), bare.push(await newPage(world.person.address));
  report('New grouped tab, over a bare `newPage`', median(ours) / median(bare), '×', 1.5, `${median(ours)} over ${median(bare)} ms`);
}

async function idle(world, report) {
  const restless = world.site.url('restless', '<button>0</button><p id=p></p><script>(function draw(t) { p.textContent = t; requestAnimationFrame(draw) })(); setInterval(() => {}, 10)</script>');
  for (let i = 0; i < 6; i++) await (await world.page(`chat-${i}`, restless)).click('button');
  await world.cli('gate0');
  await sleep(30_000); // Tabs rest after 20 s.
  const [{ pid }, span] = [world.agent, 60];
  const before = cpuSeconds(pid);
  const owned = await chromeLoad(world, span * 1000);
  report('Idle agent with 6 clients, processor', (100 * (cpuSeconds(pid) - before)) / span, '%', 0.2, `of one core, over ${span} s`);
  report('Idle agent with 6 clients, resident', residentMB(pid), ' MB', 30, '');
  await world.endTest();
  await world.stopAgent();
  await world.clearStrip();
  for (let i = 0; i < 6; i++) await world.person.opens(restless, { active: false });
  await sleep(30_000);
  const plain = await chromeLoad(world, span * 1000);
  report("Chrome's processor for 6 idle owned tabs, less that for 6 background tabs", 100 * (owned - plain), '%', 0.5, `${100 * owned}% and ${100 * plain}% of one core, on an animated page`);
}

async function scale(world, report) {
  const sessions = [];
  const grow = async (count, tabs) => {
    while (sessions.length < count) sessions.push(await world.wire(`chat-${sessions.length}`));
    for (let open = (await world.person.tabs()).length - 1; open < tabs; open++) await sessions[open % count].newTab(world.site.url('work'));
    await quiet(world);
    const ours = await sessions[0].enter((await sessions[0].targets())[0].targetId);
    const bare = await world.person.wire.enter(ours.targetId);
    const [call, bareCall] = await race(3000, ...[ours, bare].map((page) => () => evaluateIn(page, '1')));
    return { ratio: call / bareCall, memory: residentMB(world.agent.pid) };
  };
  const [few, many] = [await grow(6, 20), await grow(60, 200)];
  report('Small call with 60 sessions and 200 tabs, over with 6 and 20', many.ratio / few.ratio, '×', 1.1, `${many.ratio}× and ${few.ratio}× bare port`);
  report("The agent's memory, likewise", many.memory / few.memory, '×', 10, `${many.memory} over ${few.memory} MB`);
}

export const MEASURES = { background, connect, calls, stream, waking, tabs, idle, scale };
