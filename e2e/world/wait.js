import { setTimeout as sleep } from 'node:timers/promises';

/** Retries until `check` returns something truthy without throwing, and returns that. */
export async function eventually(check, patience = 20_000) {
  const deadline = Date.now() + patience;
  for (;;) {
    const began = Date.now();
    let cause;
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`never happened: ${check}${cause ? `\n${cause.message}` : ''}`, { cause });
    await sleep(Math.min(30 + 3 * (Date.now() - began), 300)); // A check that starts a process would otherwise take a whole core.
  }
}

/** Retries until the assertions in `check` hold. */
export const soon = (check, patience) => eventually(async () => (await check(), true), patience);

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
