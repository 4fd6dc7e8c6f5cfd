// What the viewer does with an element of a page, which is `this`. It runs in an isolated world. See element.go.
({
  /**
   * The element at a point of the document's viewport, or else the one with the focus.
   * @this {Document}
   * @param {{x: number, y: number} | null} point
   */
  find(point) {
    const within = (/** @type {Document | ShadowRoot | null | undefined} */ root) => (point ? root?.elementFromPoint(point.x, point.y) : root?.activeElement);
    let found = within(this);
    for (let inner; (inner = within(found?.shadowRoot)) && inner !== found; ) found = inner;
    return found?.closest('select') ?? found;
  },

  /**
   * The same point in a frame's own viewport.
   * @this {HTMLElement}
   * @param {{x: number, y: number}} point
   */
  inward({ x, y }) {
    const [box, style] = [this.getBoundingClientRect(), getComputedStyle(this)];
    const scale = this.offsetWidth / box.width;
    return { x: (x - box.left) * scale - this.clientLeft - parseFloat(style.paddingLeft), y: (y - box.top) * scale - this.clientTop - parseFloat(style.paddingTop) };
  },

  /** @this {HTMLInputElement} */
  field() {
    if (this.localName === 'iframe' || this.localName === 'frame') return 'frame';
    if (this.localName === 'select') return this.multiple || this.size > 1 || this.matches(':disabled') ? '' : 'dropdown';
    if (this.localName === 'textarea' || this.isContentEditable) return 'lines';
    if (this.localName !== 'input' || !/^(text|search|url|tel|email|password|number)$/.test(this.type)) return '';
    if (this.maxLength === 1 || (this.offsetWidth > 10 && this.offsetWidth < 1.5 * this.offsetHeight)) return 'digit';
    return this.autocomplete === 'one-time-code' ? 'code' : 'line';
  },

  /**
   * Has the next press reach the page, but not open Chrome's own list, which would appear on that machine's screen.
   * @this {HTMLSelectElement & {pressed?: boolean, disarm?: AbortController}}
   */
  arm() {
    [this.pressed, this.disarm] = [false, new AbortController()];
    const takePress = (/** @type {Event} */ event) => {
      if (event.defaultPrevented) return; // The page shows a list of its own.
      event.preventDefault();
      this.focus();
      this.pressed = true;
    };
    this.addEventListener('mousedown', takePress, { once: true, signal: this.disarm.signal });
    // A take-over that is cut off just now must not leave it armed.
    setTimeout((disarm) => disarm.abort(), 5000, this.disarm);
  },

  /** @this {HTMLSelectElement & {pressed?: boolean, disarm?: AbortController}} */
  wasPressed() {
    this.disarm?.abort();
    return this.pressed;
  },

  /** @this {HTMLSelectElement} */
  choices() {
    if (/** @type {Document} */ (this.getRootNode()).activeElement !== this) return null;
    return [...this.options]
      .filter((option) => getComputedStyle(option).display !== 'none')
      .map((option) => ({
        index: option.index,
        label: option.label,
        group: option.closest('optgroup')?.label,
        selected: option.selected,
        disabled: option.matches(':disabled'),
      }));
  },

  /**
   * Says whether the option is still there to be chosen.
   * @this {HTMLSelectElement}
   * @param {{index: number, label: string}} choice
   */
  choose({ index, label }) {
    const option = this.options[index];
    if (!this.isConnected || option?.label !== label || option.matches(':disabled')) return false;
    if (option.selected) return true;
    this.selectedIndex = index;
    this.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
    this.dispatchEvent(new Event('change', { bubbles: true }));
    return true;
  },
});
