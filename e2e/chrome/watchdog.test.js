// A frozen agent is named as such, and gets going again with no one's help.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ownWorld } from '../world/world.js';

test('a suspended agent is reported as frozen, and is woken', async (t) => {
  const world = await (await ownWorld(t)).start();
  const before = await world.ready();
  world.agent.kill('SIGSTOP');
  const [status, doctor] = await Promise.all([world.json('status'), world.json('doctor')]);
  assert.deepEqual([status.problems[0].code, doctor.problems[0].code], ['agent_frozen', 'agent_frozen']);

  const after = await world.ready();
  assert.deepEqual([after.agent.pid, after.chrome.pid], [before.agent.pid, before.chrome.pid]);
  await world.person.opens(world.site.url('mine'));
  assert.equal(await world.person.inside('mine', () => document.title), 'mine');
});
