// Turns what the person does on a tab's picture into input for the tab. See ../../viewer/hands.go.
import { send } from './agent.js';

/** @import {Screen} from './pictures.js' */

/** A finger that moves less than this has tapped. */
const TAP_PX = 8;
const DOUBLE_MS = 500;

const give = (/** @type {object} */ input) => send('input', { input });

/** Where an event is in the tab's page. The picture is centred in its canvas, at the top. */
function locate(/** @type {MouseEvent} */ event) {
  const canvas = /** @type {Screen} */ (event.currentTarget);
  const [box, page] = [canvas.getBoundingClientRect(), canvas.page];
  if (!page) return undefined;
  const scale = Math.min(box.width / page.width, box.height / page.height);
  const [x, y] = [(event.clientX - box.left - (box.width - page.width * scale) / 2) / scale, (event.clientY - box.top) / scale];
  return { x, y, scale, inside: x >= 0 && x < page.width && y < page.height };
}

/** @typedef {NonNullable<ReturnType<typeof locate>>} Spot */

/** @type {{start: Spot, last: Spot, scrolls: boolean, moved: boolean, clicks: number} | undefined} */
let press;
let lastPress = { time: -Infinity, x: 0, y: 0, clicks: 0 };
let lastEscape = -Infinity;

const apart = (/** @type {{x: number, y: number}} */ a, /** @type {Spot} */ b) => Math.hypot(a.x - b.x, a.y - b.y) * b.scale > TAP_PX;

/**
 * The handlers for a tab's canvas.
 * @param {{fingerDrags: boolean, focusKeys: () => void}} options a finger otherwise scrolls
 */
export const pointerHandlers = ({ fingerDrags, focusKeys }) => ({
  onmousedown: (/** @type {MouseEvent} */ event) => event.preventDefault(), // It would take the focus from the keys.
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
    if (!press.scrolls) give({ kind: 'down', x: at.x, y: at.y, clicks });
  },
  onpointermove(/** @type {PointerEvent} */ event) {
    const at = locate(event);
    if (!at || !event.isPrimary) return;
    if (!press) return void (at.inside && give({ kind: 'move', x: at.x, y: at.y }));
    if (!(press.moved ||= apart(press.start, at))) return;
    const { start, last, scrolls } = press;
    give(scrolls ? { kind: 'wheel', x: start.x, y: start.y, delta_x: last.x - at.x, delta_y: last.y - at.y } : { kind: 'move', x: at.x, y: at.y });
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

function letGo(/** @type {PointerEvent} */ event) {
  if (!press || !event.isPrimary) return;
  const { last, scrolls, moved, clicks } = press;
  press = undefined;
  const tapped = scrolls && !moved && event.type === 'pointerup';
  if (tapped) give({ kind: 'down', x: last.x, y: last.y, clicks });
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
  oninput: (/** @type {InputEvent} */ event) => void (event.isComposing || passText(event)),
});

function passKey(/** @type {KeyboardEvent} */ event) {
  const { type, key, code, keyCode, altKey, ctrlKey, metaKey, shiftKey } = event;
  const pastes = ((ctrlKey || metaKey) && key.toLowerCase() === 'v') || (shiftKey && key === 'Insert');
  if (pastes || event.isComposing || keyCode === 229 || key === 'Dead' || key === 'Unidentified') return;
  event.preventDefault();
  const held = event.getModifierState('AltGraph') ? [] : [altKey, ctrlKey, metaKey, shiftKey];
  give({ kind: type, key, code, key_code: keyCode, modifiers: held.reduce((bits, down, bit) => bits | (Number(down) << bit), 0) });
}

function passText(/** @type {Event} */ { target }) {
  if (!(target instanceof HTMLTextAreaElement) || target.id !== 'keys' || !target.value) return;
  give({ kind: 'text', text: target.value });
  target.value = '';
}

addEventListener('compositionend', passText); // No element has a property for this event.

/** Presses a key that a phone's keyboard lacks. */
export function tap(/** @type {string} */ key, /** @type {number} */ code) {
  for (const kind of ['keydown', 'keyup']) give({ kind, key, code: key, key_code: code });
}

export const reload = () => give({ kind: 'reload' });
