import { createHash } from 'node:crypto';

/** Choices that depend on the seed alone. */
export function seeded(seed) {
  let drawn = 0;
  const below = (limit) => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() % limit;
  return { below, pick: (list) => list[below(list.length)] };
}
