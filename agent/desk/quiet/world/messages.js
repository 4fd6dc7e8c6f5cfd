/** Has the frames around a foreign one hold its messages while it opens a link, or leads the page away. See page/messages.js. */
((kit) => {
  let holding = false;

  function tellAncestors(/** @type {string} */ word) {
    for (let frame = window; frame && frame !== top; frame = frame.parent) frame.parent?.postMessage(`tabwarden:${word}`, '*');
  }

  async function hold() {
    holding = true;
    tellAncestors('hold');
    kit.ask('holdPorts');
    await kit.nextTask(); // By then the page's handlers have run, and any link has been taken.
    while (kit.opening().length) await Promise.all(kit.opening());
    await kit.leadingAway;
    tellAncestors('release');
    kit.ask('releasePorts');
    holding = false;
  }

  kit.hear('mayOpen', () => void (kit.foreign && !holding && hold()));
})
