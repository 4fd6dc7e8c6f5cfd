// The page's line to the agent: getting in, staying connected, and asking. See ../guard.go and ../socket.go.
import { changed } from './dom.js';

/**
 * @typedef {{name: string, profile?: string, tabs: number, private: number, clients: number, chats: number, paused: boolean, taken_over?: boolean, working: boolean}} Session
 * @typedef {{method: string, place: string, label?: string, pictured?: boolean, fields?: {name: string, value: string}[]}} Write
 * @typedef {{id: number, session: string, message: string, since: string, site?: string, write?: Write, tab?: number, target?: string}} Ask
 * @typedef {{code: string, message: string, fix: string, repair?: string, profile?: string}} Problem
 * @typedef {{target: string, id: number, profile?: string, session: string, title: string, url: string, private: boolean, unloaded: boolean, current: boolean}} Tab
 * @typedef {object} Status as `tabwarden status --json` prints it
 * @property {boolean} ready
 * @property {boolean} paused
 * @property {{state: string, pid: number, since?: string, memory_bytes?: number}} chrome
 * @property {({name: string} & Pick<Status, 'ready' | 'chrome'>)[]} [profiles]
 * @property {{yours: number}} tabs
 * @property {Session[]} sessions
 * @property {Ask[]} asks
 * @property {{session: string, site: string, writes?: string}[] | null} grants
 * @property {Problem[]} problems
 * @property {{last: {reason: string, job_failed: boolean} | null, incidents: import('./incidents.js').Incident[] | null, passes_today: number, failures_today: number, failures_in_a_row: number, failing: boolean}} gate0
 * @typedef {{machine: string, zone: {name: string, offset: string}, status: Status, tabs: Tab[]}} State
 */

/**
 * The state of the Chrome that a tab or a session is in.
 * @type {(status: Status, place?: {profile?: string}) => Pick<Status, 'ready' | 'chrome'>}
 */
export const chromeOf = (status, place) => status.profiles?.find(({ name }) => name === place?.profile) ?? status;

const NO_KEY = 4401;
const TOO_MANY = 4429;
/** After any other close, a session that is taken over waits only as long as a reload takes. */
const CUT_OFF = 4000;
const RETRY_MS = 1000;
/** The agent speaks every five seconds. A dead tunnel just goes quiet. */
const SILENCE_MS = 15_000;
const TICKET = /^#(\w+-[\w-]*)$/;

export const agent = {
  /** @type {'connecting' | 'connected' | 'away' | 'locked'} */
  line: 'connecting',
  /** Why it is locked, or has been turned away, if the agent has said. */
  why: '',
  /** @type {State | undefined} the last that was heard */
  state: undefined,
  heardAt: 0,
};

/** @type {Map<string, ((value: any) => void)[]>} */
const listeners = new Map();
/** @type {WebSocket | undefined} */
let socket;
let ticket = '';
let timer = 0;

/**
 * Listens for one type of the agent's messages, or for `connected` or `picture`.
 * @param {string} type
 * @param {(value: any) => void} listener
 */
export const on = (type, listener) => listeners.set(type, [...(listeners.get(type) ?? []), listener]);

const emit = (/** @type {string} */ type, /** @type {unknown} */ value) => listeners.get(type)?.forEach((listener) => listener(value));

/**
 * Sends a message, or drops it if the agent is away.
 * @param {string} type
 * @param {object} [fields]
 */
export function send(type, fields) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ type, ...fields }));
}

/**
 * @param {string} route
 * @param {unknown} body
 * @returns {Promise<any>}
 */
export async function call(route, body, pass = sessionStorage.getItem('key')) {
  const request = { method: 'POST', headers: { Authorization: `Bearer ${pass}` }, body: JSON.stringify(body) };
  const response = await fetch(`api/${route}`, request).catch(() => Promise.reject(new Error('the agent does not answer')));
  if (!response.ok) throw new Error((await response.text()).trim(), { cause: response.status });
  return response.json();
}

/** Takes the ticket out of the address, if it has one, and connects. */
export function enter() {
  const found = location.hash.match(TICKET)?.[1];
  if (found) history.replaceState(null, '', location.pathname);
  else if (agent.line !== 'connecting' || timer) return;
  ticket = found ?? '';
  connect();
}

/**
 * @param {typeof agent.line} line
 * @param {string} why
 */
function hangUp(line, why = '') {
  if (socket) socket.onclose = socket.onmessage = socket.onopen = null;
  socket?.close(CUT_OFF);
  socket = undefined;
  clearTimeout(timer);
  if (line === 'away') timer = setTimeout(connect, RETRY_MS);
  Object.assign(agent, { line, why }, line === 'locked' && { state: undefined });
  changed();
}

function expectWord() {
  clearTimeout(timer);
  timer = setTimeout(hangUp, SILENCE_MS, 'away');
}

async function connect() {
  hangUp(agent.line === 'away' ? 'away' : 'connecting', agent.why);
  expectWord();
  try {
    if (ticket) sessionStorage.setItem('key', await call('enter', null, ticket));
  } catch (error) {
    const { cause, message } = /** @type {Error} */ (error);
    if (!cause) return hangUp('away');
    if (!sessionStorage.getItem('key')) return hangUp('locked', message);
  }
  ticket = '';
  const key = sessionStorage.getItem('key');
  if (!key) return hangUp('locked');
  socket = new WebSocket(new URL('api/socket', location.href.replace(/^http/, 'ws')));
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => socket?.send(key);
  socket.onmessage = ({ data }) => hear(data);
  socket.onclose = ({ code, reason }) => {
    if (code !== NO_KEY) return hangUp('away', code === TOO_MANY ? reason : '');
    sessionStorage.removeItem('key');
    hangUp('locked', 'this page has been shut out, as its address has been revoked');
  };
}

/** @param {string | ArrayBuffer} data */
function hear(data) {
  expectWord();
  agent.heardAt = Date.now();
  if (typeof data !== 'string') return emit('picture', new Uint8Array(data));
  const { type, value } = JSON.parse(data);
  if (type !== 'state') return emit(type, value);
  const back = agent.line !== 'connected';
  Object.assign(agent, { line: 'connected', why: '', state: value });
  if (back) emit('connected', undefined);
  changed();
}
