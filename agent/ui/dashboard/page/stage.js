// One tab, large: to watch, or to take over.
import { actionButton, closeTabs, takeBack } from './actions.js';
import { agent, chromeOf } from './agent.js';
import { button, byId, changed, draw, h } from './dom.js';
import { centreOnPress, focusKeys, keyHandlers, passKey, pointerHandlers, tap } from './hands.js';
import { inputs, inWords, undelivered } from './inputs.js';
import { askRow, isAbout } from './needs.js';
import { screen } from './pictures.js';
import { focusDialog, optionList, pageDialog, showChosen } from './prompts.js';
import { closeStage, dropInput, follow, handBack, moveTo, openStage, progress, reload, stage, visit } from './takeover.js';
import { place } from './words.js';

/** @import {State, Tab} from './agent.js' */
/** @import {Stage} from './takeover.js' */

const dialog = /** @type {HTMLDialogElement} */ (byId('stage'));
const touch = matchMedia('(pointer: coarse)');

const finger = { drags: false, zoomed: false };
let drawn = { ...visit };

dialog.onclose = () => dialog.open || closeStage();
dialog.addEventListener('cancel', (event) => stage?.taken && event.preventDefault());

// A phone's keyboard stays up, or a button would move from under the finger that is pressing it.
dialog.addEventListener('mousedown', (event) => {
  if (document.activeElement?.id === 'keys' && event.target instanceof HTMLButtonElement) event.preventDefault();
});

// Whatever the person has clicked, their next keys are for the tab.
dialog.addEventListener('click', ({ detail }) => {
  if (detail && stage?.taken && !visit.dialog && !touch.matches && !String(getSelection())) focusKeys();
});
addEventListener('keydown', (event) => {
  const onControl = event.target instanceof Element && event.target.matches('button, input, textarea');
  const copies = (event.ctrlKey || event.metaKey) && !/^[av]$/i.test(event.key);
  if (!stage?.taken || onControl || copies) return;
  if (visit.dialog) return focusDialog();
  focusKeys();
  passKey(event);
});

// Safari lays a keyboard over the page, where other browsers shrink the page.
function fitAboveKeyboard() {
  if (!visualViewport || visualViewport.scale > 1.01) return;
  dialog.style.setProperty('--seen-height', `${visualViewport.height}px`);
  dialog.style.setProperty('--seen-top', `${visualViewport.offsetTop}px`);
}
visualViewport?.addEventListener('resize', () => (fitAboveKeyboard(), centreOnPress()));
visualViewport?.addEventListener('scroll', fitAboveKeyboard);

/** @param {State | undefined} state */
export function drawStage(state) {
  const there = follow(state);
  const before = drawn;
  drawn = { ...visit };
  dialog.className = visit.entered ? 'taken' : '';
  draw(dialog, state && stage ? parts(stage, state, there) : []);
  if (!state || !stage) return dialog.close();
  if (!dialog.open) dialog.showModal();
  if (visit.asked && visit.asked !== before.asked && !touch.matches) focusKeys();
  if (visit.dialog && visit.dialog !== before.dialog) focusDialog();
  if (visit.choices !== before.choices) showChosen();
}

/**
 * @param {Stage} stage
 * @param {State} state
 * @param {boolean} there whether its tab is
 */
function parts({ tab, trail, taken }, state, there) {
  const siblings = state.tabs.filter(({ session }) => session === tab.session);
  const choice = (/** @type {Tab} */ other) =>
    button(other.title || place(other.url), () => moveTo(other), { key: other.target, className: 'chip line', ariaPressed: String(other.target === tab.target) });
  const picture = { large: true, role: 'img', ariaLabel: `A live picture of ${tab.title}`, ...(visit.entered && pointerHandlers(finger.drags)) };
  const away = agent.line !== 'connected';
  return [
    h(
      'header',
      {},
      h('h2.name', {}, tab.session),
      h('div.caption', {}, h('p.line', {}, tab.title), h('p.line.quiet', {}, (tab.private ? 'private · ' : '') + place(tab.url))),
      h('div.buttons', {}, taken ? button('Reload', reload, { key: 'reload', disabled: !there }) : tabButtons(tab)),
      button(taken ? 'Hand back' : 'Take over', () => (taken ? handBack() : openStage(tab, true)), { id: 'turn', className: 'main', autofocus: true, disabled: away && !taken }),
      button('×', closeStage, { className: 'dismiss', ariaLabel: 'Back to all sessions' }),
    ),
    siblings.length > Number(there) && h('div.chips', { role: 'group', ariaLabel: 'Its tabs' }, siblings.map(choice)),
    h('ul.needs', { inert: away }, asksOf(state, [...trail, tab]).map((ask) => askRow(ask, { before: ask.site ? undefined : closeStage }))),
    delivery(),
    h(
      'div.view',
      {},
      h(`div.pane.${finger.zoomed && taken ? 'zoomed' : ''}`, {}, there && screen(tab, picture)),
      visit.choices && optionList(visit.choices),
      visit.dialog && pageDialog(visit.dialog),
    ),
    h('footer', {}, h(visit.entered ? 'p.routine' : 'p', { role: 'status' }, hint(state, there)), taken && keyboard()),
  ];
}

/**
 * A session's asks, less those about other tabs if there is one about these.
 * @param {State} state
 * @param {Tab[]} tabs
 */
function asksOf({ status }, tabs) {
  const asks = status.asks.filter(({ session }) => session === tabs[0].session);
  const here = asks.filter((ask) => !ask.site && tabs.some((tab) => isAbout(ask, tab)));
  return asks.filter((ask) => ask.site || !here.length || here.includes(ask));
}

/** A private tab is in no window, and so is neither shown nor taken back. */
const tabButtons = (/** @type {Tab} */ tab) => [
  !tab.private && actionButton('Show', { verb: 'show', session: tab.session, tab: tab.id }, { title: 'Bring it to the front of Chrome' }),
  !tab.private && button('Take back', () => takeBack([tab])),
  button('Close tab', () => closeTabs([tab])),
];

/** Says what the tab has not had. */
function delivery() {
  const [queued, { loss }] = [progress.waiting && inWords(undelivered()), inputs];
  /** @type {(text: string, label: string, onclick: () => void) => import('./dom.js').Sketch} */
  const notice = (text, label, onclick) => h('div.need.recovered', { role: 'alert' }, h('p', {}, text), button(label, onclick, { key: label }));
  if (queued) return notice(`Waiting for the tab to take ${queued}…`, 'Stop waiting', dropInput);
  if (!loss) return progress.restarted && notice('Chrome has restarted, and has loaded this page again.', 'OK', () => ((progress.restarted = false), changed()));
  const next = stage?.taken && progress.stopped?.loss === loss ? ' You still have the tab: check it, then finish.' : '';
  return notice(`${inWords(loss)} may not have reached the tab: ${loss.why}.${next}`, 'OK', () => ((inputs.loss = undefined), changed()));
}

/**
 * @param {State} state
 * @param {boolean} there
 */
function hint({ status }, there) {
  const session = status.sessions.find(({ name }) => name === stage?.tab.session);
  if (agent.line !== 'connected') return 'The agent is away. This picture is old, and nothing that you do reaches the tab.';
  if (visit.entered) return `You have this tab. The session ${session?.paused && !session.taken_over ? 'stays paused when' : 'is paused until'} you hand it back.`;
  const paused = stage?.taken ? ' The session stays paused until you hand it back.' : '';
  if (!chromeOf(status, stage?.tab).ready && !stage?.tab.private) return `Chrome is away, and the tab comes back with it.${paused}`;
  if (!there) return `That tab has been closed or taken back.${paused}`;
  return stage?.taken ? 'Taking over…' : 'You are watching. Taking over pauses the session, and lets you click and type.';
}

function keyboard() {
  const box = { id: 'keys', rows: 1, autocomplete: 'off', autocapitalize: 'off', spellcheck: false, placeholder: 'Type into the tab' };
  /** @type {(label: string, name: keyof typeof finger) => import('./dom.js').Sketch} */
  const toggle = (label, name) =>
    button(label, () => ((finger[name] = !finger[name]), changed(), centreOnPress()), { className: 'for-fingers chip', ariaPressed: String(finger[name]) });
  return h(
    'div.buttons',
    {},
    h('span.quiet.for-keys', {}, 'Esc twice leaves the tab'),
    h('textarea', { ...box, ariaLabel: 'Type into the tab. Escape twice leaves it.', ...keyHandlers(() => byId('turn').focus()) }),
    button('Tab', () => tap('Tab', 9), { className: 'for-fingers chip' }),
    toggle('Zoom', 'zoomed'),
    toggle('Drag', 'drags'),
  );
}
