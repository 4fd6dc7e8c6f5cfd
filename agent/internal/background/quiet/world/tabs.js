/**
 * Opens a link or a form in a new tab without activating Chrome. Chrome does that for a Ctrl-click
 * that has no user gesture, and takes a script's Ctrl only from an isolated world. See tabs.go.
 *
 * @typedef {object} Job
 * @property {string} url
 * @property {Record<string, string | null>} attributes of the link or form
 * @property {[string, string | File][]} [entries] a form's data
 */
(({ calls, guards, hear, listen, request }) => {
  const MAX_JOBS = 8;
  const ATTRIBUTES = ['rel', 'referrerpolicy', 'ping', 'method', 'enctype', 'accept-charset'];
  /** @type {Map<number, Job & {gesture: boolean}>} */
  const jobs = new Map();
  let lastJob = 0;
  let leftAt = -Infinity;

  /** @type {(tag: string, properties?: object) => any} */
  const make = (tag, properties) => Object.assign(document.createElementNS('http://www.w3.org/1999/xhtml', tag), properties);

  /** Showing a picker uses the gesture up. A text field has none to show, but other sites' frames may not use that. */
  function spendGesture() {
    for (const type of ['text', 'color']) {
      if (!navigator.userActivation.isActive) return;
      const input = make('input', { type });
      try {
        input.showPicker();
      } catch {
        continue;
      }
      input.type = 'hidden';
    }
  }

  function field(/** @type {[string, string | File]} */ [name, value]) {
    if (typeof value === 'string') return make('input', { type: 'hidden', name, value });
    const chosen = new DataTransfer();
    if (value.name || value.size) chosen.items.add(value);
    return make('input', { type: 'file', name, files: chosen.files });
  }

  function click(/** @type {Job} */ { url, attributes, entries }) {
    const ctrlClick = new MouseEvent('click', { ctrlKey: true, metaKey: true });
    const copy = make(entries ? 'form' : 'a', { [entries ? 'action' : 'href']: url, target: '_blank' });
    for (const name of ATTRIBUTES) if (attributes[name]) copy.setAttribute(name, attributes[name]);
    if (!entries) return void copy.dispatchEvent(ctrlClick);
    // A form must be in the document. Its events stay inside the shadow tree.
    const [host, button] = [make('div', { hidden: true }), make('button')];
    copy.append(button, ...entries.map(field));
    host.attachShadow({ mode: 'closed' }).append(copy);
    document.documentElement.append(host);
    button.dispatchEvent(ctrlClick);
    host.remove();
  }

  /** Opens what is waiting while this page still can, although that activates Chrome. */
  function hurry() {
    if (jobs.size) request('hurry');
    for (const job of jobs.values()) click(job);
    jobs.clear();
  }

  hear('open', (/** @type {Job} */ job) => {
    const url = URL.parse(job.url);
    const leaving = performance.now() - leftAt < 1000;
    if (!guards('tabs') || leaving || jobs.size >= MAX_JOBS || !/^(https?|blob):$/.test(url?.protocol)) return false;
    // One gesture is good for one tab. With none, the popup blocker decides as usual.
    const gesture = navigator.userActivation.isActive && ![...jobs.values()].some((other) => other.gesture);
    jobs.set(++lastJob, { ...job, url: url.href, gesture });
    request('open', { job: lastJob, origin: url.protocol === 'blob:' ? '' : url.origin, gesture }).then((heard) => heard || hurry());
    return true;
  });

  hear('spendGesture', () => guards('tabs') && spendGesture());

  /** Resolves to whether the tab is sure to have opened quietly. */
  calls.open = async (/** @type {number} */ id, /** @type {string} */ prefix) => {
    const job = jobs.get(id);
    if (!jobs.delete(id)) return false;
    spendGesture();
    click({ ...job, url: prefix + job.url });
    if (job.entries) await scheduler.postTask(() => {}, { priority: 'background' }); // A form is sent in a task of its own.
    return !navigator.userActivation.isActive;
  };

  hear('leaving', () => {
    leftAt = performance.now();
    hurry();
  });
  listen('pagehide', hurry);
})
