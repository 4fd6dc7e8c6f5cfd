// Counts the real keystrokes that the person loses while a session opens tabs, wherever they type.
import { setTimeout as sleep } from 'node:timers/promises';

const ROUNDS = Number(process.env.ROUNDS ?? 100);
/** For so long after a popup, a change of window with no click or Alt+Tab is taken for its doing. */
const WARY_MS = 1500;

const HTML = `<a id=link target=_blank href=/popup>link</a>
  <form method=post target=_blank action=/popup><input type=hidden name=a value=b><button id=form>form</button></form>
  <button id=open onclick="window.open('/popup')">open</button>`;

async function clickFor(page, control) {
  const [popup] = await Promise.all([page.waitForEvent('popup'), page.click(control)]);
  await popup.waitForURL(/popup/);
  return popup;
}

const OPENERS = {
  'new tabs': (page) => page.context().newPage(),
  links: (page) => clickFor(page, '#link'),
  forms: (page) => clickFor(page, '#form'),
  '`window.open` popups': (page) => clickFor(page, '#open'),
};

/** Each tab stays until the next is there, so that a theft has time to cost what it would. */
async function openMany(page, open) {
  let last;
  for (let round = 0; round < ROUNDS; round++) {
    const next = await open(page);
    await last?.close();
    last = next;
  }
  await last.close();
}

const inChrome = ({ person, site }, work) => person.typesDuring(site.url('letter'), work);

/** Where the person types, and whether a real popup takes the keyboard from that window, and not only from its tab. */
const PLACES = {
  'the same window': { types: inChrome },
  'another window': { types: inChrome, activates: true, prepare: ({ person }) => person.opensWindow('about:blank') },
  'another app': { types: ({ person }, work) => person.typesElsewhereDuring(work), activates: true },
};

export const MEASURES = {
  async keystrokes(world, report) {
    const page = await world.page('bench', world.site.url('opener', HTML));
    for (const [where, { types, activates, prepare }] of Object.entries(PLACES)) {
      await sleep(WARY_MS);
      await prepare?.(world);
      for (const [what, open] of Object.entries(OPENERS)) {
        const { sent, lost, inFront, away } = await types(world, () => openMany(page, open));
        if (!inFront) throw new Error(`${what} kept the keyboard from ${where}`);
        const steals = what.includes('window.open');
        report(`Keystrokes lost in ${where} to ${ROUNDS} ${what}`, lost, '', steals ? ROUNDS / 2 : 0, `of ${sent}; the keyboard left ${away.length} times`);
        if (steals && activates) report(`Longest wait for the keyboard in ${where}`, Math.max(0, ...away), ' ms', 300, `over ${ROUNDS} ${what}`);
      }
    }
  },
};
