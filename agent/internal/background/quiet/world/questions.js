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

  calls.undecided = async (/** @type {PermissionName} */ name) => (await navigator.permissions.query({ name })).state === 'prompt';
})
