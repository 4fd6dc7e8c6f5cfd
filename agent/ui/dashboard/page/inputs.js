// Keeps count of the person's input until the tab has had it, so that none is lost unsaid. See ../takeover.go.
import { on, send } from './agent.js';
import { changed } from './dom.js';
import { count } from './words.js';

/**
 * @typedef {{kind: string, key?: string, text?: string, [field: string]: unknown}} Input see ../../../desk/viewer/hands.go
 * @typedef {{keys: number, clicks: number}} Tally
 * @typedef {Tally & {why: string}} Loss
 */

/** @type {Map<number, Tally>} by their serials */
const pending = new Map();
/** @type {(() => void)[]} */
const waiting = [];
let serial = 0;
/** Why no tab can be given input now, if none can. */
let barred = 'no tab was open';

/** @type {{loss: Loss | undefined}} what the person has yet to acknowledge */
export const inputs = { loss: undefined };

/** @type {(input: Input) => Tally} */
const tally = ({ kind, key = '', text = '' }) => ({
  keys: kind === 'text' ? [...text].length : Number(kind === 'keydown' && !/^(Shift|Control|Alt|AltGraph|Meta|CapsLock)$/.test(key)),
  clicks: Number(kind === 'down' || kind === 'choose'),
});

/** @type {(tallies: Tally[]) => Tally} */
const sum = (tallies) => tallies.reduce((all, { keys, clicks }) => ({ keys: all.keys + keys, clicks: all.clicks + clicks }), { keys: 0, clicks: 0 });

export const inWords = (/** @type {Tally} */ { keys, clicks }) => [keys && count(keys, 'key'), clicks && count(clicks, 'click')].filter(Boolean).join(' and ');

export const undelivered = () => sum([...pending.values()]);

export function give(/** @type {Input} */ input) {
  if (barred) return noteLoss(tally(input), barred);
  if (input.kind === 'move' || input.kind === 'wheel') return send('input', { input });
  pending.set(++serial, tally(input));
  send('input', { input, serial });
}

/** A pointer that only passes over a busy tab must not fill its queue. */
export const hover = (/** @type {Input} */ input) => void (pending.size || give(input));

/** Lets input through. */
export const openInput = () => void (barred = '');

/** Counts all input as lost, that on its way and any more, until `openInput`. */
export function barInput(/** @type {string} */ why) {
  const lost = undelivered();
  barred = why;
  pending.clear();
  noteLoss(lost, why);
  wake();
}

/** Resolves once each input has been had or lost. */
export const settled = () => new Promise((resolve) => (waiting.push(() => resolve(undefined)), wake()));

function wake() {
  if (!pending.size) for (const resolve of waiting.splice(0)) resolve();
}

/**
 * @param {Tally} lost
 * @param {string} why
 */
function noteLoss(lost, why) {
  if (!lost.keys && !lost.clicks) return;
  inputs.loss = { ...sum(inputs.loss ? [inputs.loss, lost] : [lost]), why };
  changed();
}

on('had', (/** @type {{serial: number, trouble?: string}} */ { serial, trouble }) => {
  const input = pending.get(serial);
  pending.delete(serial);
  if (input && trouble) noteLoss(input, trouble);
  if (waiting.length) changed();
  wake();
});
