// What the agent has told us. These defaults hold until there has been an agent.

/**
 * @typedef {{method: string, place: string, label?: string, fields?: {name: string, value: string}[]}} Write
 * @typedef {{id: number, session: string, message: string, site?: string, write?: Write}} Ask
 */

/** The person's choices. They are kept, so that they hold from a new worker's first moment. */
export const preferences = {
  /** @type {'shared' | 'own'} */
  window: 'shared',
  /** @type {'long' | 'short'} */
  label: 'long',
  /** whether a session's tab may be heard while it is behind */
  sound: false,
};

export const settings = {
  maxTabs: 200,
  /** this Chrome's, if there are several */
  profile: '',
  /** @type {string[]} every session, with or without tabs, in the menu's order */
  sessions: [],
  /** @type {string[]} those that have a client or a live chat */
  connected: [],
  /** @type {string[]} those that have just acted */
  working: [],
  /** @type {string[]} */
  paused: [],
  /** @type {Record<string, number>} how many tabs a session has in its private Chrome */
  privateTabs: {},
  /** @type {Ask[]} */
  asks: [],
  /** @type {string[]} the sites that "Keep agents off this site" has closed */
  keptOff: [],
  /** @type {string[]} those of "Ask before agents change anything here" */
  confirm: [],
  /** @type {Record<number, string | null>} a JPEG in base64, for each write's ask */
  pictures: {},
  /** @type {string[]} the sessions whose tabs may be heard while they are behind */
  heard: [],
};

const KEY = 'preferences 1';

/** Resolves once `preferences` are the ones that were kept. */
export const recalled = chrome.storage.local.get(KEY).then((kept) => void Object.assign(preferences, kept[KEY]), console.warn);

/**
 * @param {typeof preferences} chosen
 * @returns {Promise<Partial<typeof preferences>>} those that have changed
 */
export async function prefer(chosen) {
  await recalled;
  const news = Object.entries(chosen).filter(([name, value]) => Reflect.get(preferences, name) !== value);
  Object.assign(preferences, chosen);
  if (news.length) chrome.storage.local.set({ [KEY]: preferences }).catch(console.warn);
  return Object.fromEntries(news);
}
