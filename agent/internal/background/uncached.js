// Keeps a page that a client leaves out of the back/forward cache. A page that comes back from there
// has no load event, and clients lose its frames. Chrome drops a cached page that gets a message.
if (window === top)
  addEventListener('pagehide', ({ persisted }) => {
    if (!persisted) return;
    const name = `tabwarden ${Math.random()}`;
    new BroadcastChannel(name).onmessage = () => {};
    new BroadcastChannel(name).postMessage(null);
  });
