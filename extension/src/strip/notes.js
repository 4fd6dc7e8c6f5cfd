// Small facts about tabs that must outlast a sleeping worker. Chrome forgets them when it exits.

/** @typedef {'origin' | 'firstPage' | 'drawsThrough'} Topic */

/** @type {Topic[]} */
const TOPICS = ['origin', 'firstPage', 'drawsThrough'];

/** @type {(topic: Topic, tabId: number) => string} */
const key = (topic, tabId) => `${topic} ${tabId}`;

/** @type {(topic: Topic, tabId: number, value: string) => Promise<void>} */
export const note = (topic, tabId, value) => chrome.storage.session.set({ [key(topic, tabId)]: value });

/** @type {(topic: Topic, tabId: number) => Promise<unknown>} */
export const noteOn = async (topic, tabId) => (await chrome.storage.session.get(key(topic, tabId)))[key(topic, tabId)];

/** @returns {Promise<(topic: Topic, tabId: number) => string | undefined>} a look-up in every tab's notes */
export async function allNotes() {
  const all = /** @type {Record<string, string>} */ (await chrome.storage.session.get());
  return (topic, tabId) => all[key(topic, tabId)];
}

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** Notes are read and written in the order in which Chrome reported the events. */
export const inOrder = (/** @type {() => Promise<unknown>} */ step) => void (queue = queue.then(step).catch(console.warn));

chrome.tabs.onRemoved.addListener((tabId) => chrome.storage.session.remove(TOPICS.map((topic) => key(topic, tabId))));
