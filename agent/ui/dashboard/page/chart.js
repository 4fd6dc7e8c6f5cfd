// Gate 0's runs as stacked bars.
import { h } from './dom.js';
import { day, hour, minute, number, spaced } from './words.js';

/**
 * @typedef {{start: string, end: string, clean: number, recovered: number, failed: number, failures: Record<string, number>}} Bar
 * @typedef {{bars: Bar[], sessions: string[], outcomes: string[]}} Chart
 */

const OUTCOMES = /** @type {const} */ (['clean', 'recovered', 'failed']);
const HALF_A_DAY_MS = 12 * 3_600_000;

const runsIn = (/** @type {Bar} */ bar) => bar.clean + bar.recovered + bar.failed;

/** Noon is in the right day even in a zone that is known only by today's offset. */
const dayOf = (/** @type {Bar} */ bar) => day(Date.parse(bar.end) - HALF_A_DAY_MS);

/** @type {(bar: Bar, daily: boolean) => string} */
export const spanOf = (bar, daily) => (daily ? dayOf(bar) : `${hour(bar.start)}–${minute(bar.end)}`);

/** @param {Bar} bar */
export function countsOf(bar) {
  const reasons = Object.entries(bar.failures).map(([reason, runs]) => `${spaced(reason)} ${number(runs)}`);
  return OUTCOMES.map((outcome) => `${number(bar[outcome])} ${outcome}`).join(', ') + (reasons.length ? ` (${reasons.join(', ')})` : '');
}

/** The legend, with each outcome's total. */
export function totalsOf(/** @type {Chart} */ { bars }) {
  const total = (/** @type {typeof OUTCOMES[number]} */ outcome) =>
    h('li', {}, h('strong', {}, number(bars.reduce((sum, bar) => sum + bar[outcome], 0))), h('span.quiet', {}, h(`span.dot.${outcome}`), outcome));
  return h('ul.totals', {}, OUTCOMES.map(total));
}

/**
 * The chart is one stop for Tab, and the arrows choose within it.
 * @param {Chart} chart
 * @param {boolean} daily
 * @param {Bar | undefined} chosen
 * @param {(end: string, passing?: boolean) => void} choose
 */
export function chartOf({ bars }, daily, chosen, choose) {
  const most = Math.max(1, ...bars.map(runsIn));
  const labelEvery = matchMedia('(pointer: coarse)').matches ? 4 : Math.ceil(bars.length / Math.min(9, innerWidth / 130));
  const column = (/** @type {Bar} */ bar, /** @type {number} */ index) => {
    const title = `${spanOf(bar, daily)}: ${countsOf(bar)}`;
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: bars.length - 1 }[event.key] ?? -1;
      if (!bars[next] || event.altKey || event.metaKey) return;
      event.preventDefault();
      /** @type {HTMLElement} */ (document.querySelectorAll('.bar')[next]).focus();
      choose(bars[next].end, Boolean(chosen));
    };
    const onclick = () => choose(bar === chosen ? '' : bar.end);
    return h(
      'button.bar',
      { key: bar.end, title, ariaLabel: title, ariaPressed: String(bar === chosen), tabIndex: bar === (chosen ?? bars.at(-1)) ? 0 : -1, onclick, onkeydown },
      OUTCOMES.map((outcome) => bar[outcome] > 0 && h(`span.${outcome}`, { style: `height: ${(100 * bar[outcome]) / most}%` })),
      (bars.length - 1 - index) % labelEvery === labelEvery >> 1 && h('small.quiet', {}, daily ? dayOf(bar) : hour(bar.start)),
    );
  };
  return h('div.chart', {}, h('small.quiet', { ariaHidden: 'true' }, number(most)), h('div.scroller', {}, h(`div.bars.${bars.length > 100 ? 'dense' : ''}`, { role: 'group', ariaLabel: 'Runs over time' }, bars.map(column))));
}
