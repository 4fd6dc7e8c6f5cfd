// Gate 0's runs, as a chart and a list. See ../history.go.
import { addressOf, filtersOf, go } from './address.js';
import { chartOf, countsOf, spanOf, totalsOf } from './chart.js';
import { button, changed, empty, h, prose } from './dom.js';
import { reader } from './reading.js';
import { runRow } from './runs.js';
import { byName, spaced, zoneName } from './words.js';

/** @import {State} from './agent.js' */
/** @typedef {{chart: import('./chart.js').Chart, daily: boolean, runs: import('./runs.js').Run[]}} Past */

/** @type {Record<string, string>} */
const RANGES = { '24h': '24 hours', '3d': '3 days', '30d': '30 days', '365d': '12 months' };
/** `bar` is the end of the one that is chosen, as the first bar's start moves with the clock. */
const NO_FILTER = { range: '24h', session: '', outcome: '', reason: '', bar: '' };
const ROWS = 25;
const MAX_ROWS = 950;

/** @type {Past | undefined} */
let past;
let trouble = '';
/** How many runs are listed at an address. Some more are read, for which a reader's rows must not drop off the end. */
let listed = { address: '', rows: ROWS };

/** @type {(change: Partial<typeof NO_FILTER>, passing?: boolean) => void} */
const choose = (change, passing) => go(addressOf('history', { ...filtersOf(NO_FILTER), ...change }), passing);

/** A run that is open on the screen, or the top one of a list that has been scrolled into. */
function rowBeingRead() {
  const rows = [...document.querySelectorAll('.runs > li')];
  const onScreen = rows.filter((row) => row.getBoundingClientRect().bottom > 0 && row.getBoundingClientRect().top < innerHeight);
  return onScreen.find((row) => row.querySelector('[open]')) ?? (scrollY > 0 && rows[0]?.getBoundingClientRect().top < innerHeight / 2 ? onScreen[0] : undefined);
}

const read = reader('history', (/** @type {Past | undefined} */ answer, why, again) => {
  const row = again ? rowBeingRead() : undefined;
  const [top, oldest] = [row?.getBoundingClientRect().top ?? 0, past?.runs.slice(0, listed.rows).at(-1)];
  if (row && answer) listed.rows = Math.min(MAX_ROWS, Math.max(listed.rows, answer.runs.findIndex(({ id }) => id === oldest?.id) + 1));
  [past, trouble] = [answer, why];
  changed();
  const { style } = /** @type {HTMLElement | null} */ (document.querySelector('.history')) ?? {};
  if (style && !again) style.minHeight = '';
  if (!style || !row?.isConnected) return;
  const target = scrollY + row.getBoundingClientRect().top - top;
  style.minHeight = `${target + innerHeight}px`; // Or a short page could not scroll.
  scrollTo(scrollX, target);
});

/**
 * @param {'session' | 'outcome' | 'reason'} name
 * @param {string[]} values
 */
function select(name, values, words = (/** @type {string} */ value) => value) {
  const value = filtersOf(NO_FILTER)[name];
  const options = [...new Set([...values, value])].filter(Boolean).sort(byName);
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) => choose({ [name]: target.value });
  return h('select', { key: name, ariaLabel: `Filter by ${name}`, value, onchange }, h('option', { value: '' }, `Every ${name}`), options.map((value) => h('option', { key: value, value }, words(value))));
}

/** @param {State} state */
export function historyView(state) {
  const filter = filtersOf(NO_FILTER);
  if (listed.address !== location.hash) listed = { address: location.hash, rows: ROWS };
  read({ ...filter, limit: Math.ceil(listed.rows / ROWS + 1) * ROWS }, [state.status.gate0, state.zone]);
  if (!past && !trouble) return [];
  const range = (/** @type {string} */ range) => button(RANGES[range], () => choose({ range, bar: '' }), { className: 'chip', ariaPressed: String(range === filter.range) });
  const { sessions = [], outcomes = [] } = past?.chart ?? {};
  const toolbar = h(
    'div.toolbar',
    {},
    h('div.chips', { role: 'group', ariaLabel: 'How far back' }, Object.keys(RANGES).map(range)),
    select('session', [...sessions, ...state.status.sessions.map(({ name }) => name)]),
    select('outcome', ['failed', 'recovered']),
    select('reason', outcomes.filter((outcome) => outcome !== 'ok' && outcome !== 'recovered'), spaced),
  );
  const header = h('header', {}, h('h2', {}, 'Gate 0'), h('p.quiet', {}, `Times are in ${zoneName()}`));
  const body = past ? runsOf(past, filter) : h('p.need.problem', { role: 'alert' }, h('span', {}, prose(trouble)));
  return [h('div.history', { key: 'history' }, toolbar, h('section.panel', { ariaLabel: 'Gate 0' }, header, body))];
}

/**
 * @param {Past} past
 * @param {typeof NO_FILTER} filter
 */
function runsOf({ chart, runs, daily }, filter) {
  if (!chart.outcomes.length) return empty(`No run in the last ${RANGES[filter.range]}`, 'A worker runs `tabwarden gate0` to prove that it has the right Chrome and tab. Each run is charted here.');
  const chosen = chart.bars.find(({ end }) => end === filter.bar);
  const older = () => ((listed.rows = Math.min(MAX_ROWS, listed.rows + 4 * ROWS)), changed());
  return [
    totalsOf(chart),
    chartOf(chart, daily, chosen, (bar, passing) => choose({ bar }, passing)),
    h(
      'p.chosen',
      { role: 'status' },
      chosen
        ? [h('span', {}, h('strong', {}, spanOf(chosen, daily)), `: ${countsOf(chosen)}`), button('All runs', () => choose({ bar: '' }), { className: 'chip' })]
        : h('span.quiet', {}, 'Choose a bar for its counts and its runs.'),
    ),
    runs.length ? h('ul.runs', { ariaLabel: 'Runs' }, runs.slice(0, listed.rows).map(runRow)) : empty('No run matches', 'Try other filters. Runs older than `keep` under `[verdicts]` are only counted.'),
    runs.length > listed.rows && (listed.rows < MAX_ROWS ? button('Older runs', older) : h('p.quiet', {}, prose('For older runs choose a bar, or use `tabwarden verdicts`.'))),
  ];
}
