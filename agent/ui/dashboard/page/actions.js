// What the person has the agent do, and what they are told and asked about it.
import { call } from './agent.js';
import { button, byId, changed, draw, h, prose } from './dom.js';
import { steadily } from './steady.js';
import { count, place, sentence } from './words.js';

/** @import {Tab} from './agent.js' */
/** @typedef {{verb: string, session?: string, tab?: number, target?: string, ask?: number, site?: string, problem?: string, profile?: string, no?: boolean, like?: boolean, always?: boolean, on?: boolean}} Action */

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
  const say = (/** @type {string} */ text) => sentence(action.problem ? text.replace(`${action.problem}: `, '') : text);
  try {
    /** @type {string[]} */
    const done = await call('do', action);
    if (done.length) toast(done.map((text) => (action.problem ? say(text) : text)).join('; '));
  } catch (error) {
    toast(say(/** @type {Error} */ (error).message));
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
 * Acts on the tabs that it lists, once the person has confirmed it, and on none that the session has got since.
 * @param {Tab[]} tabs of one session
 * @param {{verb: string, label: string, of: string, consequence: string}} deed
 */
function confirmFor(tabs, { verb, label, of, consequence }) {
  const dialog = /** @type {HTMLDialogElement} */ (byId('question'));
  const close = () => steadily(() => dialog.close());
  async function go() {
    close();
    for (const { session, id, target, private: hidden } of tabs) await act({ verb, session, ...(hidden ? { target } : { tab: id }) });
  }
  draw(dialog, [
    h('h2', { id: 'question-title' }, `${label} ${count(tabs.length, 'tab')} ${of} ${tabs[0].session}?`),
    h('ul', {}, tabs.map(({ title, url }) => h('li.line', {}, title || place(url)))),
    h('p.quiet', {}, consequence),
    h('div.buttons', {}, button('Cancel', close, { autofocus: true }), button(label, go, { className: 'main' })),
  ]);
  steadily(() => dialog.showModal());
}

export const takeBack = (/** @type {Tab[]} */ tabs) =>
  confirmFor(tabs, { verb: 'release', label: 'Take back', of: 'from', consequence: 'What you take back is yours, and is no longer shown here.' });

export const closeTabs = (/** @type {Tab[]} */ tabs) =>
  confirmFor(tabs, { verb: 'close', label: 'Close', of: 'of', consequence: 'Anything that has not been saved or sent is lost.' });
