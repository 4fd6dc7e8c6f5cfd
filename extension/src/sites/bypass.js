// Keeps closed sites' service workers from sessions' tabs while the agent is away. Only a debugger can,
// and Chrome shows a bar for one that is an extension's. See agent/sites/fence/bypass.go.
import { offer } from '../commands.js';
import { whenAgentLeaves } from '../presence.js';

const SPARED = 'sessions with no closed worker 1';

/** @type {string[] | undefined} the sessions that needed none of this, when the agent last said */
let spared;
let agentDoesIt = false;
/** @type {Map<number, string>} the session of each tab that has site rules */
let fenced = new Map();
/** @type {Set<number>} */
const attached = new Set();

/** @type {Promise<unknown>} */
let queue = Promise.all([chrome.storage.local.get(SPARED), chrome.debugger.getTargets()]).then(async ([kept, targets]) => {
  spared ??= /** @type {string[] | undefined} */ (kept[SPARED]);
  await Promise.all(targets.map(({ tabId, attached }) => tabId && attached && detach(tabId))); // An earlier worker may have left some.
});

const detach = (/** @type {number} */ tabId) => chrome.debugger.detach({ tabId }).catch(() => {}); // It is not ours, or has closed.

async function attach(/** @type {number} */ tabId) {
  await chrome.debugger.attach({ tabId }, '1.3');
  attached.add(tabId);
  // A busy page answers late, but Chrome itself has heard at once.
  const send = (/** @type {string} */ method, /** @type {{}} */ params) => void chrome.debugger.sendCommand({ tabId }, method, params).catch(() => {});
  send('Network.enable', { maxTotalBufferSize: 1, maxResourceBufferSize: 1, maxPostDataSize: 1 });
  send('Network.setBypassServiceWorker', { bypass: true });
}

function follow() {
  queue = queue.then(() => {
    const wanted = new Set([...fenced].filter(([, session]) => !agentDoesIt && spared && !spared.includes(session)).map(([tabId]) => tabId));
    const [more, fewer] = [wanted.difference(attached), attached.difference(wanted)];
    for (const tabId of fewer) attached.delete(tabId);
    return Promise.allSettled([...[...more].map(attach), ...[...fewer].map(detach)]); // Chrome's own pages take no debugger.
  });
}

/** @param {typeof fenced} tabs */
export function standIn(tabs) {
  fenced = tabs;
  follow();
}

whenAgentLeaves(() => {
  agentDoesIt = false;
  follow();
});

// A tab that the person has cancelled still counts, so that the bar does not come straight back.
chrome.debugger.onDetach.addListener(({ tabId = 0 }, reason) => void (reason === 'canceled_by_user' || attached.delete(tabId)));

offer({
  /** Is for an agent that bypasses the workers itself, for all but these sessions. */
  async bypassing(/** @type {string[]} */ sessions) {
    [agentDoesIt, spared] = [true, sessions];
    follow();
    await chrome.storage.local.set({ [SPARED]: spared });
  },
});
