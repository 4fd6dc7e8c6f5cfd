// What the agent may ask of the worker, by name. See extension/worker.go.

/** @typedef {(...args: any[]) => unknown} Command */

/** @type {Map<string, {run: Command, editsStrip: boolean}>} */
export const commands = new Map();

/**
 * Offers commands whose answers bring the strip as they left it, so the agent never acts on an older one.
 * @param {Record<string, Command>} named
 */
export function offerEdits(named) {
  for (const [name, run] of Object.entries(named)) commands.set(name, { run, editsStrip: true });
}

/**
 * Offers commands that leave the strip alone, and so are as quick with a long one as with a short one.
 * @param {Record<string, Command>} named
 */
export function offer(named) {
  for (const [name, run] of Object.entries(named)) commands.set(name, { run, editsStrip: false });
}
