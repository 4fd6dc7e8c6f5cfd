// The toolbar popup. Titles and names are untrusted, so they only ever become text nodes.

/** @type {(selector: string, within?: ParentNode) => HTMLElement} */
const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));

const [current] = await chrome.tabs.query({ active: true, currentWindow: true });
const PINNED = 'This tab is pinned, and Chrome cannot put a pinned tab in a group. Unpin it to give it to a session.';

/** @param {import('./handover.js').Request} request */
async function send(request) {
  draw(await chrome.runtime.sendMessage({ tabId: current.id, ...request }));
}

/** @param {import('./handover.js').Reply} reply */
function draw({ sessions, error }) {
  const owner = sessions.find(({ tabs }) => tabs.some(({ id }) => id === current.id));
  find('#owner').textContent = owner ? `This tab belongs to “${owner.name}”` : 'This tab is yours';
  find('#title').textContent = current.title ?? '';
  find('#notice').textContent = current.pinned ? PINNED : (error ?? '');
  find('#take-back').hidden = !owner;
  find('#new').hidden = current.pinned;
  find('#sessions').replaceChildren(...sessions.map((session) => drawSession(session, !current.pinned && session !== owner)));
  if (!error) find('button:not([hidden])').focus();
}

/**
 * @param {import('./handover.js').Session} session
 * @param {boolean} canGive
 */
function drawSession({ name, connected, tabs }, canGive) {
  const item = document.importNode(/** @type {HTMLTemplateElement} */ (find('#session')).content, true);
  find('h2', item).textContent = name;
  find('span', item).textContent = `${tabs.length} ${tabs.length === 1 ? 'tab' : 'tabs'}${connected ? ' · connected' : ''}`;
  Object.assign(find('.give', item), {
    hidden: !canGive,
    ariaLabel: `Give this tab to ${name}`,
    onclick: () => send({ action: 'give', session: name }),
  });
  for (const { id, title, url } of tabs)
    find('.tabs', item).append(
      Object.assign(document.createElement('button'), {
        className: 'line',
        textContent: title || url,
        ariaCurrent: String(id === current.id),
        onclick: () => send({ action: 'show', tabId: id }).then(() => close()),
      }),
    );
  return item;
}

find('#take-back').onclick = () => send({ action: 'release' });
find('#new').onsubmit = (event) => {
  event.preventDefault();
  send({ action: 'give', session: /** @type {HTMLInputElement} */ (find('#name')).value.trim() });
};

await send({ action: 'look' });

export {};
