// Chrome keeps both halves of a split view in one group, so making or moving a split can carry a tab
// into a session's group, or out of it, that the person never meant to move. Such a tab keeps the
// owner that it had, and upkeep.js parts the two halves.
import { restoring } from '../sites/restore.js';
import { sessionOf } from './sessions.js';

/** @typedef {import('./strip.js').Placed} Placed */

/** @type {Map<number, Placed['group']>} each tab's group, as it was last read */
const lastGroup = new Map();
/** @type {Set<number>} halves that have been parted, and are on their way back to their owners */
export const returning = new Set();

const canUnsplit = 'unsplit' in chrome.tabs; // since Chrome 155

export const isSplit = (/** @type {chrome.tabs.Tab} */ { splitViewId = -1 }) => splitViewId !== -1;

/**
 * @param {Placed[]} halves of one split view
 * @returns {Placed['group'][]} the group that counts for each
 */
function rightfulGroups(halves) {
  const [{ group }] = halves;
  // Tabs that are new to us have just been restored, unless one is born beside a session's.
  const ofUnknown = halves.some(({ tab }) => sessionOf(lastGroup.get(tab.id))) ? undefined : group;
  const before = halves.map(({ tab }) => (lastGroup.has(tab.id) ? lastGroup.get(tab.id) : ofUnknown));
  const [one, other] = before.map(sessionOf);
  // Two tabs of a session may move as one, to anyone. Two of the person's are not given as one.
  const moveAsOne = one === other && (one || !sessionOf(group));
  if (moveAsOne) return [group, group];
  return canUnsplit ? before : [undefined, undefined];
}

/**
 * Corrects a reading of the strip, and marks the halves that are in the wrong owner's group.
 * @param {Placed[]} reading
 */
export function seeThroughSplits(reading) {
  const split = reading.filter(({ tab }) => isSplit(tab));
  for (const halves of Map.groupBy(split, ({ tab }) => tab.splitViewId).values()) {
    const groups = rightfulGroups(halves);
    for (const [i, half] of halves.entries()) Object.assign(half, { group: groups[i], astray: sessionOf(groups[i]) !== sessionOf(half.group) });
  }
  for (const placed of reading) {
    if (returning.has(placed.tab.id)) placed.group = lastGroup.get(placed.tab.id);
    else if (!placed.hidden) lastGroup.set(placed.tab.id, placed.group);
    else if (!isSplit(placed.tab)) lastGroup.set(placed.tab.id, undefined);
  }
}

/** Makes two ordinary tabs of the split view that a tab is in, if it is in one. */
export async function unsplit(/** @type {number} */ tabId) {
  const tab = await chrome.tabs.get(tabId);
  if (!isSplit(tab)) return;
  if (!canUnsplit) throw new Error('This tab is half of a split view, and the other half would go with it. Separate the views first.');
  await chrome.tabs.unsplit(Number(tab.splitViewId));
}

// A worker that a move wakes has not seen where the tab came from, so it takes it for the person's.
chrome.tabs.onUpdated.addListener((tabId, change) => {
  if ('groupId' in change && !lastGroup.has(tabId) && !restoring()) lastGroup.set(tabId, undefined);
});
chrome.tabs.onRemoved.addListener((tabId) => lastGroup.delete(tabId));
