// Live pictures. The agent films only the tabs whose canvases are on screen, at the size that they need.
import { on, send } from './agent.js';
import { h } from './dom.js';

/**
 * @typedef {{width: number, height: number}} Size
 * @typedef {HTMLCanvasElement & {target: string, large: boolean, page?: Size}} Screen its `page` is the size of what it shows
 */

/** Each change of size starts a film again, so there are few. */
const SIZES = [240, 480, 720, 960, 1280, 1920];

/** @type {Set<Screen>} */
const known = new Set();
/** @type {Set<Element>} */
const onScreen = new Set();
let asked = '';
let painting = Promise.resolve();

const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) onScreen[isIntersecting ? 'add' : 'delete'](target);
  ask();
});
const sizes = new ResizeObserver(ask);

/**
 * A canvas that shows a tab.
 * @param {import('./agent.js').Tab} tab
 * @param {import('./dom.js').Properties} [more]
 */
export const screen = ({ target }, more) => h('canvas.screen', { key: target, target, large: false, ...more });

/** Follows the canvases that the page now has. */
export function findScreens() {
  for (const canvas of known) {
    if (canvas.isConnected) continue;
    for (const set of [known, onScreen]) set.delete(canvas);
    for (const observer of [sight, sizes]) observer.unobserve(canvas);
  }
  for (const canvas of /** @type {NodeListOf<Screen>} */ (document.querySelectorAll('canvas.screen'))) {
    if (known.has(canvas)) continue;
    // Until its own first picture comes, any other of the tab will do.
    const other = [...known].find(({ target, page }) => page && target === canvas.target);
    if (other?.page) paint(canvas, other, other.page);
    known.add(canvas);
    for (const observer of [sight, sizes]) observer.observe(canvas);
  }
  ask();
}

function ask() {
  const seen = document.hidden ? [] : [...known].filter((canvas) => onScreen.has(canvas));
  const large = seen.filter((canvas) => canvas.large);
  const sizeOf = (/** @type {Screen} */ { clientWidth }) => SIZES.find((size) => size >= clientWidth * Math.min(devicePixelRatio, 2)) ?? SIZES.at(-1);
  // A large picture is as sharp as it can be, since a phone zooms into it.
  const view = large.length ? { large: { [large[0].target]: SIZES.at(-1) } } : { small: Object.fromEntries(seen.map((canvas) => [canvas.target, sizeOf(canvas)])) };
  if (asked !== (asked = JSON.stringify(view))) send('watch', { view });
}

/**
 * @param {Screen} canvas
 * @param {ImageBitmap | HTMLCanvasElement} image
 * @param {Size} page
 */
function paint(canvas, image, page) {
  if (canvas.width !== image.width || canvas.height !== image.height) [canvas.width, canvas.height] = [image.width, image.height];
  canvas.getContext('2d')?.drawImage(image, 0, 0);
  canvas.page = page;
}

/** @param {Uint8Array<ArrayBuffer>} message a line of JSON, and then a JPEG */
async function show(message) {
  const end = message.indexOf(10);
  const { target, width, height } = JSON.parse(new TextDecoder().decode(message.subarray(0, end)));
  const image = await createImageBitmap(new Blob([message.subarray(end + 1)]));
  const screens = [...known].filter((canvas) => canvas.target === target);
  const large = screens.filter((canvas) => canvas.large);
  for (const canvas of large.length ? large : screens) paint(canvas, image, { width, height });
  image.close();
}

on('picture', (message) => {
  painting = painting.then(() => show(message)).catch(console.warn).then(() => send('drawn'));
});
on('connected', () => ((asked = ''), ask()));
document.addEventListener('visibilitychange', ask);
