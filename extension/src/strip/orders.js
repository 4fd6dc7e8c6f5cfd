// The commands with which the agent edits the strip.
import { anchor, load } from '../desk/anchor.js';
import { announceAsks } from '../ui/badge.js';
import { offer, offerEdits } from '../commands.js';
import { giveFrontBack, heardOfFront, keepBehind, show } from '../desk/front.js';
import { gather, give, relabel, release } from './groups.js';
import { refreshMenu } from '../ui/handover.js';
import { open } from '../sites/fence.js';
import { prefer, settings } from '../settings.js';
import { keepUp } from './upkeep.js';

offerEdits({
  open,
  release,
  show,
  giveFrontBack: (tabId) => heardOfFront(tabId).then(() => giveFrontBack(tabId), () => {}),
  keepBehind,
  load,
  anchor,
  claim: (tabId, session) => give(tabId, session, 'given'),
  /** Returns once a closing tab has left the strip. */
  closed: (tabId) =>
    new Promise((gone) => {
      const removed = (/** @type {number} */ id) => id === tabId && (chrome.tabs.onRemoved.removeListener(removed), gone(null));
      chrome.tabs.onRemoved.addListener(removed);
      chrome.tabs.get(tabId).catch(() => removed(tabId));
    }),
  /** Brings back a tab of a lost profile. Unless told otherwise it counts as given, so that it is never tidied away. */
  async reopen(url, session, origin = 'given') {
    const { id = 0 } = await chrome.tabs.create({ url, active: false });
    if (session) await give(id, session, origin);
    return id;
  },
});

offer({
  async configure({ preferences, ...values }) {
    const heard = settings.heard.join();
    Object.assign(settings, values);
    announceAsks();
    const news = await prefer(preferences ?? {});
    if (news.label) relabel().catch(console.warn);
    if (news.window === 'own') gather().catch(console.warn);
    if ('sound' in news || heard !== settings.heard.join()) keepUp();
    await refreshMenu();
  },
});
