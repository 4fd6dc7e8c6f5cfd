// What waits for the person: asks, problems, and a failing Gate 0.
import { act, actionButton } from './actions.js';
import { button, h, prose } from './dom.js';
import { gateRows } from './incidents.js';
import { since } from './words.js';

/** @import {Ask, Problem, Status, Tab} from './agent.js' */
/** @import {Child} from './dom.js' */

export const countNeeds = (/** @type {Status} */ status) => status.asks.length + status.problems.length + gateRows(status).length;

/** @type {(ask: Ask, tab: Tab) => boolean} */
export const isAbout = (ask, { session, id, target }) => ask.session === session && (ask.target ? ask.target === target : ask.tab === id);

/**
 * @param {string} kind
 * @param {string} key
 * @param {Child[]} headline
 * @param {Child[]} detail
 * @param {Child[]} buttons
 */
const need = (kind, key, headline, detail, buttons) =>
  h(`li.need.${kind}`, { key }, h('div', {}, h('p.headline', {}, headline), h('p.quiet', {}, detail)), h('div.buttons', {}, buttons));

/**
 * @param {Ask} ask
 * @param {{help?: Child, before?: () => Promise<boolean>}} options a button that leads to the tab; what must succeed before an answer
 */
export function askRow({ id, session, message, site, since: asked }, { help, before }) {
  const answer = async (/** @type {boolean} */ no) => {
    if (before && !(await before())) return;
    await act({ verb: 'done', ask: id, session, site, no });
  };
  const who = h('strong', {}, session);
  return need(
    'asking',
    `ask ${id}`,
    site ? [who, ' asks to use ', h('strong', {}, site), ', signed in as you.'] : [who, ' asks: ', message],
    [`Waiting for ${since(asked)}`],
    [
      button('No', () => answer(true), { ariaLabel: `No to ${session}` }),
      // A page can raise an ask for a site at any moment, just where the person is about to click.
      button(site ? 'Allow for this session' : 'Done', () => answer(false), { className: site ? 'main wary' : help ? '' : 'main' }),
      !site && help,
    ],
  );
}

export const problemRow = (/** @type {Problem} */ { code, message, fix, repair }) =>
  need('problem', `${code} ${message}`, [message], prose(fix), [repair && actionButton(repair, { verb: 'repair', problem: code }, { className: 'main' })]);
