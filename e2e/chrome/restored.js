import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { eventually, soon } from '../world/wait.js';

/** Opens a tab of the person's and one of a session's, and waits until Chrome has saved them. */
export async function fillStrip(world) {
  await world.person.opens(world.site.url('mine'));
  await world.page('one', world.site.url('work'));
  const sessions = path.join(world.profile, 'Default/Sessions');
  const saved = () => Buffer.concat(fs.readdirSync(sessions).map((name) => fs.readFileSync(path.join(sessions, name))));
  await eventually(() => saved().includes('/work') && saved().includes(Buffer.from('Claude · one', 'utf16le')));
}

export async function assertRestored(world) {
  await world.person.seesIn('Claude · one', 'work');
  assert.equal(await world.person.groupOf('mine'), undefined);
  const context = await world.playwright('one');
  await soon(async () => assert.deepEqual(await Promise.all(context.pages().map((page) => page.title())), ['work']));
}
