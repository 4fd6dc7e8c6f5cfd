// Turns what the person does on a tab's picture into input for the tab. See ../../../desk/viewer/hands.go.
import { byId } from './dom.js';
import { give, hover } from './inputs.js';

/** @import {Screen} from './pictures.js' */

/** A finger that moves less than this has tapped. */
const TAP_PX = 8;
const DOUBLE_MS = 500;

export const focusKeys = () => byId('keys')?.focus({ preventScroll: true });

/** For what must not take the focus from the keys, which would put a phone's keyboard away. */
export const keepFocus = { onmousedown: (/** @type {Event} */ event) => event.preventDefault() };

/** Where an event is in the tab's page. The picture is centred in its canvas, at the top. */
function locate(/** @type {MouseEvent} */ event) {
  const canvas = /** @type {Screen} */ (event.currentTarget);
  const [box, page] = [canvas.getBoundingClientRect(), canvas.page];
  if (!page) return undefined;
  const scale = Math.min(box.width / page.width, box.height / page.height);
  const [x, y] = [(event.clientX - box.left - (box.width - page.width * scale) / 2) / scale, (event.clientY - box.top) / scale];
  return { x, y, scale, clientX: event.clientX, clientY: event.clientY, inside: x >= 0 && x < page.width && y < page.height };
}

/** @typedef {NonNullable<ReturnType<typeof locate>>} Spot */

/** @type {{start: Spot, last: Spot, scrolls: boolean, moved: boolean, clicks: number} | undefined} */
let press;
let lastPress = { time: -Infinity, x: 0, y: 0, clicks: 0 };
let lastEscape = -Infinity;

const apart = (/** @type {{x: number, y: number}} */ a, /** @type {Spot} */ b) => Math.hypot(a.x - b.x, a.y - b.y) * b.scale > TAP_PX;

/**
 * The handlers for a tab's canvas.
 * @param {boolean} fingerDrags a finger otherwise scrolls
 */
export const pointerHandlers = (fingerDrags) => ({
  ...keepFocus,
  // A swipe would otherwise start a fling, and Chrome swallows the tap that ends one.
  ontouchmove(/** @type {TouchEvent} */ event) {
    if (event.touches.length === 1 && event.cancelable) event.preventDefault();
  },
  onpointerdown(/** @type {PointerEvent} */ event) {
    const at = locate(event);
    if (!at?.inside || event.button !== 0 || !event.isPrimary) return;
    const finger = event.pointerType === 'touch';
    const clicks = event.timeStamp - lastPress.time < DOUBLE_MS && !apart(lastPress, at) ? lastPress.clicks + 1 : 1;
    lastPress = { time: event.timeStamp, x: at.x, y: at.y, clicks };
    press = { start: at, last: at, scrolls: finger && !fingerDrags, moved: false, clicks };
    /** @type {Screen} */ (event.currentTarget).setPointerCapture(event.pointerId);
    if (!finger) focusKeys();
    if (!press.scrolls) pressAt(at, clicks);
  },
  onpointermove(/** @type {PointerEvent} */ event) {
    const at = locate(event);
    if (!at || !event.isPrimary) return;
    if (!press) return void (at.inside && hover({ kind: 'move', x: at.x, y: at.y }));
    if (!(press.moved ||= apart(press.start, at))) return;
    if (press.scrolls) swipe(press, at);
    else give({ kind: 'move', x: at.x, y: at.y });
    press.last = at;
  },
  onpointerup: letGo,
  onpointercancel: letGo,
  onwheel(/** @type {WheelEvent} */ event) {
    const at = locate(event);
    if (!at?.inside || event.ctrlKey) return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40;
    give({ kind: 'wheel', x: at.x, y: at.y, delta_x: event.deltaX * unit, delta_y: event.deltaY * unit });
  },
});

const pane = () => document.querySelector('#stage .pane');

/**
 * Moves a zoomed picture as far as its edge, and then scrolls the page.
 * @param {{start: Spot, last: Spot}} press
 * @param {Spot} at
 */
function swipe({ start, last }, at) {
  const frame = pane();
  if (!frame) return;
  const [left, top, across, down] = [frame.scrollLeft, frame.scrollTop, last.clientX - at.clientX, last.clientY - at.clientY];
  frame.scrollBy(across, down);
  const [x, y] = [frame.scrollLeft === left ? across : 0, frame.scrollTop === top ? down : 0];
  if (x || y) give({ kind: 'wheel', x: start.x, y: start.y, delta_x: x / at.scale, delta_y: y / at.scale });
}

/** Moves a zoomed picture to where the person last pressed. */
export function centreOnPress() {
  const frame = pane();
  const page = /** @type {Screen | null | undefined} */ (frame?.firstElementChild)?.page;
  if (!frame || !page) return;
  const scale = frame.scrollWidth / page.width;
  frame.scrollTo(lastPress.x * scale - frame.clientWidth / 2, lastPress.y * scale - frame.clientHeight / 2);
}

/**
 * @param {Spot} at
 * @param {number} clicks
 */
function pressAt({ x, y }, clicks) {
  finishWord();
  give({ kind: 'down', x, y, clicks });
}

function letGo(/** @type {PointerEvent} */ event) {
  if (!press || !event.isPrimary) return;
  const { last, scrolls, moved, clicks } = press;
  press = undefined;
  const tapped = scrolls && !moved && event.type === 'pointerup';
  if (tapped) pressAt(last, clicks);
  if (tapped || !scrolls) give({ kind: 'up', x: last.x, y: last.y, clicks });
}

/**
 * The handlers for the box that has the keyboard. What is not a plain key, such as a paste or a
 * phone's word, arrives in it as text.
 * @param {() => void} leave moves the focus out of it, as Tab belongs to the tab
 */
export const keyHandlers = (leave) => ({
  onkeydown(/** @type {KeyboardEvent} */ event) {
    const twice = event.key === 'Escape' && event.timeStamp - lastEscape < DOUBLE_MS;
    lastEscape = event.key === 'Escape' ? event.timeStamp : -Infinity;
    passKey(event);
    if (twice) leave();
  },
  onkeyup: passKey,
  // Some phones' keyboards name no key, and only edit the box.
  onbeforeinput(/** @type {InputEvent} */ event) {
    const empty = !(/** @type {HTMLTextAreaElement} */ (event.target).value);
    if (event.inputType === 'deleteContentBackward' && empty) tap('Backspace', 8);
    if (event.inputType !== 'insertLineBreak') return;
    event.preventDefault();
    tap('Enter', 13);
  },
  oninput: (/** @type {InputEvent} */ event) => void (event.isComposing || passText()),
});

export function passKey(/** @type {KeyboardEvent} */ event) {
  const { type, key, code, keyCode, altKey, ctrlKey, metaKey, shiftKey } = event;
  const pastes = ((ctrlKey || metaKey) && key.toLowerCase() === 'v') || (shiftKey && key === 'Insert');
  if (pastes || event.isComposing || keyCode === 229 || key === 'Dead' || key === 'Unidentified') return;
  event.preventDefault();
  const held = event.getModifierState('AltGraph') ? [] : [altKey, ctrlKey, metaKey, shiftKey];
  give({ kind: type, key, code, key_code: keyCode, modifiers: held.reduce((bits, down, bit) => bits | (Number(down) << bit), 0) });
}

const keysBox = () => /** @type {HTMLTextAreaElement | null} */ (byId('keys'));

function passText() {
  const box = keysBox();
  if (!box?.value) return;
  const text = box.value;
  box.value = '';
  give({ kind: 'text', text });
}

addEventListener('compositionend', passText); // No element has a property for this event.

/** Sends a word that is still being composed, before whatever takes the tab's focus from its field. */
export function finishWord() {
  const box = keysBox();
  if (!box?.value) return;
  const focused = box.matches(':focus');
  box.blur(); // Only this makes every keyboard let go of its word.
  passText();
  if (focused) focusKeys();
}

/** Presses a key that a phone's keyboard lacks. */
export function tap(/** @type {string} */ key, /** @type {number} */ code) {
  finishWord();
  for (const kind of ['keydown', 'keyup']) give({ kind, key, code: key, key_code: code });
}
