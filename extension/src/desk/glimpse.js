// Shows a tab behind for a moment, without the keyboard changing windows, for what Chrome does only
// in a tab that is showing.
import { offer } from '../commands.js';
import { afterDrag } from '../strip/drag.js';
import { NO_GROUP } from '../strip/strip.js';

/** @typedef {{tab: number, showing: number, collapsed: number}} Glimpse what to put back */

offer({
  /** @type {(tabId: number) => Promise<Glimpse>} */
  glimpse: (tabId) =>
    afterDrag(async () => {
      const { windowId, groupId } = await chrome.tabs.get(tabId);
      const collapsed = groupId !== NO_GROUP && (await chrome.tabGroups.get(groupId)).collapsed;
      const [{ id: showing = tabId }] = await chrome.tabs.query({ windowId, active: true });
      await chrome.tabs.update(tabId, { active: true });
      return { tab: tabId, showing, collapsed: collapsed ? groupId : NO_GROUP };
    }),

  /** @type {(glimpse: Glimpse) => Promise<void>} */
  endGlimpse: ({ tab, showing, collapsed }) =>
    afterDrag(async () => {
      if (!(await chrome.tabs.get(tab)).active) return; // The person has switched meanwhile.
      await chrome.tabs.update(showing, { active: true });
      if (collapsed !== NO_GROUP) await chrome.tabGroups.update(collapsed, { collapsed: true });
    }),
});
