// Which window a session's new tabs go to.
import { request } from '../requests.js';
import { preferences, recalled } from '../settings.js';
import { NO_GROUP } from './strip.js';

// The sessions' own window is the one that has this page, so it is known again after any restart.
// A page of the extension would not do: Chrome closes those when the extension is reloaded.
const SIGN = 'data:text/html,<title>Sessions</title>';
const SIGN_PAGE =
  `${SIGN}<meta name=color-scheme content="light dark"><body style="font: 16px/1.5 system-ui; margin: 20vh auto; max-width: 36em">` +
  '<h1>Sessions work in this window</h1><p>tabwarden opens their tabs here, to leave your own tab strip free. ' +
  'Keep this tab: it marks the window. Drag a tab out of its yellow group to take it back.';

/**
 * The window gets a page of its own, so that it neither shows a session's tab nor closes with it.
 * @param {string} [url] by default the New Tab page
 */
async function makeWindow(url) {
  // macOS may activate Chrome in spite of `focused`. With no agent, the window is made all the same.
  await request({ verb: 'guard-keyboard' }).catch(() => {});
  const { id = chrome.windows.WINDOW_ID_CURRENT } = (await chrome.windows.create({ url, focused: false })) ?? {};
  return id;
}

/** Finds the sessions' own window, or makes it behind the person's. */
export async function ownWindow() {
  const ungrouped = await chrome.tabs.query({ windowType: 'normal', groupId: NO_GROUP });
  const sign = ungrouped.find(({ url, pendingUrl }) => (url || pendingUrl)?.startsWith(SIGN));
  if (sign) return sign.windowId;
  const front = await chrome.windows.getLastFocused().catch(() => undefined);
  const id = await makeWindow(SIGN_PAGE);
  // Unfocusing lowers a window beneath every other, but does nothing on a Mac. There the person's is raised again.
  const { os } = await chrome.runtime.getPlatformInfo();
  if (os !== 'mac') await chrome.windows.update(id, { focused: false });
  else if (front?.id && front.focused) await chrome.windows.update(front.id, { focused: true });
  return id;
}

/**
 * The window for a session's next tab. A shared one is one that has its group, or else the person's latest.
 * @param {chrome.tabGroups.TabGroup[]} groups the session's
 */
export async function windowFor(groups) {
  await recalled;
  if (preferences.window === 'own') return ownWindow();
  const latest = await chrome.windows.getLastFocused({ windowTypes: ['normal'] }).catch(() => undefined);
  return (groups.find((group) => group.windowId === latest?.id) ?? groups[0])?.windowId ?? latest?.id ?? makeWindow();
}
