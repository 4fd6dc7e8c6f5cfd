// Gate 0 against a real Chrome. Reasons that need a broken Chrome are in e2e/chrome.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { BINARY, EXTENSION_ID } from '../world/world.js';

const world = areaWorld();

/** Runs the check, and makes sure that its exit code and its record agree with what it printed. */
async function gate0(...flags) {
  const { code, out } = await world.cli('gate0', '--json', ...flags);
  const verdict = JSON.parse(out);
  assert.equal(code, verdict.pass ? 0 : 1);
  const comparable = (verdict) => ({ ...verdict, time: Date.parse(verdict.time) });
  assert.deepEqual((await world.json('verdicts', '--limit', 1)).map(comparable), [comparable(verdict)]);
  return verdict;
}
const reason = async (...flags) => (await gate0(...flags)).reason;

async function ownedFrontTab(name = 'work') {
  const id = await world.person.opens(world.site.url(name));
  await world.person.groups(id, 'Claude · one');
  return id;
}

test('the front tab passes only in a Claude group, and with --session only in that one', async () => {
  const id = await world.person.opens(world.site.url('front'));
  assert.equal(await reason(), 'front_tab_not_owned');
  for (const [title, expected] of Object.entries({ '⌛Claude': 'ok', Claudette: 'front_tab_not_owned' })) {
    await world.person.groups(id, title, 'orange');
    assert.equal(await reason(), expected, title);
  }
  await world.person.groups(id, 'Claude · one');
  assert.deepEqual([await reason('--session', 'one'), await reason('--session', 'two')], ['ok', 'front_tab_not_owned']);
  assert.deepEqual([await reason('--tab', id), await reason('--tab', 7)], ['ok', 'wrong_chrome']);
  world.configure('[gate0]\ngroups = ["Robot"]');
  assert.equal(await reason(), 'front_tab_not_owned');
  world.configure();
});

test('the search passes over strays to the grouped tab, in another window too', async () => {
  const { person, site } = world;
  const titled = (name) => site.url(name, '<script>document.title = "Threads"</script>') + '?secret=1#secret';
  await person.opens(titled('stray'));
  await person.opens('chrome://newtab');
  const grouped = await person.opens(titled('grouped'));
  const { tabId: mine } = await person.opensWindow(site.url('secret-plans'));
  await person.activations();
  assert.equal(await reason('--title', 'Threads'), 'no_owned_match');
  await person.groups(grouped, 'Claude');
  assert.equal(await reason('--title', 'Threads', '--no-recover'), 'front_tab_not_owned');
  assert.deepEqual([await person.front(), await person.activations()], [mine, []]);

  assert.equal(await world.ok('gate0', '--title', 'Threads', '--phase', 'post'), 'pass: activated tab 4 of window 1, in group "Claude"');
  assert.equal(await person.front(), grouped);
  const [verdict] = await world.json('verdicts', '--phase', 'post');
  assert.deepEqual([verdict.recovered, verdict.attempts.length], [true, 2]);
  assert.equal(await reason('--url', site.url('other'), '--no-recover'), 'front_tab_mismatch');
  assert.equal((await gate0('--url', titled('grouped'))).recovered, false);
  assert.doesNotMatch(await world.ok('verdicts', '--json'), /secret/);
});

test('status shows the last verdict and the counts, and no pass as current once the agent is down', async () => {
  await ownedFrontTab();
  const before = (await world.json('status')).gate0;
  await reason();
  await reason('--session', 'two');
  await reason();
  const after = (await world.json('status')).gate0;
  assert.deepEqual([after.passes_today - before.passes_today, after.failures_today - before.failures_today, after.last.current], [2, 1, true]);
  await world.stopAgent();
  assert.equal((await world.json('status')).gate0.last.current, false);
  assert.equal(await reason(), 'agent_unreachable');
  await world.startAgent();
});

test('a frozen agent is a timeout, and a run that is killed meanwhile shows as interrupted', async () => {
  await ownedFrontTab();
  world.agent.kill('SIGSTOP');
  world.afterTest(() => world.agent.kill('SIGCONT'));
  assert.equal(await reason('--timeout', '500ms'), 'timeout');
  const run = world.spawn(BINARY, ['gate0', '--phase', 'doomed', '--timeout', '60s']);
  const record = () => Buffer.concat(fs.readdirSync(world.home).filter((name) => name.startsWith('verdicts.db')).map((name) => fs.readFileSync(path.join(world.home, name))));
  await eventually(() => record().includes('doomed'));
  await world.json('verdicts');
  run.kill('SIGKILL');
  await run.ended;
  world.agent.kill('SIGCONT');
  assert.deepEqual((await world.json('verdicts', '--phase', 'doomed')).map(({ reason }) => reason), ['interrupted']);
});

test('a home from another machine fails until it is repaired', async () => {
  await ownedFrontTab();
  const file = path.join(world.home, 'state.json');
  fs.writeFileSync(`${file}.new`, JSON.stringify({ ...JSON.parse(fs.readFileSync(file)), machine_id: 'another' }));
  fs.renameSync(`${file}.new`, file);
  assert.equal(await reason(), 'wrong_host');
  await world.problem('wrong_host');
  await world.ok('repair');
  assert.equal(await reason(), 'ok');
});

test('an unreadable config, an unwritable record and a silent extension each fail a good tab', async () => {
  await ownedFrontTab();
  world.configure('nonsense');
  assert.equal(await reason(), 'bad_config');
  world.configure();

  const record = path.join(world.home, 'verdicts.db');
  fs.renameSync(record, `${record}.kept`);
  fs.mkdirSync(record);
  assert.equal((await world.json('gate0')).reason, 'record_failed');
  fs.rmdirSync(record);
  fs.renameSync(`${record}.kept`, record);

  const { wire } = world.person;
  const worker = await wire.enter((await wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID)).targetId);
  await worker.run(() => void (globalThis.tabwarden = () => new Promise(() => {})));
  assert.equal(await reason('--timeout', '2s'), 'extension_down');
  await worker.leave();
  await wire.call('Target.closeTarget', { targetId: worker.targetId });
  await soon(async () => assert.equal(await reason(), 'ok'));
});
