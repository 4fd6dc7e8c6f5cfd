// The site rules, as the agent has read them from the settings. It has the same logic in agent/gateway/policy.

/**
 * @typedef {object} Section
 * @property {string} sessions a name, in which * stands for any text
 * @property {string} header as in config.toml, or '' for "Keep agents off this site"
 * @property {string[]} deny
 * @property {string[]} ask
 * @property {string[]} only
 *
 * @typedef {object} Plan see agent/sites/fence
 * @property {Section[]} sections
 * @property {Record<string, string[]>} granted the sites that the person has said yes to, by session
 * @property {boolean} allClosed the rules cannot be read
 * @property {number} dashboard its port, or 0
 * @property {string} gate the address of the agent's server that answers for a page that may not load
 *
 * @typedef {{ask: boolean, why: string}} Bar what keeps a session from an address
 */

/** @type {Plan} */
export const NO_PLAN = { sections: [], granted: {}, allClosed: false, dashboard: 0, gate: '' };

export const FILES = 'file://';
export const LOOPBACK = ['localhost', '127.0.0.1', '0.0.0.0', '[::1]', '[::ffff:7f00:1]'];
export const DASHBOARD_PATH = '/tabwarden-dashboard/';

const WRAPPERS = /^(blob:|filesystem:|view-source:)+/;

/** @param {string} address as Chrome has written it */
export function siteOf(address) {
  const url = URL.parse(address.replace(WRAPPERS, ''));
  if (url?.protocol === 'file:') return FILES;
  return url && /^(http|ws)s?:$/.test(url.protocol) ? url.hostname.replace(/\.+$/, '') : '';
}

/** @type {(sites: string[], host: string) => string | undefined} */
export const covering = (sites, host) => sites.find((site) => host === site || host.endsWith(`.${site}`));

export const isLoopback = (/** @type {string} */ host) => Boolean(covering(LOOPBACK, host));

/** @type {(plan: Plan, session: string) => Section[]} */
export const sectionsOf = (plan, session) =>
  plan.sections.filter(({ sessions }) => new RegExp(`^${sessions.split('*').map(RegExp.escape).join('.*')}$`, 'i').test(session));

/** @type {(plan: Plan, session: string) => string[]} */
export const grantsOf = (plan, session) => (Object.hasOwn(plan.granted, session) ? plan.granted[session] : []);

/** @type {(plan: Plan, session: string) => boolean} */
export const hasRules = (plan, session) => plan.allClosed || sectionsOf(plan, session).length > 0;

/** @type {(plan: Plan, address: string) => boolean} */
export function isDashboard(plan, address) {
  const url = URL.parse(address.replace(WRAPPERS, ''));
  if (!url || !isLoopback(siteOf(address))) return false;
  return (plan.dashboard > 0 && Number(url.port) === plan.dashboard) || url.pathname.startsWith(DASHBOARD_PATH);
}

/** A script in one of the extension's pages could answer an ask, or take any tab. */
export const isOwnPage = (/** @type {string} */ address) => address.replace(WRAPPERS, '').startsWith(chrome.runtime.getURL(''));

/**
 * @param {Plan} plan
 * @param {string} session
 * @param {string} address
 * @param {'page' | 'part'} role `only` has no say in the parts of a page
 * @returns {Bar | undefined}
 */
export function barTo(plan, session, address, role) {
  if (isOwnPage(address)) return { ask: false, why: "tabwarden's own pages are closed to every session" };
  const host = siteOf(address);
  if (!host || (plan.gate && address.startsWith(plan.gate))) return undefined;
  const closed = (/** @type {string} */ site, /** @type {string} */ rule) => ({ ask: false, why: `${site} is closed to session "${session}" by ${rule}` });
  if (isDashboard(plan, address)) return { ask: false, why: "tabwarden's dashboard is closed to every session" };
  if (plan.allClosed) return closed(host, 'a fault in the settings');
  const sections = sectionsOf(plan, session);
  for (const { deny, header } of sections) {
    const site = covering(deny, host);
    if (site) return closed(site, header ? `deny = "${site}" under ${header}` : '"Keep agents off this site"');
  }
  const limit = role === 'page' && sections.find(({ only }) => only.length && !covering(only, host));
  if (limit) return closed(host, `only under ${limit.header}`);
  const asks = sections.some(({ ask }) => covering(ask, host)) && !covering(grantsOf(plan, session), host);
  return asks ? { ask: true, why: `${host} needs the person's yes` } : undefined;
}

/**
 * The address at which the agent decides on a page. With no session, it only waits until the tab has an owner.
 * @type {(plan: Plan, session: string, address: string) => string}
 */
export const atGate = (plan, session, address) => `${plan.gate}${encodeURIComponent(session)}?${address}`;

/**
 * The address at which the agent explains why a tab had to leave a page.
 * @type {(plan: Plan, session: string, address: string) => string}
 */
export const evictionOf = (plan, session, address) => `${plan.gate}${encodeURIComponent(session)}/evicted?${address}`;
