// A view's filters live in the address, so that a reload and Back keep them.
import { changed } from './dom.js';

/**
 * @template {Record<string, string>} Filters
 * @param {Filters} defaults
 * @returns {Filters}
 */
export function filtersOf(defaults) {
  const given = new URLSearchParams(location.hash.split('?')[1]);
  return /** @type {Filters} */ (Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, given.get(name) || value])));
}

/**
 * @param {string} view
 * @param {Record<string, string>} filters
 */
export function addressOf(view, filters) {
  const query = String(new URLSearchParams(Object.entries(filters).filter(([, value]) => value)));
  return `#${view}${query && '?'}${query}`;
}

/**
 * @param {string} address
 * @param {boolean} [passing] Back need not stop at where this came from
 */
export function go(address, passing) {
  if (address !== location.hash) history[passing ? 'replaceState' : 'pushState'](null, '', address);
  changed();
}
