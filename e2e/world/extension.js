import { eventually } from './wait.js';
import { EXTENSION_ID } from './world.js';

/** Runs a function in the worker of tabwarden's own extension. */
export async function ourWorker({ person: { wire } }, code, ...args) {
  const { targetId } = await eventually(async () => (await wire.targets('service_worker')).find(({ url }) => url.includes(EXTENSION_ID)));
  const worker = await wire.enter(targetId);
  return worker.run(code, ...args).finally(worker.leave);
}
