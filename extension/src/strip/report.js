// Tells the agent of each change to the strip.
import { describe, followEditsWith, heard, offerEdits, tell } from '../commands.js';
import { readStrip, watchStrip } from './strip.js';

/** How long a change may go unreported before the agent must stop trusting the strip that it has. */
const DOUBT_MS = 3000;

/** The agent then lets nothing pass, until it has connected again and read a strip. */
const doubt = (/** @type {unknown} */ why) => tell('doubt', describe(why));

const report = () => readStrip().then((strip) => tell('strip', strip), doubt);

followEditsWith(report);
offerEdits({ strip: () => {} });

let reporting = false;
let stale = false;

watchStrip(async () => {
  stale = true;
  if (reporting) return;
  reporting = true;
  while (stale && heard()) {
    stale = false;
    const overdue = setTimeout(doubt, DOUBT_MS, 'reading the strip takes too long');
    await report();
    clearTimeout(overdue);
  }
  reporting = false;
});
