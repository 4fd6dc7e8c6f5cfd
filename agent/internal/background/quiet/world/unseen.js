/**
 * Watches the links that the page's world cannot: those in a frame that may run no scripts, and those
 * in a closed shadow tree that the markup declares. Such a tree stays in this world, since the page may
 * be the very one that it is closed to. See unseen.go.
 */
((kit) => {
  const { ask, calls, guards, links, listen, request } = kit;
  const HOSTS = /^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$|-/;
  /** @type {WeakMap<Element, ShadowRoot | undefined>} the closed tree of each element that has been looked into */
  const trees = new WeakMap();
  /** @type {Promise<unknown>} one at a time, or a second would end before the first has its tree */
  let revealing = Promise.resolve();

  if (kit.scriptless) request('listen');
  links.watchWindow(() => !ask('wrapped'));

  /** The innermost element with the focus that we can see, and those whose shadow trees it is in. */
  function focused() {
    const path = [];
    for (let node = document.activeElement; node; node = (node.shadowRoot ?? trees.get(node))?.activeElement) path.unshift(node);
    return path;
  }

  function unexplored() {
    const [node] = focused();
    const nothingFocused = !node || (node === document.body && !node.matches(':focus'));
    return nothingFocused || !HOSTS.test(node.localName) || node.shadowRoot || trees.has(node) ? undefined : node;
  }

  /** The agent calls these two in turn, until there is no host left. */
  calls.nextHost = () => {
    const host = unexplored();
    if (host) trees.set(host, undefined);
    return host;
  };
  calls.reveal = (/** @type {ShadowRoot} */ root) => {
    trees.set(root.host, root);
    links.watchFrom(root);
  };

  const explore = () => (revealing = revealing.then(() => guards('tabs') && unexplored() && request('reveal')));
  for (const type of ['focusin', 'keyup']) listen(type, explore); // The window does not hear the focus move within a tree.

  kit.inClosedTree = async () => (await explore(), focused().some((node) => trees.get(node)));
})
