/**
 * Follows a copy of a link, or sends a copy of a form, out of the page's sight.
 *
 * @typedef {object} Original
 * @property {string} url
 * @property {Record<string, string | null>} attributes of the link or form
 * @property {[string, string | File][]} [entries] a form's data
 */
((kit) => {
  const ATTRIBUTES = ['rel', 'referrerpolicy', 'ping', 'method', 'enctype', 'accept-charset'];

  /** @type {(tag: string, properties?: object) => any} */
  const make = (kit.make = (tag, properties) => Object.assign(document.createElementNS('http://www.w3.org/1999/xhtml', tag), properties));

  function field(/** @type {[string, string | File]} */ [name, value]) {
    if (typeof value === 'string') return make('input', { type: 'hidden', name, value });
    const chosen = new DataTransfer();
    if (value.name || value.size) chosen.items.add(value);
    return make('input', { type: 'file', name, files: chosen.files });
  }

  /** @type {(original: Original, target: string, keys?: MouseEventInit) => void} */
  kit.clickCopy = ({ url, attributes, entries }, target, keys) => {
    const click = new MouseEvent('click', keys);
    const copy = make(entries ? 'form' : 'a', { [entries ? 'action' : 'href']: url, target });
    for (const name of ATTRIBUTES) if (attributes[name]) copy.setAttribute(name, attributes[name]);
    if (!entries) return void copy.dispatchEvent(click);
    // A form must be in the document. Its events stay inside the shadow tree.
    const [host, button] = [make('div', { hidden: true }), make('button')];
    copy.append(button, ...entries.map(field));
    host.attachShadow({ mode: 'closed' }).append(copy);
    document.documentElement.append(host);
    button.dispatchEvent(click);
    host.remove();
  };
})
