// Carries a page's bridge queries to the worker, which decides whether to answer. It runs in an
// isolated world and changes nothing in the page, so a page that gets no answer cannot see it.
(() => {
  const MAX_PAYLOAD = 16384;
  const MAX_NONCE = 256;
  const MAX_IN_FLIGHT = 256;
  let inFlight = 0;

  /** @param {unknown} payload */
  function encode(payload) {
    try {
      const json = JSON.stringify(payload) ?? 'null';
      return json.length > MAX_PAYLOAD ? { flaw: `the payload is larger than ${MAX_PAYLOAD} characters` } : { json };
    } catch {
      return { flaw: 'the payload is not plain JSON data' };
    }
  }

  /** @param {MessageEvent} event */
  async function relay(event) {
    // A frame's message has the frame as its source. An unloaded extension has no id.
    if (event.source !== window || !event.isTrusted || event.data?.type !== 'claude-tab-bridge-query') return;
    if (inFlight >= MAX_IN_FLIGHT || !chrome.runtime?.id) return;
    const { nonce, payload } = event.data;
    const query = String(nonce).length > MAX_NONCE ? { flaw: `the nonce is longer than ${MAX_NONCE} characters` } : encode(payload);
    inFlight++;
    const answer = await chrome.runtime.sendMessage({ query }).catch(() => null);
    inFlight--;
    if (answer) postMessage({ ...answer, type: 'claude-tab-bridge-response', nonce }, '*');
  }

  // This script may be injected again, and each query must get one answer.
  const world = /** @type {{stopBridge?: () => void}} */ (/** @type {object} */ (globalThis));
  world.stopBridge?.();
  const listen = () => addEventListener('message', relay);
  const rewrites = new MutationObserver(listen); // document.open() removes every listener.
  rewrites.observe(document, { childList: true });
  listen();
  world.stopBridge = () => {
    rewrites.disconnect();
    removeEventListener('message', relay);
  };

  // Before the page has any element, none of its scripts can have set the name.
  const untouched = document.readyState === 'loading' && !document.head && !document.body;
  if (untouched && !opener && window.name.startsWith('claude-'))
    chrome.runtime.sendMessage({ handshake: window.name.slice('claude-'.length) }).catch(() => {});
})();
