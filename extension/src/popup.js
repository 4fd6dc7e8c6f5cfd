// The toolbar popup. Titles, names and messages are untrusted, so they only ever become text nodes.

/** @type {(selector: string, within?: ParentNode) => HTMLElement} */
const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));
const copyOf = (/** @type {string} */ template) => document.importNode(/** @type {HTMLTemplateElement} */ (find(template)).content, true);
const count = (/** @type {number} */ n, /** @type {string} */ thing) => `${n} ${thing}${n === 1 ? '' : 's'}`;

const [current] = await chrome.tabs.query({ active: true, currentWindow: true });
const PINNED = 'This tab is pinned, and Chrome cannot put a pinned tab in a group. Unpin it to give it to a session.';
const REFRESH_MS = 500;

let drawn = '';

/** @param {import('./handover.js').Request} request */
async function send(request) {
  /** @type {import('./handover.js').Reply} */
  const { error, ...state } = await chrome.runtime.sendMessage({ tabId: current.id, ...request });
  if (error || request.action !== 'look') find('#notice').textContent = error ?? '';
  if (drawn === JSON.stringify(state)) return;
  const [first, focused] = [!drawn, document.activeElement?.id];
  drawn = JSON.stringify(state);
  draw(state);
  // A control that is drawn again keeps the focus, so that a key on its way acts on what the person chose.
  const again = focused ? document.getElementById(focused) : null;
  if (again && !again.hidden) again.focus();
  else if (first || request.action !== 'look') find('#take-back:not([hidden]), .give:not([hidden]), #name').focus();
}

/** @param {{tabId: number} | {session: string}} place */
async function goTo(place) {
  await send({ action: 'show', ...place });
  if (!find('#notice').textContent) close();
}

/** @param {import('./handover.js').Reply} reply */
function draw({ sessions, asks }) {
  const owner = sessions.find(({ tabs }) => tabs.some(({ id }) => id === current.id));
  find('#owner').textContent = owner ? `This tab belongs to “${owner.name}”` : 'This tab is yours';
  find('#title').textContent = current.title ?? '';
  find('#take-back').hidden = !owner;
  find('#new').hidden = current.pinned;
  find('#asks').replaceChildren(...asks.map(drawAsk));
  find('#sessions').replaceChildren(...sessions.map((session) => drawSession(session, !current.pinned && session !== owner)));
}

/** @param {import('./settings.js').Ask} ask */
function drawAsk({ id, session, message }) {
  const item = copyOf('#ask');
  find('strong', item).textContent = `${session} asks`;
  find('p', item).textContent = message;
  Object.assign(find('.show', item), { id: `show ask ${id}`, ariaLabel: `Show the tab of ${session}`, onclick: () => goTo({ session }) });
  Object.assign(find('.main', item), { id: `done ${id}`, ariaLabel: `Done: ${session} may carry on`, onclick: () => send({ action: 'done', ask: id }) });
  return item;
}

/**
 * @param {import('./handover.js').Session} session
 * @param {boolean} canGive
 */
function drawSession({ name, state, connected, paused, tabs, privateTabs }, canGive) {
  const item = copyOf('#session');
  find('h2', item).textContent = name;
  const facts = [count(tabs.length, 'tab'), privateTabs && `${privateTabs} private`, connected && 'connected'];
  find('.facts', item).textContent = `${facts.filter(Boolean).join(' · ')} · `;
  Object.assign(find('.state', item), { textContent: state, className: `state ${state}` });
  const toggle = paused ? 'Resume' : 'Pause';
  Object.assign(find('.pause', item), {
    id: `pause ${name}`,
    textContent: toggle,
    ariaLabel: `${toggle} ${name}`,
    onclick: () => send({ action: paused ? 'resume' : 'pause', session: name }),
  });
  Object.assign(find('.give', item), {
    id: `give ${name}`,
    hidden: !canGive,
    ariaLabel: `Give this tab to ${name}`,
    onclick: () => send({ action: 'give', session: name }),
  });
  for (const { id, title } of tabs)
    find('.tabs', item).append(
      Object.assign(document.createElement('button'), {
        id: `show ${id}`,
        className: 'line',
        textContent: title,
        ariaCurrent: String(id === current.id),
        onclick: () => goTo({ tabId: id }),
      }),
    );
  return item;
}

find('#take-back').onclick = () => send({ action: 'release' });
find('#new').onsubmit = (event) => {
  event.preventDefault();
  send({ action: 'give', session: /** @type {HTMLInputElement} */ (find('#name')).value.trim() });
};

find('#pinned').textContent = current.pinned ? PINNED : '';
await send({ action: 'look' });
setInterval(() => send({ action: 'look' }), REFRESH_MS);

export {};
