// The second view: Gate 0's runs and the sessions' activity, under one set of filters.
import { toast } from './actions.js';
import { agent, call } from './agent.js';
import { chartOf, totalsOf } from './chart.js';
import { button, changed, empty, h, prose } from './dom.js';
import { runRow } from './runs.js';
import { lanesOf, timelineOf } from './timeline.js';
import { byName, day, hour, sentence, spaced } from './words.js';

/** @import {State} from './agent.js' */

const HOUR_MS = 3_600_000;
/** @type {Record<string, {bars: number, daily: boolean}>} */
const RANGES = {
  '24 hours': { bars: 24, daily: false },
  '3 days': { bars: 72, daily: false },
  '30 days': { bars: 30, daily: true },
  '12 months': { bars: 365, daily: true },
};
const ROWS = 25;
/** However busy the sessions are, the past is read no more often than this. */
const REST_MS = 2000;

/** `bar` is the start of the one that is chosen. */
const filter = { range: '24 hours', session: '', outcome: '', reason: '', bar: '' };

/**
 * @typedef {object} Past
 * @property {import('./chart.js').Chart} chart
 * @property {{entries: import('./runs.js').Run[], next: number}} runs
 * @property {import('./timeline.js').Happening[]} events
 * @property {string} trouble why some of it could not be read
 * @property {boolean} daily
 */

/** @type {Past | undefined} */
let past;
let read = { filter: '', news: '', resting: false };
let eventRows = ROWS;

/** @param {Partial<typeof filter>} change */
function choose(change) {
  Object.assign(filter, change);
  eventRows = ROWS;
  changed();
}

function queries() {
  const { session, outcome, reason, bar, range } = filter;
  const { bars, daily } = RANGES[range];
  const whole = { session, outcome, reason, daily, since: new Date(Date.now() - (bars - 1) * HOUR_MS * (daily ? 24 : 1)) };
  const until = bar ? past?.chart.bars.find(({ start }) => new Date(start) > new Date(bar))?.start : undefined;
  return { whole, runs: { ...whole, limit: ROWS, ...(bar && { since: bar, until }) } };
}

/** Reads the past if the filters have changed, or if it may have grown. */
async function refresh(/** @type {State} */ { events, status }) {
  const mine = { filter: JSON.stringify(filter), news: JSON.stringify([events, status.gate0, Math.floor(Date.now() / 60_000)]), resting: true };
  const same = mine.filter === read.filter;
  if (document.hidden || agent.line !== 'connected' || (same && (read.resting || mine.news === read.news))) return;
  read = mine;
  let trouble = '';
  /** @type {<T>(route: string, query: object, otherwise: T) => Promise<T>} */
  const get = (route, query, otherwise) => call(route, query).catch((error) => ((trouble = sentence(error.message)), otherwise));
  const { whole, runs: runsQuery } = queries();
  // Someone who has gone further back is reading, and the list stays as it is.
  const kept = same && past && past.runs.entries.length > ROWS && past.runs;
  const [chart, runs, happenings] = await Promise.all([
    get('chart', whole, { bars: [], sessions: [], outcomes: [] }),
    kept || get('verdicts', runsQuery, { entries: [], next: 0 }),
    get('activity', whole, []),
  ]);
  if (read !== mine) return;
  past = { chart, runs, events: happenings, trouble, daily: whole.daily };
  setTimeout(() => ((mine.resting = false), changed()), REST_MS);
  changed();
}

/** @param {Past['runs']} runs */
async function olderRuns(runs) {
  const before = runs.next;
  const page = await call('verdicts', { ...queries().runs, before }).catch((error) => toast(sentence(error.message)));
  if (page && runs.next === before) Object.assign(runs, { entries: [...runs.entries, ...page.entries], next: page.next });
  changed();
}

/**
 * @param {'session' | 'outcome' | 'reason'} name
 * @param {string} any
 * @param {string[]} values
 */
function select(name, any, values, words = (/** @type {string} */ value) => value) {
  const options = [...new Set([...values, filter[name]])].filter(Boolean).sort(byName);
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) => choose({ [name]: target.value });
  return h('select', { ariaLabel: `Filter by ${name}`, value: filter[name], onchange }, h('option', { value: '' }, any), options.map((value) => h('option', { key: value, value }, words(value))));
}

/** @param {State} state */
export function historyView(state) {
  refresh(state);
  if (!past) return [];
  const sessions = [...state.status.sessions.map(({ name }) => name), ...past.chart.sessions, ...past.events.map(({ session }) => session)];
  const range = (/** @type {string} */ name) => button(name, () => choose({ range: name, bar: '' }), { className: 'chip', ariaPressed: String(name === filter.range) });
  return [
    h('div.toolbar', { key: 'filters' }, h('div.chips', { role: 'group', ariaLabel: 'How far back' }, Object.keys(RANGES).map(range)), select('session', 'Every session', sessions)),
    past.trouble && h('p.need.problem', { key: 'trouble', role: 'alert' }, h('span', {}, prose(past.trouble))),
    h('div.panels', { key: 'panels' }, gatePanel(past), activityPanel(past)),
  ];
}

/** @param {Past} past */
function gatePanel({ chart, runs, daily }) {
  const when = daily ? day : hour;
  const reasons = chart.outcomes.filter((reason) => reason !== 'ok');
  const heading = h('header', {}, h('h2', {}, 'Gate 0'), select('outcome', 'Every outcome', ['failed', 'recovered']), select('reason', 'Every reason', reasons, spaced));
  const body = chart.outcomes.length
    ? [
        totalsOf(chart),
        chartOf(chart, when, filter.bar, (bar) => choose({ bar })),
        filter.bar && button(`Only ${when(filter.bar)}  ×`, () => choose({ bar: '' }), { className: 'chip', ariaPressed: 'true' }),
        runs.entries.length ? h('ul.runs', { ariaLabel: 'Runs' }, runs.entries.map(runRow)) : empty('No run matches', 'Try other filters. Runs older than `keep` under `[verdicts]` are only counted.'),
        runs.next > 0 && button('Older runs', () => olderRuns(runs), { className: 'more' }),
      ]
    : [empty(`No run in the last ${filter.range}`, 'A worker runs `tabwarden gate0` to prove that it has the right Chrome and tab. Each run is charted here.')];
  return h('section.panel', { ariaLabel: 'Gate 0' }, heading, body);
}

/** @param {Past} past */
function activityPanel({ events }) {
  const body = events.length
    ? [
        lanesOf(events, (session) => choose({ session: session === filter.session ? '' : session })),
        timelineOf(events.slice(-eventRows).reverse()),
        events.length > eventRows && button('Older activity', () => ((eventRows += 4 * ROWS), changed()), { className: 'more' }),
      ]
    : [empty(`No activity in the last ${filter.range}`, 'The tabs that sessions open, the pages that they visit and whatever is refused them are listed here.')];
  return h('section.panel', { ariaLabel: 'Activity' }, h('header', {}, h('h2', {}, 'Activity')), body);
}
