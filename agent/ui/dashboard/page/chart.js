// Gate 0's runs as stacked bars.
import { h } from './dom.js';
import { number } from './words.js';

/**
 * @typedef {{start: string, clean: number, recovered: number, failed: number}} Bar
 * @typedef {{bars: Bar[], sessions: string[], outcomes: string[]}} Chart
 */

const OUTCOMES = /** @type {const} */ (['clean', 'recovered', 'failed']);

const runsIn = (/** @type {Bar} */ bar) => bar.clean + bar.recovered + bar.failed;

/** The legend, with each outcome's total. */
export function totalsOf(/** @type {Chart} */ { bars }) {
  const total = (/** @type {typeof OUTCOMES[number]} */ outcome) =>
    h('li', {}, h('strong', {}, number(bars.reduce((sum, bar) => sum + bar[outcome], 0))), h('span.quiet', {}, h(`span.dot.${outcome}`), outcome));
  return h('ul.totals', {}, OUTCOMES.map(total));
}

/** Labels for the start, middle and end of a stretch of time. */
export const axisOf = (/** @type {string[]} */ labels) => h('p.axis.quiet', { ariaHidden: 'true' }, labels.map((label) => h('span', {}, label)));

/** The chart is one stop for Tab, and the arrows move within it. */
function moveFocus(/** @type {KeyboardEvent} */ { key, target }) {
  const bar = /** @type {HTMLElement} */ (target);
  const next = key === 'ArrowLeft' ? bar.previousElementSibling : key === 'ArrowRight' && bar.nextElementSibling;
  if (next instanceof HTMLElement) next.focus();
}

/**
 * @param {Chart} chart
 * @param {(moment: string) => string} when
 * @param {string} chosen a bar's start, or ''
 * @param {(start: string) => void} choose
 */
export function chartOf({ bars }, when, chosen, choose) {
  const most = Math.max(1, ...bars.map(runsIn));
  const last = bars[bars.length - 1].start;
  const column = (/** @type {Bar} */ bar) => {
    const title = `${when(bar.start)}: ${OUTCOMES.map((outcome) => `${number(bar[outcome])} ${outcome}`).join(', ')}`;
    const pressed = bar.start === chosen;
    return h(
      'button.bar',
      { key: bar.start, title, ariaLabel: title, ariaPressed: String(pressed), tabIndex: bar.start === (chosen || last) ? 0 : -1, onclick: () => choose(pressed ? '' : bar.start) },
      OUTCOMES.map((outcome) => bar[outcome] > 0 && h(`span.${outcome}`, { style: `height: ${(100 * bar[outcome]) / most}%` })),
    );
  };
  return h(
    'div.chart',
    {},
    h('p.axis.quiet', { ariaHidden: 'true' }, number(most)),
    h(`div.bars.${bars.length > 40 ? 'dense' : ''}`, { role: 'group', ariaLabel: 'Runs over time', onkeydown: moveFocus }, bars.map(column)),
    axisOf([bars[0].start, bars[bars.length >> 1].start, last].map(when)),
  );
}
