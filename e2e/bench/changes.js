// What the record of changes costs. See pages.js for a page's load.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { eventually } from '../world/wait.js';
import { inProject } from '../world/world.js';
import { median, quiet, race, restOffBeat } from './timing.js';

const ROUNDS = 15;
const CLICKS = 3;
/** After so long, a click gets a picture of its own. */
const PACE_MS = 1100;

/** Labels cannot be turned off, so what is held against the whole record is the record without its pictures. */
async function recordedClick(world, report) {
  const page = await world.page('one', world.site.url('work', `<button id=read>read</button><button id=write onclick="fetch('/write', { method: 'POST' })">write</button>`));
  const paced = (selector) => () => page.click(selector).then(() => () => restOffBeat(PACE_MS));
  const timeWith = async (pictures) => {
    world.configure(`[activity]\npictures = ${pictures}`);
    await eventually(async () => {
      await paced('#write')().then((rest) => rest());
      return Boolean((await world.json('activity', '--changes')).at(-1).picture) === pictures;
    });
    return race(CLICKS, paced('#read'), paced('#write'));
  };
  await quiet(world);
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push(round % 2 ? { off: await timeWith(false), on: await timeWith(true) } : { on: await timeWith(true), off: await timeWith(false) });
  for (const [i, what] of ['A click', 'A click that writes'].entries()) {
    const [ratio, on, off] = [({ on, off }) => on[i] / off[i], ({ on }) => on[i], ({ off }) => off[i]].map((of) => median(rounds.map(of)));
    report(`${what}, with the record's picture over without`, ratio, '×', 1.1, `${on} and ${off} ms`);
  }
}

async function recordedHour(world, report) {
  const { stdout } = await promisify(execFile)('go', ['run', './e2e/bench/hour', world.dir], { cwd: inProject('') });
  const [few, many] = stdout.trim().split('\n').map((line) => JSON.parse(line));
  assert.deepEqual([few.listed, many.listed], [120, 120]);
  report("One session's hour from a million events, over from a thousand", many.ms / few.ms, '×', 2, `${many.ms} over ${few.ms} ms, with the list of sessions`);
}

export const MEASURES = { recorded: recordedClick, hour: recordedHour };
