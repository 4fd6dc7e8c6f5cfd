/** Tells the agent whether Chrome is asking the person something in this tab. See questions.go. */
(({ calls, guards, listen }) => {
  let probed = false;

  listen('keyup', (event) => {
    if (!event.isTrusted || event.key !== 'F24' || !guards('input')) return;
    event.stopImmediatePropagation();
    probed = true;
  });

  /** Says whether the agent's key has arrived since it last asked. */
  calls.probed = () => {
    const answer = probed ? 'yes' : 'no';
    probed = false;
    return answer;
  };

  calls.undecided = async (/** @type {PermissionName} */ name) => (await navigator.permissions.query({ name })).state === 'prompt';
})
