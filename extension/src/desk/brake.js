// Holds back a page that changes its title faster than Chrome can follow. floods.js does better, but its
// cure must wait in the very queue that the page is filling. This one works at once, inside the page.
(() => {
  const FREE_PER_SECOND = 400;
  const PENALTY_MS = 2; // for each further change, which is several times what one costs Chrome
  const MAX_PENALTY_MS = 1000;
  let second = 0;
  let changes = 0;

  const isTitle = (/** @type {Node | null} */ node) => node instanceof HTMLTitleElement;

  const titles = new MutationObserver((records) => {
    const now = performance.now();
    if (now - second > 1000) [second, changes] = [now, 0];
    const more = records.filter(({ target, addedNodes }) => (addedNodes.length && isTitle(target)) || isTitle(target.parentNode)).length;
    changes += more;
    const until = now + Math.min(Math.min(more, changes - FREE_PER_SECOND) * PENALTY_MS, MAX_PENALTY_MS);
    while (performance.now() < until); // A page's thread has no other way to wait.
  });

  const watch = () => document.head && titles.observe(document.head, { subtree: true, childList: true, characterData: true });
  addEventListener('DOMContentLoaded', watch, { once: true });
})();
