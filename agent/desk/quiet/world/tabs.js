/**
 * Opens a link or a form in a new tab without activating Chrome. Chrome does that for a Ctrl-click
 * that has no user gesture, and takes a script's Ctrl only from an isolated world. See tabs.go.
 */
((kit) => {
  const { ask, calls, clickCopy, guards, hear, listen, make, request, withoutQuery } = kit;
  const MAX_JOBS = 8;
  const CLOSE_DELAY_MS = 1000;
  /** @type {Map<number, Original & {gesture: boolean, over: PromiseWithResolvers<void>}>} */
  const jobs = new Map();
  let lastJob = 0;
  let leftAt = -Infinity;
  let openedAt = -Infinity;

  const click = (/** @type {Original} */ job) => clickCopy(job, '_blank', { ctrlKey: true, metaKey: true });
  /** Sends a form as the page would have, so that Chrome holds it to the page's content policy. */
  const sendPlainly = (/** @type {Original} */ job) => clickCopy(job, '_blank');

  /** Resolves after the tasks that are due now. */
  kit.nextTask = calls.nextTask = () => scheduler.postTask(() => {}, { priority: 'background' });

  /** A promise for each link that waits to be opened. */
  kit.opening = () => [...jobs.values()].map(({ over }) => over.promise);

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

  /** Opens what is waiting while this page still can, although that activates Chrome. */
  function hurry() {
    if (jobs.size) request('hurry');
    for (const job of jobs.values()) job.over.resolve(job.entries ? sendPlainly(job) : click(job));
    jobs.clear();
  }

  /** What 'self' stands for in this frame's content policy, or 'null'. A sandbox hides the origin, and a frame with no site has its parent's. */
  function selfInPolicy() {
    if (origin !== 'null') return origin;
    return location.origin === 'null' ? (location.ancestorOrigins[0] ?? 'null') : location.origin;
  }

  /** Takes a link or form on, unless it is better left to Chrome. */
  hear('open', (/** @type {Original} */ job) => {
    const url = URL.parse(job.url);
    const leaving = top.closed || performance.now() - leftAt < 1000;
    if (!guards('tabs') || leaving || jobs.size >= MAX_JOBS || !/^(https?|blob):$/.test(url?.protocol)) return false;
    // One gesture is good for one tab. With none, the popup blocker decides as usual.
    const gesture = navigator.userActivation.isActive && ![...jobs.values()].some((other) => other.gesture);
    jobs.set(++lastJob, { ...job, url: url.href, gesture, over: Promise.withResolvers() });
    openedAt = performance.now();
    ask('mayOpen');
    const form = job.entries && { action: withoutQuery(url.href), from: selfInPolicy() };
    request('open', { job: lastJob, origin: url.protocol === 'blob:' ? '' : url.origin, gesture, form }).then((heard) => heard || hurry());
    return true;
  });

  hear('spendGesture', () => guards('tabs') && spendGesture());

  /** Resolves to whether the tab is sure to have opened quietly. */
  calls.open = async (/** @type {number} */ id, /** @type {string} */ prefix) => {
    const job = jobs.get(id);
    if (!jobs.delete(id)) return false;
    spendGesture();
    click({ ...job, url: prefix + job.url });
    if (job.entries) await kit.nextTask(); // A form is sent in a task of its own.
    job.over.resolve();
    return !navigator.userActivation.isActive;
  };

  /** Is for a form that cannot be sent quietly. See formaction.go. */
  calls.decline = (/** @type {number} */ id, /** @type {boolean} */ forbidden) => {
    const job = jobs.get(id);
    if (!jobs.delete(id)) return;
    if (forbidden) console.error(`tabwarden: the page's form-action policy forbids sending a form to ${withoutQuery(job.url)}`);
    else sendPlainly(job);
    job.over.resolve();
  };

  /** Says what became of a click's press in this frame, as the button is about to come up. See page/key.js. */
  calls.press = async (/** @type {string} */ key) => {
    const closed = await kit.inClosedTree();
    if (!ask('pressed')) return '';
    return guards('tabs') && !closed && ask('hideKey', key) ? 'hidden' : 'plain';
  };

  // A new tab becomes the session's by way of its opener, which must still be there for that.
  hear('opened', () => void (openedAt = performance.now()));
  hear('closeLater', () => guards('tabs') && (ask('aboutToOpen') || performance.now() - openedAt < CLOSE_DELAY_MS) && setTimeout(close, CLOSE_DELAY_MS));

  hear('leaving', () => {
    leftAt = performance.now();
    hurry();
  });

  // A document can open nothing by now. A frame whose new tabs are no different from its parent's leaves its links to that.
  listen('pagehide', () => {
    const free = (/** @type {string} */ flag) => !frameElement.hasAttribute('sandbox') || frameElement.sandbox.contains(flag);
    const heir = frameElement && free('allow-popups') && free('allow-popups-to-escape-sandbox') && parent.screen;
    for (const { url, attributes, entries } of jobs.values()) if (!heir || !ask('open', { url, attributes, entries }, heir)) request('wanted', 'link');
    jobs.clear();
  });
})
