// What named profiles cost.
import { setTimeout as sleep } from 'node:timers/promises';
import { residentMB } from '../world/usage.js';
import { evaluateIn } from './measures.js';
import { median, quiet, race } from './timing.js';

async function profiles(world, report) {
  const names = ['work', 'spare'];
  for (const name of names) await world.ok('profile', 'add', name);
  await world.stopAgent();
  await world.startAgent();
  for (let i = 0; i < 6; i++) await world.page(`chat-${i}`, world.site.url('work'));
  await sleep(30_000); // Tabs rest after 20 s.
  report('Idle agent with 6 clients and two unused profiles, resident', residentMB(world.agent.pid), ' MB', 30, '');

  // The bare port is the yardstick for how busy the machine is.
  const ours = await (await world.wire('one')).newTab(world.site.url('work'));
  const bare = await world.person.wire.enter(ours.targetId);
  const overBare = async () => {
    await quiet(world);
    const ratios = [];
    for (let round = 0; round < 5; round++) {
      const [call, bareCall] = await race(600, ...[ours, bare].map((page) => () => evaluateIn(page, '1')));
      ratios.push(call / bareCall);
    }
    return median(ratios);
  };
  const alone = await overBare();
  for (const name of names) await world.page(await world.ok('endpoint', '--profile', name), world.site.url(name));
  await sleep(5000); // Only the first Chrome has a port, through which to see that it is quiet.
  const beside = await overBare();
  report('Small call with three profiles running, over with one', beside / alone, '×', 1.1, `${beside}× and ${alone}× bare port; the agent has ${residentMB(world.agent.pid)} MB`);
}

export const MEASURES = { profiles };
