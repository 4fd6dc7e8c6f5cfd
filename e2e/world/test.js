import { test as unlimited } from 'node:test';

const LONGEST_MS = 240_000;

/** Node's `test` with a time limit, so that one that hangs is named and explained. Node 20 limits only whole files. */
export const test = (name, ...rest) => unlimited(name, { timeout: LONGEST_MS, ...rest.at(-2) }, rest.at(-1));
