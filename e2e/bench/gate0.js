import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { startWorker } from '../world/worker.js';
import { inProject } from '../world/world.js';
import { median, quiet, race } from './timing.js';

async function gate0(world, report) {
  await world.ok('show', await world.ok('open', world.site.url('work')));
  await quiet(world);
  const script = `const browser = await (await import('playwright-core')).chromium.connectOverCDP(process.argv[1]);
    console.log(browser.contexts()[0].pages().map((page) => page.url())); await browser.close();`;
  const node = () => promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, world.person.address], { cwd: inProject('') });
  const [ours, theirs] = await race(15, () => world.ok('gate0'), node);
  report('`gate0`, whole process, over a Node script that lists tabs', ours / theirs, '×', 0.1, `${ours} over ${theirs} ms`);
}

function exists(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The time from the start of each harm until the held command's process has gone. */
async function holds(world, report) {
  const lock = path.join(world.profile, 'SingletonLock');
  const sibling = Number(await world.ok('open', world.site.url('sibling'), '--session', 'one', '--wait'));
  let chrome, holder;
  const HARMS = {
    "the person's tab in front": { rounds: 9, harm: ({ mine }) => world.person.updates(mine, { active: true }) },
    "a session's tab in front": { rounds: 9, harm: () => world.person.updates(sibling, { active: true }) },
    'tab taken back': { rounds: 5, harm: ({ tab }) => world.person.ungroups(tab) },
    '`pause`': { rounds: 5, harm: () => world.ok('pause'), heal: () => world.ok('resume') },
    "profile's lock gone": { rounds: 3, harm: () => ((holder = fs.readlinkSync(lock)), fs.unlinkSync(lock)), heal: () => fs.symlinkSync(holder, lock) },
    'agent killed': { rounds: 3, harm: () => world.stopAgent(), heal: () => world.startAgent() },
    'Chrome killed': { rounds: 3, harm: () => process.kill((chrome = world.chromePid()), 'SIGKILL'), heal: () => world.meetChromeAfter(chrome).then(() => sleep(3000)) },
  };
  const stops = {};
  await quiet(world);
  for (const [name, { rounds, harm, heal }] of Object.entries(HARMS))
    for (let round = 0; round < rounds; round++) {
      const mine = await world.person.opens('about:blank');
      const worker = await startWorker(world, ['--session', 'one', '--open', world.site.url('work')]);
      await sleep(600 + 70 * round); // The harm falls at different points between two of the hold's looks.
      const start = performance.now();
      const harmed = harm({ mine, tab: worker.tab });
      while (exists(worker.pid)) await sleep(1);
      (stops[name] ??= []).push(performance.now() - start);
      await harmed;
      if (!(await worker.ended).verdict.command.stopped) throw new Error(`${name}: the stop is not on record`);
      await heal?.();
      await world.ready();
    }
  const all = Object.values(stops).flat();
  const medians = Object.entries(stops).map(([name, times]) => `${name} ${Math.round(median(times))}`);
  report(`A broken hold to the stop of its command, the slowest of ${all.length}`, Math.max(...all), ' ms', 250, `medians in ms: ${medians.join(', ')}`);
}

export const MEASURES = { gate0, holds };
