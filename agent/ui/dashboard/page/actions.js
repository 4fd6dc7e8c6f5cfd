// What the person has the agent do, and what they are told and asked about it.
import { call } from './agent.js';
import { button, byId, changed, draw, h, prose } from './dom.js';
import { sentence } from './words.js';

/** @typedef {{verb: string, session?: string, tab?: number, ask?: number, site?: string, problem?: string, no?: boolean, on?: boolean}} Action */

const TOAST_MS = 6000;

/** @type {Set<string>} */
const running = new Set();
let toastTimer = 0;

export function toast(/** @type {string} */ text) {
  const element = byId('toast');
  element.togglePopover(false); // Shown afresh, it lies over any dialog.
  element.showPopover();
  draw(element, prose(text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.hidePopover(), TOAST_MS);
}

/** A second click while an action runs is impatience, and must not restart Chrome twice. */
export async function act(/** @type {Action} */ action) {
  const name = JSON.stringify(action);
  if (running.has(name)) return;
  running.add(name);
  changed();
  try {
    /** @type {string[]} */
    const done = await call('do', action);
    if (done.length) toast(done.join('; '));
  } catch (error) {
    toast(sentence(/** @type {Error} */ (error).message));
  }
  running.delete(name);
  changed();
}

/**
 * @param {string} label
 * @param {Action} action
 * @param {import('./dom.js').Properties} [more]
 */
export const actionButton = (label, action, more) => button(label, () => act(action), { ariaBusy: String(running.has(JSON.stringify(action))), ...more });

/**
 * Acts once the person has confirmed it.
 * @param {string} label of the button that does
 * @param {Action} action
 * @param {string} question
 * @param {string} consequence
 */
export function actIfSure(label, action, question, consequence) {
  const dialog = /** @type {HTMLDialogElement} */ (byId('question'));
  const go = () => (dialog.close(), act(action));
  draw(dialog, [
    h('h2', { id: 'question-title' }, question),
    h('p', {}, consequence),
    h('div.buttons', {}, button('Cancel', () => dialog.close()), button(label, go, { className: 'main' })),
  ]);
  dialog.showModal();
}
