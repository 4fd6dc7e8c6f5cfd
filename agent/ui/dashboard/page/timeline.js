// What the sessions did: a lane for each, and a list.
import { axisOf } from './chart.js';
import { h } from './dom.js';
import { byName, clock, count, day, hour } from './words.js';

/** @typedef {{time: string, session: string, kind: string, summary: string}} Happening */

const SLOTS = 72;
const MAX_LANES = 8;
const WEEK_MS = 7 * 86_400_000;

const toneOf = (/** @type {Happening} */ { kind }) => (kind === 'refused' || kind === 'blocked' ? 'failed' : 'plain');

/**
 * The lanes of the sessions that were busy last, from the first event until now.
 * @param {Happening[]} events oldest first
 * @param {(session: string) => void} choose
 */
export function lanesOf(events, choose) {
  const span = Math.max(Date.now() - Date.parse(events[0].time), SLOTS * 10_000);
  const [start, when] = [Date.now() - span, span > WEEK_MS ? day : hour];
  const slotOf = (/** @type {Happening} */ { time }) => Math.max(0, Math.min(SLOTS - 1, Math.floor((SLOTS * (Date.parse(time) - start)) / span)));
  const sessions = [...Map.groupBy(events.toReversed(), ({ session }) => session)].slice(0, MAX_LANES).sort(([a], [b]) => byName(a, b));
  const lane = (/** @type {[string, Happening[]]} */ [session, own]) => {
    const marks = [...Map.groupBy(own, slotOf)].map(([slot, some]) =>
      h(`span.${some.map(toneOf).includes('failed') ? 'failed' : 'plain'}`, { key: slot, style: `grid-column: ${slot + 1}`, title: `${when(Date.parse(some[0].time))}: ${count(some.length, 'event')}` }),
    );
    const properties = { key: session, ariaLabel: `${session}: ${count(own.length, 'event')}`, onclick: () => choose(session) };
    return h('button.lane', properties, h('span.line', {}, session), h('span.track', { style: `grid-template-columns: repeat(${SLOTS}, 1fr)` }, marks));
  };
  return h('div.lanes', {}, sessions.map(lane), axisOf([start, start + span / 2, start + span].map(when)));
}

/** @param {Happening[]} events newest first */
export function timelineOf(events) {
  const row = (/** @type {Happening} */ event) =>
    h(
      'li',
      {},
      h('time.quiet', {}, clock(event.time)),
      h(`span.dot.${toneOf(event)}`),
      h('p', {}, h('strong', {}, event.session), ` ${event.kind} `, h('span.quiet', {}, event.summary)),
    );
  const days = [...Map.groupBy(events, ({ time }) => day(time))];
  return h('div.timeline', {}, days.flatMap(([date, some]) => [h('h3.quiet', {}, date), h('ol', {}, some.map(row))]));
}
