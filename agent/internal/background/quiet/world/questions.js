/** Tells the agent whether Chrome is asking the person something in this tab. See questions.go. */
(({ calls, guards, listen, request }) => {
  const OVERDUE_MS = 1500;
  const LOCAL_HOSTS = {
    'loopback-network': /(^|\.)localhost$|^127\.[\d.]+$|^\[::1\]$/,
    'local-network': /\.local$|^(10|192\.168|172\.(1[6-9]|2\d|3[01])|169\.254)\.[\d.]+$/,
  };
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

  const permissionFor = (/** @type {string} */ host) => Object.keys(LOCAL_HOSTS).find((name) => LOCAL_HOSTS[name].test(host));

  /** The extension does not hear of images, scripts and style sheets. One with a local address may be what a load waits for. */
  async function explainLoad() {
    if (document.readyState === 'complete' || permissionFor(location.hostname)) return;
    const urls = [...document.querySelectorAll('img[src], script[src], link[rel=stylesheet][href]')].map((node) => URL.parse(node.src ?? node.href));
    const local = urls.find((url) => url && permissionFor(url.hostname));
    const held = local && guards('local-network') && (await calls.held(permissionFor(local.hostname), `${local.origin}/favicon.ico`));
    if (held) request('wanted', 'local-network');
    else setTimeout(explainLoad, OVERDUE_MS);
  }
  if (isSecureContext) setTimeout(explainLoad, OVERDUE_MS); // No other page may ask.
})
