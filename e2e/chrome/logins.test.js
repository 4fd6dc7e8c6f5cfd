// Logins can be got back, and their loss is told apart from signing out.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from '../world/test.js';
import { eventually } from '../world/wait.js';
import { sharedWorld } from '../world/world.js';

const world = sharedWorld((world) => {
  world.configure('[alerts]\ncommand = ["sh", "-c", "cat >> told.jsonl"]');
  return world.start();
});

/** With a name, signs in as that in a cookie, local storage and IndexedDB. Returns who each has. */
async function login(name) {
  const tab = await world.person.opens(world.site.url('account'));
  const inPage = async (name) => {
    const done = (request, event = 'onsuccess') => new Promise((resolve) => (request[event] = () => resolve(request.result)));
    const opening = Object.assign(indexedDB.open('app'), { onupgradeneeded: () => opening.result.createObjectStore('keys') });
    const change = (await done(opening)).transaction('keys', 'readwrite');
    if (name) {
      [document.cookie, localStorage.who] = [`who=${name}; max-age=99999`, name];
      change.objectStore('keys').put(name, 'who');
    }
    const [stored] = await Promise.all([done(change.objectStore('keys').get('who')), done(change, 'oncomplete')]);
    return [document.cookie.slice(4), localStorage.who, stored].join();
  };
  return world.person.inside(tab, inPage, name);
}

const cookieFile = () => ['Cookies', 'Network/Cookies'].map((name) => path.join(world.profile, 'Default', name)).find(fs.existsSync);
const codes = async () => (await world.json('doctor')).problems.map(({ code }) => code);

async function restarting(...command) {
  const pid = world.chromePid();
  const said = await world.ok(...command);
  await world.meetChromeAfter(pid);
  return said;
}

/** Kills the agent and Chrome, does something to the profile, and starts them again. */
async function whileDown(change) {
  const pid = world.chromePid();
  await world.stopAgent();
  process.kill(pid, 'SIGKILL');
  await eventually(() => fetch(`http://127.0.0.1:${world.port}/json/version`).then(() => false, () => true));
  await change();
  await world.startAgent();
  await world.meetChrome();
}

test('a backup has a login of a moment before, and restore goes back to it with the same tabs', async () => {
  const pid = world.chromePid();
  await login('ann');
  const first = await world.json('backup');
  await login('bob');
  const second = await world.json('backup');
  assert.deepEqual([world.chromePid(), first.left_out], [pid, undefined]);
  await login('cy');
  await world.ok('open', world.site.url('work'), '--session', 'one', '--wait');

  const aside = (await restarting('restore', second.id)).match(/old profile to (.*)/)[1];
  assert.equal(await login(), 'bob,bob,bob');
  assert.equal((await eventually(() => world.person.tab('work'))).group, 'Claude · one');
  assert.ok(fs.existsSync(path.join(aside, 'Default/Preferences')));
  assert.match(await world.ok('restore'), new RegExp(`^${second.id} .* 1 cookie.*\n${first.id} `));
  assert.match((await world.cli('restore', 99)).err, /no snapshot 99/);

  const wire = await world.wire('one');
  await assert.rejects(wire.newTab(`file://${second.path}/snapshot.json`), /tabwarden/);
});

test('a damaged file of cookies is a loss, which is alerted and repaired', async () => {
  await login('dee');
  await world.ok('backup');
  await whileDown(() => fs.writeFileSync(cookieFile(), Buffer.alloc(20_000, 'damaged')));
  assert.equal((await world.problem('logins_lost')).repair, 'Restore the logins');
  assert.equal(await login(), ',dee,dee');
  await eventually(() => fs.readFileSync(path.join(world.home, 'told.jsonl'), 'utf8').includes('logins_lost'));
  await whileDown(() => {});
  assert.deepEqual(await codes(), ['logins_lost']);
  assert.match((await world.cli('backup')).err, /would push out a good one/);

  await restarting('repair');
  assert.equal(await login(), 'dee,dee,dee');
});

test('clearing cookies is no loss, but cookies that Chrome cannot decrypt are', async () => {
  const signInWidely = async () => {
    const cookies = ['a', 'b', 'c'].map((site) => ({ name: 'who', value: 'eve', url: `https://${site}.example`, expires: Date.now() / 1000 + 99_999 }));
    await world.person.wire.call('Storage.setCookies', { cookies });
    await world.ok('backup');
  };
  await signInWidely();
  await world.person.wire.call('Storage.clearCookies');
  await whileDown(() => {});
  assert.deepEqual(await codes(), []);

  await signInWidely();
  // "v11" marks a value that was encrypted with a keyring's key, which this Chrome lacks.
  await whileDown(() => fs.writeFileSync(cookieFile(), fs.readFileSync(cookieFile(), 'latin1').replaceAll('v10', 'v11'), 'latin1'));
  assert.match((await world.problem('logins_lost')).message, /3 of 3 sites/);
  await world.ok('backup', '--accept-loss');
  assert.deepEqual(await codes(), []);
});

test('the daily snapshot leaves Chrome running', async () => {
  await login('fay');
  const [last, pid] = [await world.json('backup'), world.chromePid()];
  fs.writeFileSync(path.join(last.path, 'snapshot.json'), JSON.stringify({ ...last, time: new Date(Date.now() - 25 * 3_600_000) }));
  await world.stopAgent('SIGTERM');
  await world.startAgent();
  const daily = await eventually(async () => (await world.json('restore')).snapshots.find(({ id }) => id > last.id));
  assert.deepEqual([daily.good, daily.cookies, world.chromePid()], [true, 1, pid]);
});
