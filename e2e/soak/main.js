// Six real clients and a simulated person share Chrome while everything is killed at random.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { descriptors, residentMB } from '../world/usage.js';
import { eventually, soon, times } from '../world/wait.js';
import { EXTENSION_ID, World, inProject } from '../world/world.js';
import { seeded } from './random.js';

const { values } = parseArgs({ options: { minutes: { type: 'string', default: '10' }, seed: { type: 'string', default: '1' } } });
const half = (Number(values.minutes) * 60_000) / 2;
assert.ok(half > 0, '--minutes must be a number above 0');
const { below, pick } = seeded(values.seed);
const sessions = times(6, (i) => `chat-${i}`);
const world = await (await new World().create()).start();

const counts = {};
const count = (what, by = 1) => (counts[what] = (counts[what] ?? 0) + by);
const leaks = [];
/** The group that each of the person's pages must be in. Those named private-… are never given away. */
const expected = new Map();
const clients = new Map();
const pageOf = (url) => url.split('/').pop();

async function keepClientsRunning() {
  for (const [i, session] of sessions.entries()) {
    if (clients.has(session)) continue;
    const home = world.site.url(`work-${session}`, `<button id=popup onclick="window.open(location)">open</button>`);
    const args = [inProject('e2e/soak/client.js'), i % 3 ? 'playwright' : 'puppeteer', await world.endpoint(session), home, `${values.seed} ${count('client starts')}`];
    const client = world.spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
    clients.set(session, client);
    client.ended.then(() => clients.delete(session));
    client.on('message', ({ saw = [], done = 0, failed = 0 }) => {
      count('client actions', done);
      count('client actions cut short', failed);
      const foreign = saw.map(pageOf).filter((page) => page.startsWith('private-') || (/^(work|given)-/.test(page) && !page.endsWith(session)));
      leaks.push(...foreign.map((page) => `${session} saw ${page}`));
    });
  }
}

const somePage = (prefix) => pick([undefined, ...[...expected.keys()].filter((page) => page.startsWith(prefix))]);
const idOf = async (page) => (await world.person.tab(page)).id;

const PERSON = {
  async opens() {
    const page = pick([`private-${count('pages')}`, `given-${counts.pages}-${pick(sessions)}`]);
    if (expected.size >= 8) return;
    await world.person.opens(world.site.url(page));
    expected.set(page, undefined);
  },
  async drags(page = somePage('given-')) {
    if (!page) return;
    expected.set(page, expected.get(page) ? undefined : `Claude · ${page.match(/chat-\d/)}`);
    await (expected.get(page) ? world.person.groups(await idOf(page), expected.get(page)) : world.person.ungroups(await idOf(page)));
  },
  async closes(page = somePage('')) {
    if (!page || expected.size < 4) return;
    await world.person.closes(await idOf(page));
    expected.delete(page);
  },
  async types() {
    const page = `private-${count('pages')}`;
    const { sent, lost } = await world.person.typesDuring(world.site.url(page), () => sleep(1000));
    count('keystrokes', sent);
    count('keystrokes lost', lost);
    await world.person.closes(await idOf(page));
  },
  async 'runs Gate 0'() {
    await world.cli('gate0');
  },
};

const KILL = {
  client: () => clients.get(pick(sessions))?.kill('SIGKILL'),
  async worker() {
    const { wire } = world.person;
    const worker = (await wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID));
    if (worker) await wire.call('Target.closeTarget', { targetId: worker.targetId });
  },
  async Chrome() {
    await sleep(4000); // Chrome saves the strip 2.5 s after a change, and a crash before that loses the change.
    const pid = world.chromePid();
    process.kill(pid, 'SIGKILL');
    await Promise.all([PERSON['runs Gate 0'](), world.meetChromeAfter(pid)]);
    count('the person runs Gate 0');
  },
  async agent() {
    await Promise.all([PERSON['runs Gate 0'](), world.stopAgent()]);
    count('the person runs Gate 0');
    await world.startAgent();
  },
};

/** Looks at the strip through Chrome's own port. A tab that was navigated or closed is not found. */
async function observe() {
  assert.deepEqual(leaks, []);
  await soon(async () => {
    const tabs = (await world.person.tabs()).map(({ url, group }) => [pageOf(url), group]);
    assert.deepEqual(new Map(tabs.filter(([page]) => /^(private|given)-/.test(page))), expected);
    for (const [page, group] of tabs) if (page.startsWith('work-')) assert.equal(group, `Claude · ${page.slice(5)}`);
  });
  count('observations');
}

async function churn(victims) {
  const end = Date.now() + half;
  // Each kind of victim gets its turn, even in the shortest run.
  for (let step = 1; Date.now() < end || step <= victims.length * 5; step++) {
    await keepClientsRunning();
    const action = pick(['opens', ...Object.keys(PERSON)]);
    await PERSON[action]();
    count(`the person ${action}`);
    if (step % 5 === 0) {
      const victim = victims[step / 5 - 1] ?? pick(victims);
      await KILL[victim]();
      count(`kills of the ${victim}`);
    }
    await observe();
    await sleep(below(1500));
  }
}

/** What the agent holds once its clients and their tabs have gone. */
async function footprint() {
  await Promise.all([...clients.values()].map((client) => (client.kill('SIGKILL'), client.ended)));
  await world.ok('chrome', 'restart'); // That ends what lingers on purpose, such as the watch for popups.
  await world.meetChrome();
  const { agent } = await eventually(async () => {
    const status = await world.ready();
    return status.sessions.every(({ clients }) => clients === 0) && status;
  });
  return { goroutines: agent.goroutines, descriptors: descriptors(agent.pid), residentMB: Math.round(residentMB(agent.pid)) };
}

try {
  await churn(['client', 'worker', 'Chrome', 'agent']);
  const before = await footprint();
  await churn(['client', 'worker', 'Chrome']); // One agent lives through this half, so that a leak would show.
  const after = await footprint();
  const verdicts = (await world.json('verdicts', '--limit', 0)).length;
  console.log({ ...values, ...Object.fromEntries(Object.entries(counts).sort()), verdicts, before, after });
  assert.equal(verdicts, counts['the person runs Gate 0']);
  assert.ok(counts['client actions'] > counts['client actions cut short'], 'the clients got little done');
  for (const [what, slack] of Object.entries({ goroutines: 5, descriptors: 3, residentMB: 12 })) assert.ok(after[what] <= before[what] + slack, `${what} grew`);
  console.log('The soak passed.');
} catch (error) {
  console.error(world.log);
  throw error;
} finally {
  await world.destroy();
}
