// Which tab is open large, and whether the person has its session. Only they end a take-over, by handing
// back or resuming: it outlasts the tab, Chrome, the connection and a reload of this page. See ../takeover.go.
import { toast } from './actions.js';
import { agent, chromeOf, on, send } from './agent.js';
import { changed } from './dom.js';
import { finishWord } from './hands.js';
import { barInput, give, inputs, inWords, openInput, settled, undelivered } from './inputs.js';

/** @import {State, Tab} from './agent.js' */
/** @import {Choice, PageDialog} from './prompts.js' */

/**
 * @typedef {object} Stage
 * @property {Tab} tab as it was last seen
 * @property {Tab[]} trail the tabs that the person has come through, in order
 * @property {number | undefined} chrome the process that the tab was in
 * @property {boolean} taken
 */

const RETRY_MS = 1000;
/** Less than this after being told of a loss, a press is the second half of a double click. */
const READING_MS = 600;

/** @type {Stage | undefined} */
export let stage;

/** What lasts only while the person is in one tab. */
export const visit = {
  /** The target that the agent has been asked to enter. */
  asked: '',
  entered: false,
  /** @type {PageDialog | null} */
  dialog: null,
  /** @type {Choice[] | null} */
  choices: null,
};

export const progress = {
  /** Something that the person has pressed waits for the tab to take their input. */
  waiting: false,
  /** @type {{loss: object, at: number} | undefined} the loss that last kept them from leaving */
  stopped: undefined,
  restarted: false,
};

let retry = 0;
/** @type {(confirmed: boolean) => void} */
let handedBack = () => {};

const isOpen = (/** @type {State} */ { tabs }, /** @type {Tab} */ { session, target }) => tabs.some((tab) => tab.session === session && tab.target === target);

function endVisit(/** @type {string} */ why) {
  clearTimeout(retry);
  Object.assign(visit, { asked: '', entered: false, dialog: null, choices: null });
  barInput(why);
}

const pidOf = (/** @type {Tab} */ tab) => agent.state && chromeOf(agent.state.status, tab).chrome.pid;

/**
 * @param {Tab} tab
 * @param {boolean} take
 */
export function openStage(tab, take) {
  stage = { tab, trail: [], chrome: pidOf(tab), taken: take };
  [inputs.loss, progress.restarted] = [undefined, false];
  if (take) send('take', { session: tab.session });
  changed();
}

/** Goes to another tab of the same session. */
export async function moveTo(/** @type {Tab} */ tab) {
  if (!(await awaitInput()) || !stage) return;
  Object.assign(stage, { tab, trail: [...stage.trail, stage.tab] });
  changed();
}

/** Says whether it has waited. Only one press waits at a time. */
async function awaitInput() {
  if (progress.waiting) return false;
  finishWord();
  progress.waiting = true;
  if (inWords(undelivered())) changed();
  await settled();
  progress.waiting = false;
  return true;
}

/** Gives up on the input that a stuck tab has not taken. */
export function dropInput() {
  endVisit('the tab was busy');
  changed();
}

/** Keys that were meant for the old page must not reach the new one. */
export function reload() {
  dropInput();
  give({ kind: 'reload' });
}

/**
 * Hands back once the tab has had all input, and says whether the agent has confirmed that. After a
 * loss it stays, until the person has been told and asks again.
 */
export async function handBack() {
  if (!stage?.taken) return true;
  if (!(await awaitInput())) return false;
  const { loss } = inputs;
  if (loss && progress.stopped?.loss !== loss) progress.stopped = { loss, at: performance.now() };
  if (!stage?.taken || (loss && performance.now() - (progress.stopped?.at ?? 0) < READING_MS)) return changed(), false;
  stage.taken = false;
  inputs.loss = undefined;
  endVisit('the tab had been handed back');
  send('hand-back');
  changed();
  return agent.line === 'connected' && /** @type {Promise<boolean>} */ (new Promise((resolve) => (handedBack = resolve)));
}

/** Says whether the session is as it was before. */
export async function closeStage() {
  const confirmed = await handBack();
  if (!stage?.taken) stage = undefined;
  changed();
  return confirmed;
}

/**
 * The tab to show now. What the person types must never go to a tab that they have not chosen, so one
 * that has gone gives way only to itself, or to one that they came from.
 * @param {Stage} stage
 * @param {State} state
 */
function successor({ tab: last, trail, chrome, taken }, state) {
  const tabs = state.tabs.filter(({ session }) => session === last.session);
  const same = tabs.find(({ target }) => target === last.target);
  if (same || last.private) return same ?? (taken ? trail.findLast((tab) => isOpen(state, tab)) : undefined);
  if (chrome !== chromeOf(state.status, last).chrome.pid) return tabs.find((tab) => !tab.private && tab.url === last.url);
  // A tab that Chrome loads again has another target.
  return tabs.find(({ id }) => id === last.id) ?? (taken ? trail.findLast((tab) => isOpen(state, tab)) : undefined);
}

/** Keeps up with the agent's state, and says whether the stage's tab is there. */
export function follow(/** @type {State | undefined} */ state) {
  const tab = stage && state && successor(stage, state);
  if (stage && tab) stage.tab = tab;
  if (agent.line === 'locked' || (!tab && !stage?.taken && state && chromeOf(state.status, stage?.tab).ready)) stage = undefined;
  if (agent.line !== 'connected') {
    endVisit('the connection was down');
    handedBack(false);
  } else if (stage?.taken && tab && visit.asked !== tab.target) {
    endVisit('the tab had gone');
    visit.asked = tab.target;
    send('enter', { tab: tab.target });
    openInput();
  }
  remember();
  return Boolean(tab);
}

const remember = () => sessionStorage.setItem('stage', JSON.stringify({ stage, loss: inputs.loss }));

({ stage, loss: inputs.loss } = JSON.parse(sessionStorage.getItem('stage') ?? '{}'));
addEventListener('pagehide', () => (barInput('this page was reloaded'), remember()));

on('connected', () => stage?.taken && send('take', { session: stage.tab.session, again: true }));
on('entered', (target) => {
  if (!stage || target !== visit.asked) return;
  const chrome = pidOf(stage.tab);
  progress.restarted = !stage.tab.private && stage.chrome !== chrome;
  [visit.entered, stage.chrome] = [true, chrome];
  changed();
});
on('left', (target) => {
  if (target !== visit.asked) return;
  endVisit('the tab had gone');
  visit.asked = target;
  retry = setTimeout(() => ((visit.asked = ''), changed()), RETRY_MS);
  changed();
});
on('dialog', (dialog) => ((visit.dialog = dialog), changed()));
on('choices', (choices) => ((visit.choices = choices), changed()));
on('handed-back', () => handedBack(true));
on('ended', (why) => {
  if (!stage?.taken) return;
  stage.taken = false;
  endVisit(why);
  toast(`The take-over has ended: ${why}.`);
  changed();
});
