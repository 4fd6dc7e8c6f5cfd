// Session names and group titles. The agent has the same rules in agent/model.

export const DEFAULT_SESSION = 'default';
export const GROUP_COLOR = 'yellow';

const PLAIN_TITLE = 'Claude';
const PREFIXES = { long: 'Claude · ', short: '· ' };
const NAME = /^[\p{L}\p{N}_]([\p{L}\p{M}\p{N}_. -]{0,62}[\p{L}\p{M}\p{N}_.-])?$/u;

/** @param {string} name */
export const isName = (name) => NAME.test(name);

/** @type {(session: string, label?: keyof typeof PREFIXES) => string} */
export const titleOf = (session, label = 'long') => (session === DEFAULT_SESSION ? PLAIN_TITLE : PREFIXES[label] + session);

/**
 * @param {{title?: string, color: string} | undefined} group
 * @returns {string} the session that owns the group's tabs, or '' if they are the person's
 */
export function sessionOf(group) {
  if (group?.color !== GROUP_COLOR) return '';
  const { title = '' } = group;
  if (title === PLAIN_TITLE) return DEFAULT_SESSION;
  const prefix = Object.values(PREFIXES).find((prefix) => title.startsWith(prefix));
  const name = prefix ? title.slice(prefix.length) : '';
  return isName(name) ? name : '';
}
