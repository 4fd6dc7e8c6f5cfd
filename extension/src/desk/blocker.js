// Lets a session's page open a tab with no user gesture, for an instant. That is the only way in
// which Chrome opens one without activating its window. See agent/desk/guard/links.go.
import { offer } from '../commands.js';

/** How long popups stay allowed if the agent never says that it has finished. */
const LIMIT_MS = 5000;

let openings = 0;
let limit = 0;

function block() {
  openings = 0;
  clearTimeout(limit);
  return chrome.contentSettings.popups.clear({}); // This clears only what we have set.
}

offer({
  async allowPopups(/** @type {number} */ tabId) {
    openings++;
    clearTimeout(limit);
    limit = setTimeout(block, LIMIT_MS);
    const { protocol, hostname, port } = new URL((await chrome.tabs.get(tabId)).url || 'about:blank');
    // No narrower pattern fits a page with no site, such as about:blank.
    const primaryPattern = protocol.startsWith('http') ? `${protocol}//${hostname}:${port || '*'}/*` : '<all_urls>';
    await chrome.contentSettings.popups.set({ primaryPattern, setting: 'allow' });
  },
  blockPopups: () => (--openings > 0 ? undefined : block()),
});

block(); // Chrome saves the setting, and the last worker may have been stopped half way.
