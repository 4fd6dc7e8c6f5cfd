/** Tells the agent whether Chrome is asking the person something in this tab. See questions.go and without.go. */
(({ calls, guards, listen }) => {
  const LOAD_MS = 400;
  let probedAt = 0;
  let used = false;

  listen('keyup', (event) => {
    if (!event.isTrusted || event.key !== 'F24' || !guards('input')) return;
    event.stopImmediatePropagation();
    probedAt = Date.now();
  });

  /** Says whether the agent's key has arrived since a time. */
  calls.probed = (/** @type {number} */ since) => (probedAt >= since ? 'yes' : 'no');

  /**
   * Says whether a server that answers at once is kept from this page, for want of a permission. With no
   * credentials the request has a connection of its own, and so does not queue behind the page's. With
   * a query it is no icon to Playwright, which drops those while it intercepts.
   * @type {(name: PermissionName, url: string) => Promise<boolean>}
   */
  calls.held = async (name, url) =>
    (await navigator.permissions.query({ name })).state === 'prompt' &&
    fetch(`${url}?`, { method: 'HEAD', mode: 'no-cors', credentials: 'omit', cache: 'no-store', signal: AbortSignal.timeout(1000) }).then(
      () => false,
      (error) => error.name === 'TimeoutError',
    );

  for (const type of ['click', 'keydown', 'input']) listen(type, () => (used = true));

  /** Says whether loading this frame again would lose nothing. */
  calls.fresh = () => !used && (window !== top || document.readyState !== 'complete');

  /** Has a frame that is loading give up its images and frames at some addresses. Nothing makes it give up a script or a style. */
  calls.abandon = async (/** @type {string} */ prefix) => {
    if (document.readyState === 'complete') return;
    for (const part of document.querySelectorAll('img, iframe'))
      if ((part.currentSrc || part.src).startsWith(prefix)) for (const name of ['srcset', 'src']) part.removeAttribute(name);
    await Promise.race([new Promise((loaded) => addEventListener('load', loaded)), new Promise((over) => setTimeout(over, LOAD_MS))]);
  };
})
