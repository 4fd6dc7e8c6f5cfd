// What a page asks of the person in Chrome's own windows, which no picture shows.
import { send } from './agent.js';
import { button, byId, h } from './dom.js';
import { focusKeys, keepFocus } from './hands.js';
import { give } from './inputs.js';

/**
 * @typedef {{type: string, message: string, defaultPrompt: string}} PageDialog
 * @typedef {{index: number, label: string, group?: string, selected?: boolean, disabled?: boolean}} Choice
 */

/** @param {PageDialog} asked */
export function pageDialog({ type, message, defaultPrompt }) {
  const answer = (/** @type {boolean} */ yes) => {
    send('answer', { yes, text: /** @type {HTMLInputElement | null} */ (byId('prompt'))?.value });
    focusKeys();
  };
  return h(
    'div.page-dialog',
    {
      key: `${type} ${message} ${defaultPrompt}`,
      role: 'alertdialog',
      ariaLabel: 'The page asks',
      onkeydown(/** @type {KeyboardEvent} */ event) {
        if (event.isComposing || (event.key !== 'Escape' && (event.key !== 'Enter' || event.target !== byId('prompt')))) return;
        event.preventDefault();
        answer(event.key === 'Enter');
      },
    },
    h('p.quiet', {}, 'The page says'),
    h('p', {}, type === 'beforeunload' ? 'Leave this page? Changes may not be saved.' : message),
    type === 'prompt' && h('input', { id: 'prompt', value: defaultPrompt, ariaLabel: 'Your answer', autocomplete: 'off', autocapitalize: 'off' }),
    h('div.buttons', {}, type !== 'alert' && button('Cancel', () => answer(false)), button('OK', () => answer(true), { id: 'ok', className: 'main' })),
  );
}

export function focusDialog() {
  const box = byId('prompt') ?? byId('ok');
  box.focus();
  if (box instanceof HTMLInputElement) box.select();
}

/**
 * The options of a `<select>`. The keys stay with the tab, whose list moves by arrows and by first letters.
 * @param {Choice[]} choices
 */
export function optionList(choices) {
  const rows = choices.flatMap(({ index, label, group, selected, disabled }, at) => {
    // The second half of a double click on the <select> lands here.
    const onclick = (/** @type {MouseEvent} */ { detail }) => disabled || detail > 1 || give({ kind: 'choose', index, text: label });
    return [
      group && group !== choices[at - 1]?.group && h('li.quiet', { key: `group ${index}`, role: 'presentation' }, group),
      h('li', { key: index, role: 'option', ariaSelected: String(Boolean(selected)), ariaDisabled: String(Boolean(disabled)), onclick }, label || '\u00a0'),
    ];
  });
  return h(
    'div.options',
    { key: 'options', ...keepFocus },
    h('header', {}, h('p.quiet', {}, 'Choose one, or type its first letters'), button('×', () => give({ kind: 'dismiss' }), { className: 'dismiss', ariaLabel: 'Close the list' })),
    h('ul', { role: 'listbox', ariaLabel: "The page's options" }, rows),
  );
}

export const showChosen = () => document.querySelector('.options [aria-selected="true"]')?.scrollIntoView({ block: 'nearest' });
