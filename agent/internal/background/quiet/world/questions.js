/** Tells the agent whether Chrome is asking the person something in this tab. See questions.go. */
(({ calls, guards, listen }) => {
  let probedAt = 0;

  listen('keyup', (event) => {
    if (!event.isTrusted || event.key !== 'F24' || !guards('input')) return;
    event.stopImmediatePropagation();
    probedAt = Date.now();
  });

  /** Says whether the agent's key has arrived since a time. */
  calls.probed = (/** @type {number} */ since) => (probedAt >= since ? 'yes' : 'no');

  /** @type {(name: PermissionName, url: string) => Promise<boolean>} whether a server that answers at once is kept from this page, for want of a permission */
  calls.held = async (name, url) =>
    (await navigator.permissions.query({ name })).state === 'prompt' &&
    fetch(url, { method: 'HEAD', mode: 'no-cors', cache: 'no-store', signal: AbortSignal.timeout(1000) }).then(() => false, (error) => error.name === 'TimeoutError');
})
