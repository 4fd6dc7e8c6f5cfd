// Decides whose a new tab is. Only the page that opened it counts: `openerTabId` and the group
// that Chrome puts it in both follow the front tab, whoever really opened it.
import '../desk/blocker.js';
import '../desk/bubble.js';
import { restoring } from '../sites/restore.js';
import { giveFrontBack, heardOfFront, show, tookFrontFrom } from '../desk/front.js';
import { give, release } from './groups.js';
import { NO_GROUP, lastOwnerOf, ownerOf, settle } from './strip.js';

/** @type {Map<number, {frontTab?: number, placed?: Promise<void>}>} */
const newborns = new Map();

/**
 * @param {number} tabId
 * @param {number} sourceTabId the tab whose page opened it
 */
async function place(tabId, sourceTabId) {
  // A popup may open its own popup before it has reached its group.
  await newborns.get(sourceTabId)?.placed;
  const owner = ownerOf(sourceTabId); // It is asked now, since the opener may be about to close.
  if (!(lastOwnerOf(sourceTabId) || (await owner))) return release(tabId);
  await heardOfFront(tabId);
  // Whoever is looking at the opener expects to see its popup, as at a sign-in.
  const watched = tookFrontFrom(tabId, sourceTabId);
  if (!watched) await giveFrontBack(tabId, newborns.get(tabId)?.frontTab).catch(console.warn);
  const session = await owner;
  if (!session) return release(tabId);
  await give(tabId, session, 'opened');
  if (watched) await chrome.tabs.get(tabId).then((tab) => (tab.active ? undefined : show(tabId)));
}

chrome.tabs.onCreated.addListener(({ id = 0, groupId, openerTabId }) => {
  newborns.set(id, { frontTab: openerTabId, ...newborns.get(id) });
  // A restored tab is born in its group too, but has no opener, unless a crash left only its group to remember it.
  if (groupId === NO_GROUP || openerTabId === undefined || restoring()) return;
  settle(id, async () => {
    await chrome.tabs.get(id); // By the time that this returns, Chrome has named the source, if there is one.
    if (!newborns.get(id)?.placed) await release(id);
  }).catch(console.warn);
});

chrome.webNavigation.onCreatedNavigationTarget.addListener(({ tabId, sourceTabId }) => {
  const placed = settle(tabId, () => place(tabId, sourceTabId)).catch(console.warn);
  newborns.set(tabId, { ...newborns.get(tabId), placed });
});

chrome.tabs.onRemoved.addListener((tabId) => newborns.delete(tabId));
