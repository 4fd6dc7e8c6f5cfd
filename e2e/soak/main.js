// Six real clients, three workers under Gate 0 and a simulated person share Chrome, and two more clients
// use a second profile, while everything is killed at random.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { descriptors, residentMB } from '../world/usage.js';
import { eventually, soon, times } from '../world/wait.js';
import { EXTENSION_ID, World, inProject } from '../world/world.js';
import { Crew } from './crew.js';
import { seeded } from './random.js';

const { values } = parseArgs({ options: { minutes: { type: 'string', default: '10' }, seed: { type: 'string', default: '1' } } });
const half = (Number(values.minutes) * 60_000) / 2;
assert.ok(half > 0, '--minutes must be a number above 0');
const { below, pick } = seeded(values.seed);
const KILL_EVERY = 4; // of the person's steps
const sessions = times(6, (i) => `chat-${i}`);
const atOffice = times(2, (i) => `office-${i}`);
const world = await new World().create();
world.configure('[session."office*"]\nprofile = "office"');
await world.ok('profile', 'add', 'office');
await world.start();

const counts = {};
const count = (what, by = 1) => (counts[what] = (counts[what] ?? 0) + by);
const leaks = [];
/** The group that each of the person's pages must be in. Those named private-… are never given away. */
const expected = new Map();
/** When the person opened or closed each page that Chrome may not have saved that of yet. */
const unsaved = new Map();
/** Chrome saves the strip 2.5 s after a change, and later on a busy machine. */
const SAVED_WITHIN_MS = 8000;
const clients = new Map();
const crew = new Crew(world, count, seeded(`${values.seed} crew`));
const pageOf = (url) => url.split('/').pop();

async function keepClientsRunning() {
  for (const [i, session] of [...sessions, ...atOffice].entries()) {
    if (clients.has(session)) continue;
    const home = world.site.url(`work-${session}`, `<button id=popup onclick="window.open(location)">open</button>`);
    const args = [inProject('e2e/soak/client.js'), i % 3 ? 'playwright' : 'puppeteer', await world.endpoint(session), home, `${values.seed} ${count('client starts')}`];
    const client = world.spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
    clients.set(session, client);
    client.ended.then(() => clients.delete(session));
    client.on('message', ({ saw = [], done = 0, failed = 0 }) => {
      count('client actions', done);
      count('client actions cut short', failed);
      const foreign = saw.map(pageOf).filter((page) => /^(private|job)-/.test(page) || (/^(work|given)-/.test(page) && !page.endsWith(session)));
      leaks.push(...foreign.map((page) => `${session} saw ${page}`));
    });
  }
}

const somePage = (prefix) => pick([undefined, ...[...expected.keys()].filter((page) => page.startsWith(prefix))]);
const idOf = async (page) => (await world.person.tab(page)).id;

/** A worker may rightly take the front before the first key is pressed. The person then clicks again. */
async function typeForASecond(type, click) {
  let counting = false;
  const clicking = setInterval(() => counting || click().catch(() => {}), 1000); // The place may not be there yet.
  const work = async () => {
    counting = true;
    await sleep(1000);
    counting = false;
  };
  return type(work).finally(() => clearInterval(clicking));
}

const PERSON = {
  async opens() {
    const page = pick([`private-${count('pages')}`, `given-${counts.pages}-${pick(sessions)}`]);
    if (expected.size >= 8) return;
    await world.person.opens(world.site.url(page));
    expected.set(page, undefined);
    unsaved.set(page, Date.now());
  },
  async drags(page = somePage('given-')) {
    if (!page) return;
    expected.set(page, expected.get(page) ? undefined : `Claude · ${page.match(/chat-\d/)}`);
    await (expected.get(page) ? world.person.groups(await idOf(page), expected.get(page)) : world.person.ungroups(await idOf(page)));
    await eventually(() => world.ok('tabs')); // A change of owner is promised to last once the agent has seen it.
    unsaved.delete(page);
  },
  async closes(page = somePage('')) {
    if (!page || expected.size < 4) return;
    await world.person.closes(await idOf(page));
    expected.delete(page);
    unsaved.set(page, Date.now());
  },
  async types() {
    const page = `private-${count('pages')}`;
    const click = async () => {
      const { id, windowId } = await world.person.tab(page);
      await world.person.does((id, windowId) => Promise.all([chrome.tabs.update(id, { active: true }), chrome.windows.update(windowId, { focused: true })]), id, windowId);
    };
    const { sent, lost } = await typeForASecond((work) => world.person.typesDuring(world.site.url(page), work), click);
    count('keystrokes', sent);
    count('keystrokes lost', lost);
    await world.person.closes(await idOf(page));
    unsaved.set(page, Date.now());
  },
  async 'types in another app'() {
    const click = () => world.desktop.xdotool('search', '--onlyvisible', '--name', '^app-', 'windowactivate');
    const { sent, lost } = await typeForASecond((work) => world.person.typesElsewhereDuring(work), click);
    count('keystrokes in another app', sent);
    count('keystrokes lost in another app', lost);
  },
  async 'runs Gate 0'() {
    await world.cli('gate0');
  },
};

const KILL = {
  client: () => clients.get(pick([...sessions, ...atOffice]))?.kill('SIGKILL'),
  gate: () => crew.kill(),
  async extension() {
    const { wire } = world.person;
    const worker = (await wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID));
    if (worker) await wire.call('Target.closeTarget', { targetId: worker.targetId });
  },
  async Chrome() {
    const pid = world.chromePid();
    const atRisk = [...unsaved].filter(([, when]) => Date.now() - when < SAVED_WITHIN_MS).map(([page]) => page);
    process.kill(pid, 'SIGKILL');
    await Promise.all([PERSON['runs Gate 0'](), world.meetChromeAfter(pid)]);
    count('the person runs Gate 0');
    await forgive(atRisk);
  },
  async 'second Chrome'() {
    const office = () => world.json('status', '--profile', 'office');
    const { chrome } = await eventually(async () => {
      const status = await office();
      return status.ready && status;
    }, 60_000);
    const connected = (await world.json('status')).sessions.filter(({ clients }) => clients > 0).map(({ name }) => name);
    const others = sessions.filter((name) => connected.includes(name)).map((name) => clients.get(name));
    process.kill(chrome.pid, 'SIGKILL');
    await eventually(async () => {
      const now = await office();
      return now.ready && now.chrome.pid !== chrome.pid;
    }, 60_000);
    assert.ok(others.every((client) => client?.exitCode === null), 'a crash in one profile has cut off a client of the other');
  },
  async agent() {
    await Promise.all([PERSON['runs Gate 0'](), world.stopAgent()]);
    count('the person runs Gate 0');
    await world.startAgent();
  },
};

/** A crash may lose a page that the person has just opened, or bring back one that they have just closed. */
async function forgive(pages) {
  const safe = [...expected.keys()].filter((page) => !pages.includes(page));
  await soon(async () => {
    const back = (await world.person.tabs()).map(({ url }) => pageOf(url));
    assert.deepEqual(safe.filter((page) => !back.includes(page)), []);
  });
  for (const page of pages) {
    const tab = await world.person.tab(page);
    if (expected.has(page) === Boolean(tab)) continue;
    count('last-moment opens and closes undone by a crash');
    if (tab) await world.person.closes(tab.id);
    expected.delete(page);
    unsaved.set(page, Date.now());
  }
}

/** Signs in to the second profile, and restarts it so that no crash can lose that. */
async function signInAtOffice() {
  const page = await world.page('office', world.site.url('sign-in'));
  await page.evaluate(() => (document.cookie = 'who=office; max-age=999999'));
  await page.close();
  await world.endTest();
  await world.ok('chrome', 'restart', '--profile', 'office');
}

/** Each page was asked for with the login of its session's profile, and no other. */
function checkLogins() {
  for (const { name, cookie } of world.site.requests.splice(0)) {
    if (!/^(work|private|given|job)-/.test(name)) continue;
    assert.equal(cookie, name.startsWith('work-office') ? 'who=office' : undefined, name);
    if (cookie) count("requests with the second profile's login");
  }
}

/** Looks at the strip through Chrome's own port. A tab that was navigated or closed is not found. */
async function observe() {
  assert.deepEqual([...leaks, ...crew.wrong], []);
  checkLogins();
  await soon(async () => {
    const tabs = (await world.person.tabs()).map(({ url, group }) => [pageOf(url), group]);
    assert.deepEqual(tabs.filter(([page]) => /^(private|given)-/.test(page)).sort(), [...expected].sort());
    for (const [page, group] of tabs) if (page.startsWith('work-')) assert.equal(group, `Claude · ${page.slice(5)}`);
  });
  count('observations');
}

async function churn(victims) {
  const end = Date.now() + half;
  crew.start();
  // Each kind of victim gets its turn, even in the shortest run.
  for (let step = 1; Date.now() < end || step <= victims.length * KILL_EVERY; step++) {
    await keepClientsRunning();
    const action = pick(['opens', ...Object.keys(PERSON)]);
    await PERSON[action]();
    count(`the person ${action}`);
    if (step % KILL_EVERY === 0) {
      const victim = victims[step / KILL_EVERY - 1] ?? pick(victims);
      await KILL[victim]();
      count(`kills of the ${victim}`);
    }
    await observe();
    await sleep(below(1500));
  }
  await crew.stop();
}

/** What the agent holds once its clients and their tabs have gone. */
async function footprint() {
  await Promise.all([...clients.values()].map((client) => (client.kill('SIGKILL'), client.ended)));
  await world.ready();
  await crew.race();
  await world.ok('chrome', 'restart'); // That ends what lingers on purpose, such as the watch for popups.
  await world.ok('chrome', 'restart', '--profile', 'office');
  await world.meetChrome();
  const { agent } = await eventually(async () => {
    const status = await world.ready();
    return status.sessions.every(({ clients }) => clients === 0) && status;
  });
  return { goroutines: agent.goroutines, descriptors: descriptors(agent.pid), residentMB: Math.round(residentMB(agent.pid)) };
}

try {
  await signInAtOffice();
  await churn(['client', 'gate', 'extension', 'Chrome', 'second Chrome', 'agent']);
  const before = await footprint();
  await churn(['client', 'gate', 'extension', 'Chrome', 'second Chrome']); // One agent lives through this half, so that a leak would show.
  const after = await footprint();
  const verdicts = await world.json('verdicts', '--limit', 0);
  console.log({ ...values, ...Object.fromEntries(Object.entries(counts).sort()), verdicts: verdicts.length, before, after });
  crew.audit(verdicts);
  assert.equal(verdicts.length, counts['the person runs Gate 0'] + counts.gates);
  assert.ok(counts['client actions'] > counts['client actions cut short'], 'the clients got little done');
  assert.ok(counts["requests with the second profile's login"] > 0, 'the second profile got nothing done');
  for (const [what, slack] of Object.entries({ goroutines: 5, descriptors: 3, residentMB: 12 })) assert.ok(after[what] <= before[what] + slack, `${what} grew`);
  console.log('The soak passed.');
} catch (error) {
  console.error(world.log);
  throw error;
} finally {
  await world.destroy();
}
