// The frame around the views, and what the page says when it has none to show.
import { agent, enter } from './agent.js';
import { byId, draw, empty, h, prose } from './dom.js';
import { historyView } from './history.js';
import { countNeeds } from './needs.js';
import { nowView } from './now.js';
import { findScreens } from './pictures.js';
import { replayView } from './replay.js';
import { drawStage } from './stage.js';
import { steadily } from './steady.js';
import { clock, sentence, setZone } from './words.js';

const VIEWS = { now: nowView, replay: replayView, history: historyView };
/** So that "5 min" becomes "6 min". */
const AGEING_MS = 20_000;

function drawPage() {
  const { state, line } = agent;
  const view = /** @type {const} */ (['replay', 'history']).find((name) => location.hash.startsWith(`#${name}`)) ?? 'now';
  if (state) setZone(state.zone);
  const needs = state ? countNeeds(state.status) : 0;
  document.title = [line === 'away' ? `(${health()[1]})` : needs && `(${needs})`, 'tabwarden', state?.machine && `· ${state.machine}`].filter(Boolean).join(' ');
  draw(byId('top'), top(view, needs));
  draw(byId('away'), [line === 'away' && away()]);
  draw(byId('main'), state ? VIEWS[view](state) : [line === 'locked' && locked()]);
  byId('main').inert = line === 'away';
  drawStage(state);
  findScreens();
}

/**
 * @param {string} view
 * @param {number} needs
 */
function top(view, needs) {
  const link = (/** @type {string} */ name, badge = 0) => {
    const hash = name.toLowerCase();
    return h('a', { href: `#${hash}`, ariaCurrent: hash === view ? 'page' : 'false' }, name, badge > 0 && h('span.badge', {}, String(badge)));
  };
  const [tone, words] = health();
  return [
    h('img', { src: 'logo.svg', alt: '', width: 26, height: 26 }),
    h('h1.line', {}, 'tabwarden ', h('span.quiet', {}, agent.state?.machine)),
    agent.state && h('nav', {}, link('Now', needs), link('Replay'), link('History')),
    h('p.mood', {}, h(`span.dot.${tone}`), words),
  ];
}

function health() {
  const status = agent.state?.status;
  if (agent.line === 'away' && agent.why) return ['paused', 'waiting'];
  if (agent.line !== 'connected' || !status) return [agent.line === 'away' ? 'failed' : 'idle', agent.line];
  if (!status.ready) return ['failed', 'not ready'];
  return status.paused ? ['paused', 'all paused'] : ['clean', 'ready'];
}

function away() {
  const heard = agent.state ? ` This is how things stood at ${clock(agent.heardAt)}.` : '';
  const advice = agent.why ? 'Close one, and this page gets in by itself.' : 'This page keeps trying. Check your tunnel if you use one, or run `tabwarden status` on that machine.';
  return h('div.need.problem', {}, h('div', {}, h('p.headline', {}, h('strong', {}, sentence(agent.why || 'the agent is away')), heard), h('p.quiet', {}, prose(advice))));
}

const locked = () =>
  empty(
    agent.why ? sentence(agent.why) : 'This page needs its whole address',
    'Run `tabwarden dashboard`, or `tabwarden dashboard --print` for an address that lets a browser in for the next 15 minutes.',
    'Through a tunnel, change only the port, and keep all that follows the `#`.',
  );

// Drawing may itself report a change, which then waits its turn.
let drawing = false;
let stale = false;
function redraw() {
  stale = true;
  if (drawing) return;
  drawing = true;
  try {
    while (stale) (stale = false), steadily(drawPage);
  } finally {
    drawing = false;
  }
}

addEventListener('changed', redraw);
addEventListener('hashchange', () => (enter(), redraw()));
addEventListener('keydown', (event) => {
  if (event.key !== '/' || document.querySelector('dialog[open], input:focus') || !byId('search')) return;
  event.preventDefault();
  byId('search').focus();
});
document.addEventListener('visibilitychange', redraw);
setInterval(redraw, AGEING_MS);
enter();
