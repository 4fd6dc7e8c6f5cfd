// What waits for the person: asks, problems, and a failing Gate 0.
import { act, actionButton } from './actions.js';
import { button, h, prose } from './dom.js';
import { gateRows } from './incidents.js';
import { since } from './words.js';

/** @import {Ask, Problem, Status} from './agent.js' */
/** @import {Child} from './dom.js' */

/** A page can raise an ask at any moment, so a yes counts only once the list has stood still this long. */
const STILL_MS = 600;

let listed = { asks: '', since: 0 };

export const countNeeds = (/** @type {Status} */ status) => status.asks.length + status.problems.length + gateRows(status).length;

/** Notes when the asks last changed. */
export function followAsks(/** @type {Ask[]} */ asks) {
  const ids = asks.map(({ id }) => id).join();
  if (ids !== listed.asks) listed = { asks: ids, since: performance.now() };
}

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
 * @param {{help?: Child, before?: () => unknown}} options a button that leads to the tab; what to await before an answer
 */
export function askRow({ id, session, message, site, since: asked }, { help, before }) {
  const answer = async (/** @type {boolean} */ no) => {
    if (site && !no && performance.now() - listed.since < STILL_MS) return;
    await before?.();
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
      button(site ? 'Allow for this session' : 'Done', () => answer(false), { className: site || !help ? 'main' : '' }),
      !site && help,
    ],
  );
}

export const problemRow = (/** @type {Problem} */ { code, message, fix, repair }) =>
  need('problem', `${code} ${message}`, [message], prose(fix), [repair && actionButton(repair, { verb: 'repair', problem: code }, { className: 'main' })]);
