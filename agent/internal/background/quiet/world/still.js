/**
 * Where scripts are switched off, no listener is called, not even ours. But no script can change what a
 * click or a key will do either, so the agent asks beforehand, and withholds one that has been done here.
 */
((kit) => {
  const { ask, calls, hear, links, opensApp, request } = kit;
  const BUTTON = 'button, input:is([type=submit], [type=image])';

  hear('listens', () => true);
  calls.isStill = () => !ask('listens');

  /** The innermost elements that match, as far as shadow trees are open, and those around them. */
  function pathOf(/** @type {string} */ selector, /** @type {ParentNode} */ root = document) {
    const outer = [...root.querySelectorAll(selector)].reverse();
    return outer.flatMap((node) => [...(node.shadowRoot ? pathOf(selector, node.shadowRoot) : []), node]);
  }

  const submits = (/** @type {any} */ node) => node.form && node.matches(BUTTON) && /^(submit|image)$/.test(node.type);

  /** @type {(form: HTMLFormElement, submitter?: HTMLButtonElement) => Original | undefined} nothing if Chrome would not send it */
  function filled(form, submitter) {
    const valid = form.noValidate === true || submitter?.formNoValidate || form.matches(':valid');
    const original = valid && !submitter?.matches(':disabled') && links.readForm(form, submitter);
    return original ? { ...original, entries: [...new FormData(form, submitter)] } : undefined;
  }

  /** Enter in a field presses its form's first button, or sends a form that has none and no other field. */
  function sentByEnter(/** @type {any} */ field) {
    if (!field?.form || !field.matches('input:not([type=button], [type=reset], [type=file], [type=color])')) return undefined;
    const ofForm = (/** @type {string} */ selector) => [...field.getRootNode().querySelectorAll(selector)].filter(({ form }) => form === field.form);
    const button = ofForm(BUTTON).find(submits);
    return button || ofForm('input:read-write').length === 1 ? filled(field.form, button) : undefined;
  }

  /** The link or form that each step of an input would use. */
  const USES = {
    click(actor = links.actorIn(pathOf(':active'))) {
      const pressed = actor?.control ?? actor;
      return links.isLink(pressed) ? links.readLink(pressed) : pressed && submits(pressed) && filled(pressed.form, pressed);
    },
    enterDown: ([focused] = pathOf(':focus')) => links.isLink(focused) && links.readLink(focused),
    enterTyped: ([focused] = pathOf(':focus')) => focused && (submits(focused) ? filled(focused.form, focused) : sentByEnter(focused)),
    spaceDown: ([focused] = pathOf(':focus')) => focused && submits(focused) && filled(focused.form, focused),
  };

  /** @type {(original: Original & {target: string} | undefined, asksForTab: boolean) => boolean} */
  function open(original, asksForTab) {
    if (!original || !kit.guards('tabs') || !(asksForTab || links.opensTab(original))) return false;
    return opensApp(original.url) ? Boolean(request('wanted', 'app')) : kit.open(original, true);
  }

  /**
   * Does what an input is about to do, if that is to open a tab or an app or to use the clipboard, and says whether it has.
   * @type {(steps: string[], asksForTab: boolean) => boolean}
   */
  calls.forestall = (steps, asksForTab) => calls.isStill() && steps.some((step) => (step in USES ? open(USES[step](), asksForTab) : kit.edit(step)));
})
