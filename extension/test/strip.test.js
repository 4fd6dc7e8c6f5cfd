import assert from 'node:assert/strict';
import { test } from 'node:test';

/** Stands for any part of Chrome's API that a test has not given. */
const unused = new Proxy(() => Promise.resolve({}), { get: () => unused });
const having = (parts) => new Proxy(parts, { get: (_, name) => parts[name] ?? unused });

let moments = [];
/** Chrome answers in the order of asking, and the strip moves on a moment after each answer. */
const query = (what) => async () => (moments.length > 1 ? moments.shift() : moments[0])[what];
globalThis.chrome = having({ tabs: having({ query: query('tabs') }), tabGroups: having({ query: query('groups'), TAB_GROUP_ID_NONE: -1 }) });
Map.groupBy ??= () => new Map(); // Node 20 lacks it, and no tab here is in a split view.
const { readTabs } = await import('../src/strip/strip.js');

test("a group's last tab does not read as the person's while it closes", async () => {
  const open = { tabs: [{ id: 1, groupId: 7 }], groups: [{ id: 7, title: 'Claude · one', color: 'yellow' }] };
  moments = [open];
  assert.deepEqual((await readTabs()).map(({ group }) => group.title), ['Claude · one']);
  moments = [open, { tabs: [], groups: [] }];
  assert.deepEqual(await readTabs(), []);
});
