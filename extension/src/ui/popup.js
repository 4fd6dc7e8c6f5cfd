// The toolbar popup. Titles, names and messages are untrusted, so they only ever become text nodes.

/** @type {(selector: string, within?: ParentNode) => HTMLElement} */
const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));
const copyOf = (/** @type {string} */ template) => document.importNode(/** @type {HTMLTemplateElement} */ (find(template)).content, true);
const count = (/** @type {number} */ n, /** @type {string} */ thing) => `${n} ${thing}${n === 1 ? '' : 's'}`;

const [current] = await chrome.tabs.query({ active: true, currentWindow: true });
const PINNED = 'This tab is pinned, and Chrome cannot put a pinned tab in a group. Unpin it to give it to a session.';
const REFRESH_MS = 500;
/** A page can raise an ask at any moment, so a yes counts only once the list has stood still this long. */
const STILL_MS = 600;

let drawn = '';
let actsAnswered = 0;
let listed = { asks: '', since: 0 };
let answeredAt = -Infinity;

/** @param {import('./handover.js').Request} request */
async function send(request) {
  const [acts, before] = [request.action !== 'look', actsAnswered];
  /** @type {import('./handover.js').Reply} */
  const { error, ...state } = await chrome.runtime.sendMessage({ tabId: current.id, ...request });
  if (acts) actsAnswered++;
  else if (before !== actsAnswered) return; // What it saw may be older than what is drawn.
  if (error || acts) find('#notice').textContent = error ?? '';
  // A look may have drawn this change already, and taken away the control that had the focus.
  if (drawn === JSON.stringify(state) && (!acts || document.activeElement?.matches('body :not([hidden])'))) return;
  const [first, focused] = [!drawn, document.activeElement?.id];
  drawn = JSON.stringify(state);
  draw(state);
  // A control that is drawn again keeps the focus, so that a key on its way acts on what the person chose.
  const again = focused ? document.getElementById(focused) : null;
  if (again && !again.hidden) again.focus();
  else if (find('#site').contains(document.activeElement)) return;
  // A second Enter after an answer must not give the tab away.
  else if (request.action === 'done' || request.action === 'refuse') find('#name').focus();
  else if (first || acts) find('#take-back:not([hidden]), .give:not([hidden]), #name').focus();
}

/** @param {{tabId: number} | {session: string, ask: number}} place */
async function goTo(place) {
  await send({ action: 'show', ...place });
  if (!find('#notice').textContent) close();
}

/** @param {import('./handover.js').Reply} reply */
function draw({ sessions, asks, keptOff, confirm, pictures, profile }) {
  const owner = sessions.find(({ tabs }) => tabs.some(({ id }) => id === current.id));
  find('#owner').textContent = owner ? `This tab belongs to “${owner.name}”` : 'This tab is yours';
  find('#title').textContent = current.title ?? '';
  Object.assign(find('#profile'), { textContent: `Profile: ${profile}`, hidden: !profile });
  find('#take-back').hidden = !owner;
  find('#new').hidden = current.pinned;
  const ids = asks.map(({ id }) => id).join();
  if (!`${ids},`.startsWith(listed.asks && `${listed.asks},`)) answeredAt = performance.now();
  if (ids !== listed.asks) listed = { asks: ids, since: performance.now() };
  find('#asks').replaceChildren(...asks.map((ask) => (ask.write ? drawWriteAsk(ask, ask.write, pictures[ask.id]) : ask.site ? drawSiteAsk(ask) : drawAsk(ask))));
  drawSite(keptOff, confirm);
  find('#sessions').replaceChildren(...sessions.map((session) => drawSession(session, !current.pinned && session !== owner)));
}

/** @param {import('../settings.js').Ask} ask */
function drawAsk({ id, session, message }) {
  const item = copyOf('#ask');
  find('strong', item).textContent = `${session} asks`;
  find('p', item).textContent = message;
  Object.assign(find('.show', item), { id: `show ask ${id}`, ariaLabel: `Show the tab of ${session}`, onclick: () => goTo({ session, ask: id }) });
  Object.assign(find('.main', item), { id: `done ${id}`, ariaLabel: `Done: ${session} may carry on`, onclick: () => send({ action: 'done', ask: id }) });
  return item;
}

/** @param {import('../settings.js').Ask} ask */
function drawSiteAsk({ id, session, site = '' }) {
  const item = copyOf('#site-ask');
  find('.who', item).textContent = session;
  find('.site', item).textContent = site;
  const allow = () => performance.now() - listed.since >= STILL_MS && send({ action: 'done', ask: id, session, site });
  Object.assign(find('.main', item), { id: `allow ${id}`, ariaLabel: `Allow for this session: ${session} may use ${site}`, onclick: allow });
  Object.assign(find('.no', item), {
    id: `refuse ${id}`,
    ariaLabel: `No: ${session} may not use ${site}`,
    onclick: () => send({ action: 'refuse', ask: id, session, site }),
  });
  return item;
}

/** @type {(ask: import('../settings.js').Ask, write: import('../settings.js').Write, picture: string | null) => DocumentFragment} */
function drawWriteAsk({ id, session }, { method, place, label, fields = [] }, picture) {
  const item = copyOf('#write-ask');
  const cell = (/** @type {string} */ tag, /** @type {string} */ textContent) => Object.assign(document.createElement(tag), { textContent });
  find('.who', item).textContent = session;
  find('.label', item).textContent = label ? `“${label}”` : 'a change';
  find('code', item).textContent = `${method} ${place}`;
  find('dl', item).append(...fields.flatMap(({ name, value }) => [cell('dt', name), cell('dd', value)]));
  Object.assign(find('img', item), picture ? { src: `data:image/jpeg;base64,${picture}` } : { hidden: true });
  const yes = (/** @type {object} */ reach) => () => performance.now() - listed.since >= STILL_MS && send({ action: 'done', ask: id, session, ...reach });
  Object.assign(find('.main', item), { id: `once ${id}`, onclick: yes({}), ...(method === 'WebSocket' && { textContent: 'Allow for this chat' }) });
  Object.assign(find('.like', item), { id: `like ${id}`, onclick: yes({ like: true }), hidden: method === 'WebSocket' });
  Object.assign(find('.always', item), { id: `always ${id}`, onclick: yes({ always: true }), hidden: method !== 'POST' });
  Object.assign(find('.no', item), { id: `refuse ${id}`, onclick: () => send({ action: 'refuse', ask: id, session }) });
  return item;
}

/** The host of an address as the site rules write it, or '' if it has none. */
function hostOf(address = '') {
  const url = URL.parse(address);
  if (url?.protocol === 'file:') return 'file://';
  return url?.protocol.startsWith('http') ? url.hostname.replace(/\.+$/, '') : '';
}

/** @type {(keptOff: string[], confirm: string[]) => void} */
function drawSite(keptOff, confirm) {
  const host = hostOf(current.url);
  const [site, asking] = [keptOff, confirm].map((sites) => sites.find((site) => host === site || host.endsWith(`.${site}`)));
  const hadFocus = find('#site').contains(document.activeElement);
  find('#site').hidden = !host;
  Object.assign(find('#site-name'), { textContent: site ? `Agents are kept off ${site}` : host, className: site ? '' : 'line quiet' });
  Object.assign(find('#keep-off'), { hidden: Boolean(site), onclick: () => send({ action: 'keep-off', url: host === 'file://' ? host : `http://${host}` }) });
  Object.assign(find('#let-on'), { hidden: !site, ariaLabel: `Undo: stop keeping agents off ${site}`, onclick: () => send({ action: 'let-on', site }) });
  Object.assign(find('#confirm'), {
    hidden: Boolean(site) || host === 'file://',
    textContent: asking ? `Stop asking before changes on ${asking}` : 'Ask before agents change anything here',
    onclick: () => send(asking ? { action: 'unconfirm', site: asking } : { action: 'confirm', url: `http://${host}` }),
  });
  if (hadFocus && document.activeElement !== find('#confirm')) find('#site button:not([hidden])').focus();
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

// Once an ask has gone, a click that was meant for it lands on whatever has moved up.
addEventListener('click', (event) => (event.detail > 1 || (event.detail && performance.now() - answeredAt < STILL_MS)) && event.stopPropagation(), { capture: true });

find('#take-back').onclick = () => send({ action: 'release' });
find('#dashboard').onclick = () => send({ action: 'dashboard' });
find('#new').onsubmit = (event) => {
  event.preventDefault();
  send({ action: 'give', session: /** @type {HTMLInputElement} */ (find('#name')).value.trim() });
};

find('#pinned').textContent = current.pinned ? PINNED : '';
await send({ action: 'look' });
setInterval(() => send({ action: 'look' }), REFRESH_MS);

export {};
