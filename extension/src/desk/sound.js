// A session's tab is muted, unless the person is looking at it.
import { sessionOf } from '../strip/sessions.js';
import { preferences, settings } from '../settings.js';
import { isSplit } from '../strip/splits.js';

/** @type {chrome.contentSettings.ContentSetting<'allow' | 'block'> | undefined} */
const siteSound = Reflect.get(chrome.contentSettings, 'sound');

const setLastByUs = (/** @type {chrome.tabs.Tab} */ tab) => tab.mutedInfo?.extensionId === chrome.runtime.id;

/** Chrome stops applying "Mute site" to a tab that an extension has ever muted, so we apply it. */
async function siteIsMuted(/** @type {chrome.tabs.Tab} */ { url = '' }) {
  const choice = await siteSound?.get({ primaryUrl: url }).catch(() => undefined); // Not every address is a site's.
  return choice?.setting === 'block';
}

/**
 * Mutes and unmutes tabs. It never unmutes one that someone else has muted.
 * @param {import('../strip/strip.js').Placed[]} reading
 * @returns {Promise<boolean>} whether "Mute site", which has no event, could matter to a tab that is playing
 */
export async function muteBehind(reading) {
  const latest = await chrome.windows.getLastFocused().catch(() => undefined);
  let playing = false;
  const edits = reading.map(async ({ tab, group, hidden }) => {
    const watched = latest?.focused && tab.windowId === latest.id && (tab.active || (isSplit(tab) && tab.highlighted));
    const behind = Boolean(sessionOf(group)) && !watched && !preferences.sound && !settings.heard.includes(sessionOf(group));
    if (hidden || !(behind || setLastByUs(tab))) return;
    if (!behind && tab.audible) playing = true;
    const muted = behind || (await siteIsMuted(tab));
    if (muted !== tab.mutedInfo?.muted) await chrome.tabs.update(tab.id, { muted });
  });
  await Promise.allSettled(edits); // A tab may have closed.
  return playing;
}
