// A session's tab is muted, unless it is the front tab.
import { sessionOf } from './sessions.js';
import { preferences } from './settings.js';

const mutedLastByUs = (/** @type {chrome.tabs.Tab} */ tab) => tab.mutedInfo?.extensionId === chrome.runtime.id;

/**
 * Mutes and unmutes tabs. It never unmutes one that someone else has muted.
 * @param {import('./strip.js').Placed[]} reading
 */
export async function muteBehind(reading) {
  const latest = await chrome.windows.getLastFocused().catch(() => undefined);
  const frontWindow = latest?.state === 'minimized' ? undefined : latest?.id;
  const edits = reading.map(async ({ tab, group, hidden }) => {
    const inFront = tab.windowId === frontWindow && (tab.active || tab.highlighted); // Both halves of a split are highlighted.
    const muted = Boolean(sessionOf(group)) && !inFront && !preferences.sound;
    if (hidden || muted === tab.mutedInfo?.muted || (!muted && !mutedLastByUs(tab))) return;
    await chrome.tabs.update(tab.id, { muted });
  });
  await Promise.allSettled(edits); // A tab may have closed.
}
