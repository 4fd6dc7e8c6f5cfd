// Session names and group titles. The agent has the same rules in agent/owner.

export const DEFAULT_SESSION = 'default';
export const GROUP_COLOR = 'yellow';

const PLAIN_TITLE = 'Claude';
const TITLE_PREFIX = 'Claude · ';
const NAME = /^[\p{L}\p{N}_]([\p{L}\p{M}\p{N}_. -]{0,62}[\p{L}\p{M}\p{N}_.-])?$/u;

/** @param {string} name */
export const isName = (name) => NAME.test(name);

/** @param {string} session */
export const titleOf = (session) => (session === DEFAULT_SESSION ? PLAIN_TITLE : TITLE_PREFIX + session);

/**
 * @param {{title?: string, color: string} | undefined} group
 * @returns {string} the session that owns the group's tabs, or '' if they are the person's
 */
export function sessionOf(group) {
  if (group?.color !== GROUP_COLOR) return '';
  if (group.title === PLAIN_TITLE) return DEFAULT_SESSION;
  const name = group.title?.startsWith(TITLE_PREFIX) ? group.title.slice(TITLE_PREFIX.length) : '';
  return isName(name) ? name : '';
}
