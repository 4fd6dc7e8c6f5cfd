// An area's files run in one process and share one Chrome, since starting those costs more than most tests do.
import fs from 'node:fs';
import { after, afterEach, before, describe } from 'node:test';
import { World } from './world.js';

const world = new World();
let chrome = 'none'; // or 'sound', or 'spoilt'
after(() => chrome !== 'none' && world.destroy());

/** Runs the test files of a folder in turn, beginning with any that are named. Each can also be run alone. */
export function runArea(folder, ...first) {
  const names = new Set([...first, ...fs.readdirSync(folder).filter((name) => name.endsWith('.test.js'))]);
  for (const name of names) describe(name, () => import(new URL(name, folder)));
}

/**
 * The area's Chrome, with a new agent and site for this file. `prepare` runs before that agent starts. Each test starts with
 * no clients and a clear strip. After a failure the next file gets a new Chrome.
 */
export function areaWorld(prepare = () => {}) {
  before(async () => {
    const kept = chrome === 'sound';
    if (chrome === 'spoilt') await world.destroy();
    chrome = 'spoilt';
    await (kept ? world.renew() : world.create());
    await prepare(world);
    await (kept ? world.startAgent() : world.start());
    await world.clearStrip();
    chrome = 'sound';
  });
  afterEach(async (t) => {
    const was = t.error ? 'spoilt' : chrome;
    chrome = 'spoilt';
    await world.handOn(t);
    chrome = was;
  });
  return world;
}
