// What the agent calls over DevTools, and how it hears of changes. See extension/worker.go.
import { anchor, load } from './anchor.js';
import { giveFrontBack, show } from './front.js';
import { give, open, release } from './groups.js';
import { refreshMenu } from './handover.js';
import { settings } from './settings.js';
import { readStrip, watchStrip } from './strip.js';

/** @type {{tabwarden?: unknown, tabwardenStrip?: (json: string) => void}} */
const scope = /** @type {object} */ (globalThis);

/** @type {Record<string, (...args: any[]) => unknown>} */
const commands = {
  open,
  release,
  show,
  giveFrontBack,
  load,
  anchor,
  claim: (tabId, session) => give(tabId, session, 'given'),
  strip: () => {},
  configure(values) {
    Object.assign(settings, values);
    return refreshMenu();
  },
  /** Returns once a closing tab has left the strip. */
  closed: (tabId) =>
    new Promise((gone) => {
      const removed = (/** @type {number} */ id) => id === tabId && (chrome.tabs.onRemoved.removeListener(removed), gone(null));
      chrome.tabs.onRemoved.addListener(removed);
      chrome.tabs.get(tabId).catch(() => removed(tabId));
    }),
  /** Brings back a tab of a lost profile. It counts as given, so that it is never tidied away. */
  async reopen(url, session) {
    const { id = 0 } = await chrome.tabs.create({ url, active: false });
    if (session) await give(id, session, 'given');
  },
};

/**
 * Each answer brings the strip as the command left it, so the agent never acts on an older one.
 * `configure` leaves it alone, and runs as each client connects, which a long strip would slow.
 */
scope.tabwarden = async (/** @type {string} */ name, /** @type {unknown[]} */ args) => {
  try {
    return JSON.stringify({ value: await commands[name](...args), strip: name === 'configure' ? undefined : await readStrip() });
  } catch (error) {
    return JSON.stringify({ error: error instanceof Error ? error.message : String(error) });
  }
};

let pushing = false;
let stale = false;

watchStrip(async () => {
  stale = true;
  if (pushing) return;
  pushing = true;
  try {
    while (stale && scope.tabwardenStrip) {
      stale = false;
      scope.tabwardenStrip(JSON.stringify(await readStrip()));
    }
  } finally {
    pushing = false;
  }
});
