// Counts the real keystrokes that the person loses while a session opens tabs, wherever they type.
import { setTimeout as sleep } from 'node:timers/promises';

const ROUNDS = Number(process.env.ROUNDS ?? 100);
/** How long each new tab stays open, so that a theft has time to cost what it would. */
const LINGER_MS = 150;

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

/** @param {boolean} activates whether a real popup takes the keyboard from there for an instant */
const measure = (where, activates, types) => async (world, report) => {
  const page = await world.page('bench', world.site.url('opener', HTML));
  for (const [what, open] of Object.entries(OPENERS)) {
    const { sent, lost, inFront, away } = await types(world, async () => {
      for (let round = 0; round < ROUNDS; round++) {
        const tab = await open(page);
        await sleep(LINGER_MS);
        await tab.close();
      }
    });
    if (!inFront) throw new Error(`${what} kept the keyboard from ${where}`);
    const steals = activates && what.includes('window.open');
    report(`Keystrokes lost in ${where} to ${ROUNDS} ${what}`, lost, '', steals ? ROUNDS / 2 : 0, `of ${sent}; the keyboard left ${away.length} times`);
    if (steals) report(`Longest wait for the keyboard in ${where}`, Math.max(0, ...away), ' ms', 300, `over ${ROUNDS} ${what}`);
  }
};

const inChrome = ({ person, site }, work) => person.typesDuring(site.url('letter'), work);

export const MEASURES = {
  'keys-same-window': measure('the same window', false, inChrome),
  'keys-other-window': measure('another window', true, async (world, work) => {
    await world.person.opensWindow('about:blank');
    return inChrome(world, work);
  }),
  'keys-other-app': measure('another app', true, ({ person }, work) => person.typesElsewhereDuring(work)),
};
