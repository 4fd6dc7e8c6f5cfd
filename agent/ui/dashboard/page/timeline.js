// What the sessions did, as a list.
import { button, changed, empty, h } from './dom.js';
import { reader } from './reading.js';
import { clock, day } from './words.js';

/** @typedef {{time: string, session: string, kind: string, summary: string}} Happening */

const ROWS = 25;

/** @type {Happening[]} */
let events = [];
let rows = ROWS;

const read = reader('activity', (/** @type {Happening[] | undefined} */ answer) => ((events = answer ?? []), changed()));

/** @param {Happening} event */
const row = ({ time, session, kind, summary }) =>
  h('li', {}, h('time.quiet', {}, clock(time)), h(`span.dot.${kind === 'refused' || kind === 'blocked' ? 'failed' : 'plain'}`), h('p', {}, h('strong', {}, session), ` ${kind} `, h('span.quiet', {}, summary)));

/**
 * @param {import('./agent.js').State} state
 * @param {string} session
 * @param {string} since
 */
export function activityPanel(state, session, since) {
  read({ session, since }, state.events);
  const days = [...Map.groupBy(events.slice(-rows).reverse(), ({ time }) => day(time))];
  return h(
    'section.panel',
    { ariaLabel: 'Activity' },
    h('header', {}, h('h2', {}, 'Activity')),
    days.length ? h('div.timeline', {}, days.flatMap(([date, some]) => [h('h3.quiet', {}, date), h('ol', {}, some.map(row))])) : empty('No activity'),
    events.length > rows && button('Older activity', () => ((rows += 4 * ROWS), changed())),
  );
}
