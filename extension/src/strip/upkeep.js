// Keeps the strip as it should be after each change: split views and sound.
import { sendBack } from './groups.js';
import { explain } from '../ui/explain.js';
import { sessionOf } from './sessions.js';
import { recalled } from '../settings.js';
import { muteBehind } from '../desk/sound.js';
import { changed, readTabs, watchStrip } from './strip.js';

const SPLIT =
  "A split view cannot have two owners, and a session is given one tab at a time, so each tab stays with its owner. To watch a session's tab beside your own, use a second window.";

const RECHECK_MS = 1000;

let recheck = 0;

async function inspect() {
  await recalled;
  const reading = await readTabs();
  const astray = reading.filter(({ astray }) => astray);
  clearTimeout(recheck);
  if (await muteBehind(reading)) recheck = setTimeout(keepUp, RECHECK_MS);
  if (!astray.length) return;
  await sendBack(new Map(astray.map(({ tab, group }) => [tab.id, sessionOf(group)])));
  explain(SPLIT);
}

let busy = false;
let due = false;

export async function keepUp() {
  due = true;
  if (busy) return;
  busy = true;
  while (due) {
    due = false;
    await inspect().catch(console.warn);
  }
  busy = false;
}

watchStrip(keepUp);
chrome.tabs.onUpdated.addListener((_, change) => {
  if ('splitViewId' in change) changed();
  else if (change.audible || change.mutedInfo?.reason === 'user') keepUp();
});
