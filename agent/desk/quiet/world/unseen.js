/**
 * Watches the links that the page's world cannot: those in a frame whose scripts are off, and those
 * in a closed shadow tree that the markup declares. Such a tree stays in this world, since the page may
 * be the very one that it is closed to. See unseen.go.
 */
((kit) => {
  const { ask, calls, guards, hear, links, listen, opensApp, refuse, request } = kit;
  const HOSTS = /^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$|-/;
  /** @type {WeakMap<Element, ShadowRoot | undefined>} the closed tree of each element that has been looked into */
  const trees = new WeakMap();
  /** @type {Promise<unknown>} one at a time, or a second would end before the first has its tree */
  let revealing = Promise.resolve();

  if (kit.scriptless) request('listen');
  links.watchWindow(() => !ask('wrapped'));
  hear('watchFrom', links.watchFrom);
  navigation.addEventListener('navigate', (event) => opensApp(event.destination.url) && !ask('wrapped') && refuse('app') && event.preventDefault());

  /** @type {(pick: (root: DocumentOrShadowRoot) => Element | null) => Element[]} the innermost one that we can see, and those whose shadow trees it is in */
  function descend(pick) {
    const path = [];
    for (let root = document, node; root && (node = pick(root)) && !path.includes(node); root = node.shadowRoot ?? trees.get(node)) path.unshift(node);
    return path;
  }
  const focused = () => descend(({ activeElement }) => (activeElement !== document.body || activeElement?.matches(':focus') ? activeElement : null));

  /** @type {PointerEvent | undefined} a finger that is down. A tap moves the focus only as it clicks. */
  let finger;
  listen('pointerdown', (event) => event.isTrusted && (finger = event.pointerType === 'touch' ? event : undefined));
  for (const type of ['pointerup', 'pointercancel']) listen(type, (event) => event.isTrusted && (finger = undefined));

  function unexplored() {
    const [node] = finger ? descend((root) => root.elementFromPoint(finger.clientX, finger.clientY)) : focused();
    return node && HOSTS.test(node.localName) && !node.shadowRoot && !trees.has(node) ? node : undefined;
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

  calls.explore = explore;
  kit.inClosedTree = async () => (await explore(), focused().some((node) => trees.get(node)));
})
