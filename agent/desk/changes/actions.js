/**
 * Tells the agent of each click, choice and key, with its control's label: see page.go. It runs in an isolated
 * world, and never reads what a field holds.
 */
(({ listen }) => {
  const MAX_LABEL = 100;
  const MAX_NODES = 200;
  const FIELDS = 'input, select, textarea';
  const CONTROLS = `${FIELDS}, a[href], area, button, label, summary, [contenteditable], [onclick], [role=button], [role=link], [role=tab], [role^=menuitem], [role=treeitem]`;
  const CHOICES = 'select, input:is([type=checkbox], [type=radio], [type=file], [type=range], [type=color]), [role=checkbox], [role=radio], [role=switch], [role=option]';
  const BUTTONS = 'input:is([type=submit], [type=button], [type=reset], [type=image])';
  const { getAttribute, matches } = Element.prototype; // A form's fields hide its own properties.
  /** @type {(node: any, selector: string) => boolean} */
  const is = (node, selector) => node instanceof Element && matches.call(node, selector);
  const takesText = (/** @type {any} */ node) => node.isContentEditable === true || (is(node, FIELDS) && !is(node, `${CHOICES}, ${BUTTONS}`));
  const tidy = (/** @type {string | null | undefined} */ text) => (text ?? '').replace(/\s+/g, ' ').trim();

  /** The words that show in an element, but for those in its fields. */
  function textOf(/** @type {Node | null} */ root) {
    let [text, left] = ['', MAX_NODES];
    const add = (/** @type {any} */ node) => {
      if (node instanceof Text) text += node.data;
      if (!(node instanceof Element) || is(node, `${FIELDS}, script, style`) || takesText(node)) return;
      const { display } = getComputedStyle(node);
      if (node !== root && (display === 'none' || is(node, '[aria-hidden=true]'))) return;
      const [name, gap] = [getAttribute.call(node, 'aria-label') ?? getAttribute.call(node, 'alt'), display === 'inline' ? '' : ' '];
      text += gap + (name ?? '');
      for (const child of name ? [] : node instanceof HTMLSlotElement ? node.assignedNodes({ flatten: true }) : (node.shadowRoot ?? node).childNodes) {
        if (left-- < 0) break;
        add(child);
      }
      text += gap;
    };
    add(root);
    return tidy(text);
  }

  /** This follows the accessible name, in short. */
  function labelOf(/** @type {any} */ control) {
    if (is(control, 'html, body, form')) return '';
    const attribute = (/** @type {string} */ name) => getAttribute.call(control, name);
    const own = () => {
      const text = textOf(control);
      return text.length <= MAX_LABEL || is(control, CONTROLS) ? text : ''; // A stretch of the page is no label.
    };
    const sources = [
      () => attribute('aria-labelledby')?.split(/\s+/).map((id) => textOf(control.getRootNode().getElementById?.(id))).join(' '),
      () => attribute('aria-label'),
      () => [...(control.labels ?? [])].map(textOf).join(' '),
      () => (is(control, BUTTONS) ? attribute('alt') || attribute('value') || (control.type === 'submit' ? 'Submit' : '') : own()),
      ...['title', 'placeholder', 'aria-placeholder', 'name'].map((name) => () => attribute(name)),
    ];
    return sources.values().map((source) => tidy(source())).find(Boolean)?.slice(0, 4 * MAX_LABEL) ?? '';
  }

  /** @returns {any} */
  function controlOf(/** @type {Event} */ event) {
    const path = event.composedPath().filter((node) => node instanceof Element);
    const control = path.find((node) => is(node, `${CONTROLS}, ${CHOICES}`)) ?? path[0];
    return (control instanceof HTMLLabelElement && control.control) || control;
  }

  /** @type {Event | undefined} */
  let latest;
  /** @type {Element | undefined} whose press has been told, so that its click is no news */
  let pressed;

  /** @type {(type: string, actionOf: (control: any, event: any) => string | false) => void} */
  const watch = (type, actionOf) =>
    listen(type, (/** @type {Event} */ event) => {
      if (!event.isTrusted && latest?.eventPhase) return; // The page is passing an action on to a hidden control.
      latest = event;
      const control = controlOf(event);
      const action = control && actionOf(control, event);
      if (!action) return;
      const submits = Boolean(control.form) && ['submit', 'image'].includes(control.type);
      const secret = [...control.getRootNode().querySelectorAll?.('input:is([type=password], [autocomplete$=password])') ?? []];
      const passwords = secret.slice(0, 10).flatMap(({ name, id }) => [name, id].filter(Boolean));
      globalThis.tabwardenDid?.(JSON.stringify({ action, label: labelOf(control), submits, passwords, url: location.href.slice(0, 2000), at: Date.now() }));
    });

  const pressOn = (/** @type {any} */ control) => !takesText(control) && !is(control, 'select, [type=file]') && (is(control, CHOICES) ? 'choice' : 'click');
  watch('pointerdown', (control) => pressOn((pressed = control)));
  watch('click', (control, { isTrusted }) => {
    const told = isTrusted && pressed && (pressed === control || control.contains(pressed));
    return !told && pressOn(control);
  });
  watch('input', (control) => (takesText(control) ? 'typing' : !is(control, '[type=checkbox], [type=radio]') && 'choice'));
  watch('keydown', (control, { key }) => {
    pressed = undefined;
    const clicks = !takesText(control) && is(control, `${CONTROLS}, ${CHOICES}`) && (key === 'Enter' || key === ' ');
    return !clicks && !/^(Tab|Shift|Control|Alt|Meta)$/.test(key) && 'typing';
  });
})
