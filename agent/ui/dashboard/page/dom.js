// Draws the page from descriptions of it. Titles, addresses and names are untrusted, and there is no
// way here for text to become markup.

/**
 * @typedef {{key?: string | number, style?: string, [property: string]: unknown}} Properties
 * @typedef {{tag: string, properties: Properties, children: Child[]}} Sketch
 * @typedef {Sketch | string | false | null | undefined} Child
 */

/**
 * Describes an element.
 * @param {string} selector its tag, and any classes after dots
 * @param {Properties} properties of the element. A `key` tells it from its siblings, wherever it moves.
 * @param {(Child | Child[])[]} children
 * @returns {Sketch}
 */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  return { tag, properties: { className: classes.join(' ').trim(), ...properties }, children: children.flat() };
}

/** @type {WeakMap<Node, {key: string, properties: Properties}>} */
const drawn = new WeakMap();

/**
 * Makes an element's children look like the descriptions. What is already there stays, with its
 * focus, its scroll position and its picture.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function draw(parent, children) {
  const old = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.key, node]));
  const nodes = children.flatMap((child, index) => {
    if (!child) return [];
    const key = typeof child === 'string' ? `text ${index}` : `${child.tag} ${child.properties.key ?? `at ${index}`}`;
    return update(old.get(key), child, key);
  });
  const kept = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  for (const [index, node] of nodes.entries()) if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index]);
}

/**
 * @param {ChildNode | undefined} node
 * @param {Sketch | string} child
 * @param {string} key
 */
function update(node, child, key) {
  const text = typeof child === 'string';
  node ??= text ? new Text() : document.createElement(child.tag);
  const [before, properties] = [drawn.get(node)?.properties ?? {}, text ? { data: child } : child.properties];
  if (!text) draw(/** @type {Element} */ (node), child.children); // A select needs its options before its value.
  for (const name in { ...before, ...properties })
    if (name !== 'key' && properties[name] !== before[name]) Reflect.set(node, name, properties[name] ?? '');
  drawn.set(node, { key, properties });
  return node;
}

export const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Properties} [more]
 */
export const button = (label, onclick, more) => h('button', { type: 'button', onclick, ...more }, label);

/** Text in which what is between backticks is a command. */
export const prose = (/** @type {string} */ text) => text.split('`').map((part, index) => (index % 2 ? h('code', {}, part) : part));

/**
 * What stands in for a list with nothing in it.
 * @param {string} title
 * @param {string[]} advice
 */
export const empty = (title, ...advice) => h('div.empty', { key: 'empty' }, h('h3', {}, title), advice.map((text) => h('p', {}, prose(text))));

/** Tells the page to draw itself again. */
export const changed = () => void dispatchEvent(new Event('changed'));
