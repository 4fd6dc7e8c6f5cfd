import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../world/wait.js';

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/**
 * The median milliseconds of each action. They take turns, so that noise falls on all alike. An
 * action may return a function that cleans up outside the timing.
 */
export async function race(rounds, ...actions) {
  const samples = actions.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [i, action] of actions.entries()) {
      const start = performance.now();
      const cleanUp = await action();
      samples[i].push(performance.now() - start);
      if (typeof cleanUp === 'function') await cleanUp();
    }
  return samples.map(median);
}

const FRAME_MS = 1000 / 60;

/** An action's time depends on where in a frame it begins, so this rest ends at a random point in one. */
export const restOffBeat = (ms = 0) => sleep(ms + Math.random() * FRAME_MS);

/** Waits for Chrome to finish what it does after starting or opening tabs. */
export async function quiet(world) {
  await eventually(async () => (await chromeLoad(world, 1000)) < 0.05, 120_000);
}

/** The share of one core that all of Chrome's processes use. */
export async function chromeLoad(world, span) {
  const used = async () => new Map((await world.person.wire.call('SystemInfo.getProcessInfo')).processInfo.map(({ id, cpuTime }) => [id, cpuTime]));
  const before = await used();
  await sleep(span);
  return [...(await used())].reduce((sum, [id, time]) => sum + time - (before.get(id) ?? 0), 0) / (span / 1000);
}
