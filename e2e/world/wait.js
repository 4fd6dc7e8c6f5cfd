import { setTimeout as sleep } from 'node:timers/promises';

/** Retries until `check` returns something truthy without throwing, and returns that. */
export async function eventually(check, patience = 20_000) {
  const first = Date.now();
  for (;;) {
    const began = Date.now();
    let cause;
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > first + patience) throw new Error(`never happened: ${check}${cause ? `\n${cause.message}` : ''}`, { cause });
    // A check that starts a process, or a wait that is long, would otherwise take the processor from what it waits for.
    await sleep(Math.min(30 + 3 * (Date.now() - began) + (began - first) / 20, 400));
  }
}

/** Retries until the assertions in `check` hold. */
export const soon = (check, patience) => eventually(async () => (await check(), true), patience);

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
