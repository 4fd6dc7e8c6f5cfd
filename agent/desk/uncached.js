// Keeps a page that a client leaves out of the back/forward cache. A page that comes back from there
// has no load event, and clients lose its frames. Chrome drops a cached page that gets a message.
if (window === top) {
  /** @type {BroadcastChannel[]} */
  let channels = [];
  addEventListener('pagehide', ({ persisted }) => {
    const name = `tabwarden ${Math.random()}`;
    channels = persisted ? [new BroadcastChannel(name), new BroadcastChannel(name)] : [];
    for (const channel of channels) channel.onmessage = () => {};
  });
  addEventListener('freeze', () => channels[0]?.postMessage(null), true);
}
