// The first view: what needs the person, and a card for each session.
import { actionButton, closeTabs, takeBack } from './actions.js';
import { chromeOf } from './agent.js';
import { button, changed, empty, h } from './dom.js';
import { gateRows } from './incidents.js';
import { askRow, isAbout, problemRow } from './needs.js';
import { screen } from './pictures.js';
import { openStage } from './takeover.js';
import { count, number, place, since, spaced } from './words.js';

/** @import {Session, State, Status, Tab} from './agent.js' */

const MOODS = ['asking', 'working', 'paused', 'idle'];
/** With more sessions than this, the cards are smaller and can be searched. */
const CROWD = 12;

const filter = { mood: '', text: '' };

/** @type {(session: Session, status: Status) => string} */
const moodOf = ({ name, paused, working }, { asks }) => (asks.some(({ session }) => session === name) ? 'asking' : paused ? 'paused' : working ? 'working' : 'idle');

/** A session's tabs, with the one that it is working in first. */
const tabsOf = (/** @type {string} */ name, /** @type {State} */ { tabs }) =>
  tabs.filter(({ session }) => session === name).sort((a, b) => Number(b.current) - Number(a.current));

/** @param {State} state */
export function nowView(state) {
  const { status } = state;
  const crowd = status.sessions.length > CROWD;
  const text = crowd ? filter.text.trim().toLowerCase() : '';
  const chosen = status.sessions.filter((session) => {
    const words = [session.name, ...tabsOf(session.name, state).flatMap(({ title, url }) => [title, url])];
    return (!filter.mood || moodOf(session, status) === filter.mood) && words.some((some) => some.toLowerCase().includes(text));
  });
  const size = crowd ? 'crowd' : status.sessions.length === 1 ? 'solo' : '';
  return [
    h('ul.needs', { key: 'needs', ariaLabel: 'Waiting for you', ariaLive: 'polite' }, needs(state)),
    toolbar(status, crowd),
    chosen.length ? h(`ul.cards.${size}`, { key: 'cards', ariaLabel: 'Sessions' }, chosen.map((session) => card(session, state))) : nothing(status),
    otherGrants(status),
  ];
}

/** @param {State} state */
function needs(state) {
  const asks = state.status.asks.map((ask) => {
    const tabs = tabsOf(ask.session, state);
    const tab = tabs.find((tab) => isAbout(ask, tab)) ?? tabs[0];
    return askRow(ask, { help: tab && button('Take over', () => openStage(tab, true), { className: 'main', ariaLabel: `Take over to help ${ask.session}` }) });
  });
  return [...asks, ...state.status.problems.map(problemRow), ...gateRows(state.status)];
}

/** What stands in for the cards while Chrome is in one of these states. */
const WITHOUT_CHROME = new Map([
  ['stopped', ['Chrome is stopped', 'No session can browse until you start it. Their tabs come back with it.']],
  ['starting', ['Chrome is starting', 'Sessions and their tabs come back with it.']],
  ['signin', ['Chrome is open for signing in', 'No session can browse until you run `tabwarden signin --done`']],
]);

/** @param {Status} status */
function nothing({ sessions, ready, chrome }) {
  if (sessions.length) return empty('No session matches', 'Choose “All”, or search for something else.');
  const [title, advice] = WITHOUT_CHROME.get(chrome.state) ?? ['Chrome is not ready', 'Its tabs cannot be listed now. `tabwarden doctor` says why.'];
  if (!ready) return empty(title, advice);
  return empty(
    'No agent is using Chrome',
    'Each session gets a card here, with a live picture of its tabs. Yours are never shown.',
    'Give your Claude chats a browser with `tabwarden setup --apply`, or try it now with `tabwarden open https://example.com --session demo`',
  );
}

/** @type {(grant: {session: string, site: string}, text: string) => import('./dom.js').Sketch} */
const grantRow = ({ session, site }, text) =>
  h('p.grant', { key: `${session} ${site}` }, h('span', {}, text), actionButton('Withdraw', { verb: 'withdraw', session, site }, { ariaLabel: `Withdraw ${site} from ${session}` }));

/** A yes holds whether or not its session has a card. */
function otherGrants(/** @type {Status} */ { grants, sessions }) {
  const rows = (grants ?? []).filter(({ session }) => !sessions.some(({ name }) => name === session)).map((grant) => grantRow(grant, `${grant.session} may ${allowed(grant)}`));
  return rows.length > 0 && h('section.grants', { key: 'grants' }, h('h2', {}, 'Allowed for sessions that are not here now'), rows);
}

/**
 * @param {Status} status
 * @param {boolean} crowd
 */
function toolbar(status, crowd) {
  const chip = (/** @type {string} */ mood) => {
    const total = status.sessions.filter((session) => !mood || moodOf(session, status) === mood).length;
    const properties = { key: mood, ariaPressed: String(filter.mood === mood), onclick: () => ((filter.mood = mood), changed()) };
    return (total > 0 || filter.mood === mood) && h('button.chip', properties, mood && h(`span.dot.${mood}`), mood ? `${total} ${mood}` : `All ${total}`);
  };
  const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) => ((filter.text = target.value), changed());
  return h(
    'div.toolbar',
    { key: 'toolbar' },
    (status.sessions.length > 1 || filter.mood) && h('div.chips', { role: 'group', ariaLabel: 'Filter by state' }, ['', ...MOODS].map(chip)),
    crowd && h('input', { id: 'search', type: 'search', placeholder: 'Search ( / )', ariaLabel: 'Search sessions and tabs', value: filter.text, oninput }),
    h('p.facts.quiet', {}, facts(status).map((fact) => h('span', {}, fact))),
    status.chrome.state === 'stopped' && actionButton('Start Chrome', { verb: 'keep-running', on: true }, { className: 'main' }),
    status.paused ? actionButton('Resume all', { verb: 'resume' }, { className: 'main' }) : actionButton('Pause all', { verb: 'pause' }),
  );
}

/** @param {Status} status */
function facts({ chrome, gate0, tabs }) {
  const memory = chrome.memory_bytes ? `, ${(chrome.memory_bytes / 1e9).toFixed(1)} GB` : '';
  return [
    chrome.state === 'running' && chrome.since ? `Chrome up ${since(chrome.since)}${memory}` : `Chrome: ${spaced(chrome.state)}`,
    ...(gate0.last ? [`Gate 0 today: ${number(gate0.passes_today)} passed, ${number(gate0.failures_today)} failed`] : []),
    `${count(tabs.yours, 'tab')} of yours`,
  ];
}

/**
 * @param {Session} session
 * @param {State} state
 */
function card(session, state) {
  const { name } = session;
  const [mood, tabs] = [moodOf(session, state.status), tabsOf(name, state)];
  const [lead, ...others] = tabs;
  const { ready, chrome } = chromeOf(state.status, session);
  const presence = session.clients + session.chats > 0 ? '' : ', no client';
  const grants = (state.status.grants ?? []).filter((grant) => grant.session === name);
  return h(
    `li.card.${mood}`,
    { key: name, ariaLabel: name },
    h(
      'header',
      {},
      h('h2.name', {}, name),
      h('span.quiet.line', {}, (session.profile ? `in ${session.profile}, ` : '') + count(tabs.length, 'tab') + presence),
      h('span.mood', {}, h(`span.dot.${mood}`), mood === 'asking' && session.paused ? 'asking, paused' : mood),
    ),
    h('div.tabs', {}, lead ? thumbnail(lead) : h('p.none.quiet', {}, ready || chrome.state === 'closed' ? 'No tab is open' : 'Chrome is not ready'), others.length > 0 && h('div.others', {}, others.map(thumbnail))),
    h('div.caption', {}, h('p.line', {}, lead?.title || '\u00a0'), h('p.line.quiet', {}, place(lead?.url ?? '') || '\u00a0')),
    grants.map((grant) => grantRow(grant, `May ${allowed(grant)}`)),
    h('footer', {}, cardButtons(session, tabs)),
  );
}

/** @param {Tab} tab */
function thumbnail(tab) {
  const mark = tab.private ? 'private' : tab.unloaded && 'unloaded';
  return h(
    'button.thumbnail',
    { key: tab.target, title: tab.title, ariaLabel: `Watch ${tab.title}`, onclick: () => openStage(tab, false) },
    screen(tab),
    mark && h('span.mark', {}, mark),
    h('span.title.line', {}, tab.title),
  );
}

/**
 * @param {Session} session
 * @param {Tab[]} tabs
 */
function cardButtons({ name, paused }, tabs) {
  const about = (/** @type {string} */ label, disabled = false) => ({ ariaLabel: `${label}: ${name}`, disabled });
  const toggle = paused ? 'Resume' : 'Pause';
  const shared = tabs.filter((tab) => !tab.private);
  return [
    button('Take over', () => openStage(tabs[0], true), { className: 'first', ...about('Take over', !tabs.length) }),
    actionButton('Show', { verb: 'show', session: name }, { title: 'Bring its tab to the front of Chrome', ...about('Show', !shared.length) }),
    actionButton(toggle, { verb: toggle.toLowerCase(), session: name }, about(toggle)),
    button('Take back', () => takeBack(shared), about('Take back', !shared.length)),
    button('Close', () => closeTabs(tabs), about('Close', !tabs.length)),
  ];
}

const allowed = (/** @type {{site: string, writes?: string}} */ { site, writes }) => (writes ? `send ${site} writes like ${writes}` : `use ${site}`);
