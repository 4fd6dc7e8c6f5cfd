// A click is for the button that was there when the person aimed. So a button that has just taken
// another's place, as under a double click, is dimmed for a moment and takes no pointer's click.

/** @typedef {{button: Element, label: string | null, box: DOMRect}} Place */

const STILL_MS = 600;
const ACTING = ':is(.need, .card, .grant, .toolbar, dialog) button:not(.thumbnail, .chip)';

/** @type {(Place & {at: number})[]} */
let vacated = [];
/** @type {WeakMap<Element, number>} */
const timers = new WeakMap();

/** @returns {Place[]} of the buttons that can be clicked now */
function places() {
  const top = document.querySelector('#question[open]') ?? document.querySelector('dialog[open]') ?? document;
  const all = [...top.querySelectorAll(ACTING)].map((button) => ({ button, label: button.textContent, box: button.getBoundingClientRect() }));
  return all.filter(({ box }) => box.bottom > 0 && box.top < innerHeight);
}

/** @type {(a: Place, b: Place) => boolean} */
const alike = (a, b) => a.button === b.button && a.label === b.label;

/** @type {(a: Place, b: Place) => boolean} */
const overlap = ({ box: a }, { box: b }) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;

/** @type {(some: Place[], others: Place[]) => Place[]} */
const notAmong = (some, others) => some.filter((one) => !others.some((other) => alike(one, other) && one.box.x === other.box.x && one.box.y === other.box.y));

/** Makes a change to the page. A button of the class `wary` must stand still for a moment wherever it appears. */
export function steadily(/** @type {() => void} */ change) {
  const before = places();
  change();
  const [after, now] = [places(), performance.now()];
  vacated = [...vacated.filter(({ at }) => now - at < STILL_MS), ...notAmong(before, after).map((place) => ({ ...place, at: now }))];
  for (const place of notAmong(after, before)) {
    const { button } = place;
    if (!button.matches('.wary') && !vacated.some((old) => !alike(old, place) && overlap(old, place))) continue;
    button.ariaDisabled = 'true';
    clearTimeout(timers.get(button));
    timers.set(button, setTimeout(() => (button.ariaDisabled = null), STILL_MS));
  }
}

// A key acts on the button that has the focus, wherever that has moved.
addEventListener(
  'click',
  (event) => {
    const button = event.target instanceof Element && event.target.closest('button[aria-disabled="true"]');
    if (button && (event.detail > 0 || button.matches('.wary'))) event.stopPropagation();
  },
  { capture: true },
);
