// Steps through what a session did. See ../replay.go.
import { addressOf, filtersOf, go } from './address.js';
import { button, changed, empty, h, prose } from './dom.js';
import { paint, reader } from './reading.js';
import { byName, clock, day, zoneName } from './words.js';

/**
 * @typedef {{cursor: string, time: string, session: string, kind: string, summary: string, change: boolean, telemetry: boolean, picture: number}} Step
 * @typedef {{sessions: {session: string, last: string}[], steps: Step[], current: number, earlier: boolean, later: boolean}} Replay
 */

/** `at` is the cursor of the step on show. Without it that is the first `from` a time, or else the latest. */
const NO_FILTER = { session: '', changes: '', from: '', at: '' };
/** With fewer steps than this in hand on one side, more are read. */
const MARGIN = 20;

/** @type {Replay | undefined} */
let replay;
let trouble = '';
/** What the steps in hand were read around. */
let asked = NO_FILTER;
/** @type {Element | null} the row that was last scrolled to */
let revealed = null;
/** What the box for the time was last set to. Setting it while the person is in it would wipe what they type. */
let shownFrom = '';
/** @type {WeakSet<Element>} */
const painted = new WeakSet();

/** @type {(change: Partial<typeof NO_FILTER>, passing?: boolean) => void} */
const choose = (change, passing) => go(addressOf('replay', { ...filtersOf(NO_FILTER), ...change }), passing);

const currentRow = () => /** @type {HTMLElement | null} */ (document.querySelector('.step[aria-current="step"]'));

const read = reader('replay', (/** @type {Replay | undefined} */ answer, why) => {
  const row = currentRow();
  const top = row?.getBoundingClientRect().top ?? 0;
  [replay, trouble] = [answer, why];
  changed();
  row?.closest('.steps')?.scrollBy(0, row.getBoundingClientRect().top - top);
});

/** @param {Replay} replay */
function indexOfCurrent({ steps, current }) {
  const { at } = filtersOf(NO_FILTER);
  const index = steps.findIndex(({ cursor }) => cursor === at);
  return index < 0 ? current : index;
}

/** Whether the steps in hand will do for a filter. */
function inHand(/** @type {typeof NO_FILTER} */ { session, changes, from, at }) {
  if (!replay || !asked.at || session !== asked.session || changes !== asked.changes || from !== asked.from) return false;
  const index = replay.steps.findIndex(({ cursor }) => cursor === at);
  return index >= (replay.earlier ? MARGIN : 0) && index < replay.steps.length - (replay.later ? MARGIN : 0);
}

function stepBy(/** @type {number} */ distance) {
  const step = replay?.steps[indexOfCurrent(replay) + distance];
  if (step) choose({ at: step.cursor }, true);
}

addEventListener('keydown', (event) => {
  const target = /** @type {Element} */ (event.target);
  const inList = target.matches('.step');
  const distance = { ArrowLeft: -1, ArrowRight: 1, ...(inList && { ArrowUp: -1, ArrowDown: 1 }) }[event.key];
  if (!distance || !currentRow() || event.altKey || event.metaKey || target.closest('input, select, dialog')) return;
  event.preventDefault();
  stepBy(distance);
  if (inList) currentRow()?.focus({ preventScroll: true });
});

/** Scrolls the list alone, so that the picture and its buttons stay where they are. */
function afterDrawing(/** @type {Step} */ step) {
  const [row, list, canvas] = [currentRow(), document.querySelector('.steps'), document.querySelector('.frame canvas')];
  if (row && list && row !== revealed) {
    const [own, all] = [row.getBoundingClientRect(), list.getBoundingClientRect()];
    if (own.top < all.top || own.bottom > all.bottom) list.scrollBy(0, (own.top + own.bottom - all.top - all.bottom) / 2);
  }
  revealed = row;
  if (!(canvas instanceof HTMLCanvasElement) || painted.has(canvas)) return;
  painted.add(canvas);
  paint(canvas, 'step-picture', step.picture);
}

export function replayView() {
  const filter = filtersOf(NO_FILTER);
  if (!inHand(filter)) asked = filter;
  read({ ...asked, changes: Boolean(asked.changes) }, Date.now()); // A click is no news, so this polls.
  if (!replay && !trouble) return [];
  const body = replay?.steps.length
    ? player(replay, filter)
    : h('div.panel', {}, trouble ? h('p.need.problem', { role: 'alert' }, h('span', {}, prose(trouble))) : nothing(filter));
  return [h('div.history', { key: 'replay' }, toolbar(filter), body)];
}

const nothing = (/** @type {typeof NO_FILTER} */ { changes }) =>
  changes
    ? empty('No change is on record', 'What a session sends or uploads, and the cookies that it changes, are listed here.')
    : empty('Nothing is on record', 'The pages that sessions visit, their clicks and what they send can be stepped through here.');

/** @param {typeof NO_FILTER} filter */
function toolbar({ session, changes, from, at }) {
  /** @type {Map<string, string>} */
  const sessions = new Map([[session, session]]);
  for (const span of replay?.sessions ?? []) sessions.set(span.session, `${span.session} (${day(span.last)})`);
  const options = [...sessions].filter(([name]) => name).sort(([a], [b]) => byName(a, b));
  /** @type {(name: string) => (event: {target: HTMLInputElement}) => void} */
  const set = (name) => ({ target }) => choose({ [name]: target.value, at: '' }, name === 'from' && Boolean(from));
  if (document.activeElement?.id !== 'from') shownFrom = from.slice(0, 16);
  return h(
    'div.toolbar',
    {},
    h('select', { ariaLabel: 'Session', value: session, onchange: set('session') }, h('option', { value: '' }, 'Every session'), options.map(([value, words]) => h('option', { key: value, value }, words))),
    h('input', { id: 'from', type: 'datetime-local', ariaLabel: 'From', value: shownFrom, onchange: set('from'), onblur: changed }),
    button('Latest', () => choose({ from: '', at: '' }), { className: 'chip', ariaPressed: String(!from && !at) }),
    button('Changes only', () => choose({ changes: changes ? '' : 'only' }), { className: 'chip', ariaPressed: String(Boolean(changes)) }),
    h('p.facts.quiet', {}, `Times are in ${zoneName()}`),
  );
}

const toneOf = (/** @type {Step} */ { kind, change, telemetry }) => (change ? 'change' : telemetry ? 'telemetry' : kind === 'refused' || kind === 'blocked' ? 'refusal' : '');

/** @type {(step: Step, named: boolean) => import('./dom.js').Child[]} */
const wordsOf = (step, named) => [named && h('strong', {}, `${step.session} `), h('span.kind', {}, step.kind), ` ${step.summary}`];

/**
 * @param {Replay} replay
 * @param {typeof NO_FILTER} filter
 */
function player(replay, filter) {
  const { steps, earlier, later } = replay;
  const index = indexOfCurrent(replay);
  const current = steps[index];
  queueMicrotask(() => afterDrawing(current));
  const row = (/** @type {Step} */ step, /** @type {number} */ i) =>
    h(
      'li',
      { key: step.cursor },
      (i === 0 || day(step.time) !== day(steps[i - 1].time)) && h('h3.quiet', {}, day(step.time)),
      h(
        `button.step.${toneOf(step)}`,
        { ariaCurrent: i === index ? 'step' : 'false', tabIndex: i === index ? 0 : -1, onclick: () => choose({ at: step.cursor }, true) },
        h('time.quiet', {}, clock(step.time)),
        h('span', {}, wordsOf(step, !filter.session)),
      ),
    );
  const more = (/** @type {string} */ label, /** @type {Step} */ edge) => h('li', { key: label }, button(label, () => choose({ at: edge.cursor }, true), { className: 'more', tabIndex: -1 }));
  const picture = current.picture
    ? h('canvas', { key: current.picture, role: 'img', ariaLabel: 'The tab at this step' })
    : h('p.quiet', {}, 'No picture. One is kept for a while of each action that leads to a write.');
  return h(
    'div.player',
    { key: 'player' },
    h(
      'section.panel',
      { ariaLabel: 'This step' },
      h('div.frame', {}, picture),
      h(
        'div.controls',
        {},
        button('‹ Back', () => stepBy(-1), { ariaLabel: 'Previous step', ariaDisabled: String(index === 0) }),
        h('time.quiet', {}, `${day(current.time)}, ${clock(current.time)}`),
        button('Next ›', () => stepBy(1), { ariaLabel: 'Next step', ariaDisabled: String(index === steps.length - 1) }),
      ),
      h(`p.told.${toneOf(current)}`, { role: 'status' }, wordsOf(current, true)),
    ),
    h('ol.panel.steps', { ariaLabel: 'Steps' }, earlier && more('Earlier', steps[0]), steps.map(row), later && more('Later', steps[steps.length - 1])),
  );
}
