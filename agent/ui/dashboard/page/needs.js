// What waits for the person: asks, problems, and a failing Gate 0.
import { act, actionButton } from './actions.js';
import { button, h, prose } from './dom.js';
import { gateRows } from './incidents.js';
import { paint } from './reading.js';
import { since } from './words.js';

/** @import {Ask, Problem, Status, Tab, Write} from './agent.js' */
/** @import {Child} from './dom.js' */

export const countNeeds = (/** @type {Status} */ status) => status.asks.length + status.problems.length + gateRows(status).length;

/** @type {(ask: Ask, tab: Tab) => boolean} */
export const isAbout = (ask, { session, id, target }) => ask.session === session && (ask.target ? ask.target === target : ask.tab === id);

/**
 * @param {string} kind
 * @param {string} key
 * @param {Child[]} headline
 * @param {Child[]} detail
 * @param {Child[]} buttons
 */
const need = (kind, key, headline, detail, buttons) =>
  h(`li.need.${kind}`, { key }, h('div', {}, h('p.headline', {}, headline), h('p.quiet', {}, detail)), h('div.buttons', {}, buttons));

/**
 * @param {Ask} ask
 * @param {{help?: Child, before?: () => Promise<boolean>}} options a button that leads to the tab; what must succeed before an answer
 */
export function askRow(ask, { help, before }) {
  if (ask.write) return writeRow(ask, ask.write);
  const { id, session, message, site, since: asked } = ask;
  const answer = async (/** @type {boolean} */ no) => {
    if (before && !(await before())) return;
    await act({ verb: 'done', ask: id, session, site, no });
  };
  const who = h('strong', {}, session);
  return need(
    'asking',
    `ask ${id}`,
    site ? [who, ' asks to use ', h('strong', {}, site), ', signed in as you.'] : [who, ' asks: ', message],
    [`Waiting for ${since(asked)}`],
    [
      button('No', () => answer(true), { ariaLabel: `No to ${session}` }),
      // A page can raise an ask for a site at any moment, just where the person is about to click.
      button(site ? 'Allow for this session' : 'Done', () => answer(false), { className: site ? 'main wary' : help ? '' : 'main' }),
      !site && help,
    ],
  );
}

/** @type {WeakSet<Element>} */
const painted = new WeakSet();

function paintAsk(/** @type {number} */ id) {
  for (const canvas of /** @type {NodeListOf<HTMLCanvasElement>} */ (document.querySelectorAll(`canvas.ask-${id}`))) {
    if (!painted.has(canvas)) paint(canvas, 'ask-picture', id);
    painted.add(canvas);
  }
}

/** @type {(ask: Ask, write: Write) => ReturnType<typeof h>} */
function writeRow({ id, session, since: asked }, { method, place, label, pictured, fields = [] }) {
  const yes = (/** @type {string} */ text, reach = {}, className = 'wary') => button(text, () => act({ verb: 'done', ask: id, session, ...reach }), { className });
  if (pictured) requestAnimationFrame(() => paintAsk(id));
  return h(
    'li.need.asking.write',
    { key: `ask ${id}` },
    h(
      'div',
      {},
      h('p.headline', {}, h('strong', {}, session), ' asks to send ', h('strong', {}, label ? `“${label}”` : 'a change'), ', signed in as you.'),
      h('p.quiet', {}, `${method} ${place} · waiting for ${since(asked)}`),
      h('dl', { tabIndex: 0, ariaLabel: "The form's fields" }, fields.flatMap(({ name, value }) => [h('dt', {}, name), h('dd', {}, value)])),
    ),
    pictured && h(`canvas.ask-${id}`, { key: 'picture', role: 'img', ariaLabel: 'The tab, as it was then' }),
    h(
      'div.buttons',
      {},
      button('No', () => act({ verb: 'done', ask: id, session, no: true }), { ariaLabel: `No to ${session}` }),
      method === 'POST' && yes('Always allow this path', { always: true }),
      method !== 'WebSocket' && yes('Writes like this, for this chat', { like: true }),
      yes(method === 'WebSocket' ? 'Allow for this chat' : 'Send this once', {}, 'main wary'),
    ),
  );
}

export const problemRow = (/** @type {Problem} */ { code, message, fix, repair, profile }) =>
  need('problem', `${code} ${message}`, [message], prose(fix), [repair && actionButton(repair, { verb: 'repair', problem: code, profile }, { className: 'main' })]);
