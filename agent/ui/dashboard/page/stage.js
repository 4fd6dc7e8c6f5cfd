// One tab, large: to watch, or to take over. See ../takeover.go.
import { actIfSure, actionButton, toast } from './actions.js';
import { agent, on, send } from './agent.js';
import { button, byId, changed, draw, h } from './dom.js';
import { keyHandlers, pointerHandlers, reload, tap } from './hands.js';
import { askRow } from './needs.js';
import { screen } from './pictures.js';
import { place, sentence } from './words.js';

/** @import {State, Tab} from './agent.js' */
/** @typedef {{tab: string, resume: boolean}} Taken */

const dialog = /** @type {HTMLDialogElement} */ (byId('stage'));

/** @type {Tab | undefined} */
let shown;
/** Whether the person wants the tab. They have it once the agent has said `taken`. */
let wanted = false;
/** @type {Taken | undefined} */
let taken;
/** @type {{type: string, message: string, defaultPrompt: string} | null} the tab's own, which no picture shows */
let pageDialog = null;
let fingerDrags = false;
let handedBack = () => {};

/**
 * @param {Tab} tab
 * @param {boolean} take
 */
export function openStage(tab, take) {
  [shown, wanted, pageDialog] = [tab, take, null];
  if (take) send('take', { tab: tab.target });
  changed();
}

/** Resolves once the session is as it was before. */
function handBack() {
  if (!wanted) return undefined;
  send('hand-back');
  [wanted, taken, pageDialog] = [false, undefined, null];
  changed();
  return agent.line === 'connected' ? new Promise((resolve) => (handedBack = () => resolve(undefined))) : undefined;
}

function closeStage() {
  shown = undefined;
  changed();
  return handBack();
}

const focusKeys = () => byId('keys')?.focus({ preventScroll: true });

on('taken', (/** @type {Taken} */ value) => {
  if (!wanted) return;
  taken = value;
  changed();
  if (!matchMedia('(pointer: coarse)').matches) focusKeys();
});
on('ended', (/** @type {{tab: string, why: string}} */ { tab, why }) => {
  handedBack();
  if (!why || tab !== shown?.target) return;
  [wanted, taken, pageDialog] = [false, undefined, null];
  toast(`The take-over has ended: ${why}.`);
  changed();
});
on('dialog', (value) => ((pageDialog = value), changed()));
on('trouble', (text) => toast(sentence(text)));
on('connected', () => wanted && send('take', { tab: shown?.target, again: taken }));

dialog.onclose = () => dialog.open || closeStage();
dialog.addEventListener('cancel', (event) => wanted && event.preventDefault());

/** @param {State | undefined} state */
export function drawStage(state) {
  const tab = state?.tabs.find(({ target, id }) => target === shown?.target || (id && id === shown?.id));
  // A tab that Chrome loads again has another target. While Chrome is away, it may yet come back.
  if (tab) shown = tab;
  else if (shown && (!state || state.status.ready)) return void closeStage();
  const working = wanted && taken?.tab === shown?.target && agent.line === 'connected';
  dialog.className = working ? 'taken' : '';
  draw(dialog, state && shown ? stage(shown, state, working) : []);
  if (shown && !dialog.open) dialog.showModal();
  else if (!shown) dialog.close();
}

/**
 * @param {Tab} tab
 * @param {State} state
 * @param {boolean} working
 */
function stage(tab, state, working) {
  const siblings = state.tabs.filter(({ session }) => session === tab.session);
  const asks = state.status.asks.filter(({ session }) => session === tab.session);
  const choice = (/** @type {Tab} */ other) =>
    button(other.title || place(other.url), () => openStage(other, wanted), { key: other.target, className: 'chip line', ariaPressed: String(other.target === tab.target) });
  return [
    h(
      'header',
      {},
      h('h2.name.line', {}, tab.session),
      h('div.caption', {}, h('p.line', {}, tab.title), h('p.line.quiet', {}, (tab.private ? 'private · ' : '') + place(tab.url))),
      h('div.buttons', {}, wanted ? button('Reload', reload) : tabButtons(tab)),
      button(wanted ? 'Hand back' : 'Take over', () => (wanted ? handBack() : openStage(tab, true)), { id: 'turn', className: 'main', autofocus: true }),
      button('×', closeStage, { className: 'dismiss', ariaLabel: 'Back to all sessions' }),
    ),
    siblings.length > 1 && h('div.chips', { role: 'group', ariaLabel: 'Its tabs' }, siblings.map(choice)),
    h('ul.needs', {}, asks.map((ask) => askRow(ask, { before: ask.site ? undefined : closeStage }))),
    h(
      'div.view',
      {},
      screen(tab, { large: true, role: 'img', ariaLabel: `A live picture of ${tab.title}`, ...(working && pointerHandlers({ fingerDrags, focusKeys })) }),
      working && pageDialog && question(pageDialog),
    ),
    h('footer', {}, h('p', { role: 'status' }, hint(tab, working)), wanted && keyboard()),
  ];
}

/** A private tab is in no window, and so is neither shown nor taken back. */
function tabButtons(/** @type {Tab} */ { id: tab, session, private: hidden }) {
  if (hidden) return [];
  return [
    actionButton('Show', { verb: 'show', session, tab }, { title: 'Bring it to the front of Chrome' }),
    button('Take back', () => actIfSure('Take back', { verb: 'release', session, tab }, `Take this tab back from ${session}?`, 'It is then yours, and is no longer shown here.')),
    button('Close tab', () => actIfSure('Close', { verb: 'close', session, tab }, `Close this tab of ${session}?`, 'Anything that has not been saved or sent is lost.')),
  ];
}

/**
 * @param {Tab} tab
 * @param {boolean} working
 */
function hint({ session }, working) {
  if (agent.line !== 'connected') return 'The agent is away. This picture is old, and nothing that you do reaches the tab.';
  if (working) return `You have this tab. ${session} ${taken?.resume ? 'is paused until you hand it back' : 'was paused already, and stays so'}.`;
  return wanted ? 'Taking over…' : `You are watching. Taking over pauses ${session}, and lets you click and type.`;
}

function keyboard() {
  const keep = { onmousedown: (/** @type {Event} */ event) => event.preventDefault() }; // A phone's keyboard stays up.
  const box = { id: 'keys', rows: 1, autocomplete: 'off', autocapitalize: 'off', spellcheck: false, placeholder: 'Type into the tab' };
  return h(
    'div.buttons',
    {},
    h('span.quiet.for-keys', {}, 'Esc twice leaves the tab'),
    h('textarea', { ...box, ariaLabel: 'Type into the tab. Escape twice leaves it.', ...keyHandlers(() => byId('turn').focus()) }),
    button('Tab', () => tap('Tab', 9), { className: 'for-fingers', ...keep }),
    button('Drag', () => ((fingerDrags = !fingerDrags), changed()), { className: 'for-fingers chip', ariaPressed: String(fingerDrags), ...keep }),
  );
}

/** @param {NonNullable<typeof pageDialog>} asked */
function question({ type, message, defaultPrompt }) {
  const answer = (/** @type {boolean} */ yes) => {
    send('answer', { yes, text: /** @type {HTMLInputElement | null} */ (byId('prompt'))?.value });
    focusKeys();
  };
  return h(
    'div.page-dialog',
    { role: 'alertdialog', ariaLabel: 'The page asks' },
    h('p.quiet', {}, 'The page says'),
    h('p', {}, type === 'beforeunload' ? 'Leave this page? Changes may not be saved.' : message),
    type === 'prompt' && h('input', { id: 'prompt', value: defaultPrompt, ariaLabel: 'Your answer', autocomplete: 'off' }),
    h('div.buttons', {}, type !== 'alert' && button('Cancel', () => answer(false)), button('OK', () => answer(true), { className: 'main' })),
  );
}
