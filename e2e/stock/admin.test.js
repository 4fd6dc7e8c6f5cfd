// A chat works in Django's admin, which is no page of ours, and the record says what it changed. `make clients` runs this.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eventually, soon } from '../world/wait.js';
import { inProject, sharedWorld, unusedPort } from '../world/world.js';

const world = sharedWorld();
const python = ['python3', '/usr/bin/python3'].find((program) => spawnSync(program, ['-c', 'import django']).status === 0);

/** Starts the admin afresh, and returns its address. */
async function startAdmin() {
  assert.ok(python, 'this needs Django: run `python3 -m pip install django`');
  const port = await unusedPort();
  const admin = world.spawn(python, [inProject('e2e/stock/admin.py'), fs.mkdtempSync(path.join(world.dir, 'admin')), port], { stdio: 'ignore' });
  world.afterTest(() => admin.kill());
  const url = `http://127.0.0.1:${port}/admin/`;
  await eventually(async () => (await fetch(url)).ok, 60_000);
  return url;
}

test("a chat's edit and deletion are on record, under the admin's own names for its buttons", async () => {
  const [url, use] = [await startAdmin(), await world.chat(['--session', 'one'])];
  const click = (target) => use('browser_click', { element: 'a harmless link', target });
  const type = (target, text) => use('browser_type', { element: 'a field', target, text });
  await use('browser_navigate', { url: `${url}auth/group/1/change/` });
  await type('#id_username', 'ann');
  await type('#id_password', "ann's password");
  await click('[type=submit]');
  await type('#id_name', 'a new name');
  await click('[name=_save]');
  await click('#action-toggle');
  await use('browser_select_option', { element: 'a list', target: '[name=action]', values: ['delete_selected'] });
  await click('[name=index]');
  assert.match((await click('#content [type=submit]')) + (await use('browser_snapshot')), /Successfully deleted 3 groups/);

  await soon(async () => {
    const changes = await world.json('activity', '--changes');
    assert.deepEqual(changes.map((e) => [e.label, e.method, e.url.replace(url, ''), e.status, e.picture > 0]), [
      ['Log in', 'POST', 'login/', 302, true],
      ['Save', 'POST', 'auth/group/1/change/', 302, true],
      ['Go', 'POST', 'auth/group/', 200, true],
      ['Yes, I’m sure', 'POST', 'auth/group/', 302, true],
    ]);
  });
  const all = await world.ok('activity');
  assert.match(all, /typing “Name:”/);
  assert.doesNotMatch(all, /a new name|ann's password|next=/);
});

test("under confirm, the admin's own check for forgery passes a write that has waited, and a no deletes nothing", async (t) => {
  const [url, use] = [await startAdmin(), await world.chat(['--session', 'two'])];
  t.after(() => world.configure());
  world.configure('[sites]\nconfirm = ["127.0.0.1"]');
  await world.cli('doctor'); // It has the agent read the settings.
  const send = async (target, ...answer) => {
    const clicked = use('browser_click', { element: 'a harmless link', target }).catch(({ message }) => message);
    const [{ write }] = await eventually(async () => ((asks) => asks.length && asks)((await world.json('status')).asks));
    await world.ok('done', ...answer);
    return { write, said: (await clicked) + (await use('browser_snapshot')) };
  };
  await use('browser_navigate', { url: `${url}auth/group/1/delete/` });
  await use('browser_type', { element: 'a field', target: '#id_username', text: 'ann' });
  await use('browser_type', { element: 'a field', target: '#id_password', text: "ann's password" });
  const login = await send('[type=submit]');
  assert.deepEqual(login.write.fields.slice(1, 3).map(({ value }) => value), ['ann', '••••••']);
  const refused = await send('#content [type=submit]', '--no');
  assert.equal(refused.write.label, 'Yes, I’m sure');
  assert.match(refused.said, /said no to POST/);
  await use('browser_navigate', { url: `${url}auth/group/1/delete/` });
  assert.match((await send('#content [type=submit]')).said, /was deleted successfully/);
});
