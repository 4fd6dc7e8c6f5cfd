// Each fault is caused for real, noticed, and repaired with tabs, owners and logins kept.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { ourWorker } from '../world/extension.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { EXTENSION_ID, QUIET_CHROME, chromePath, lastingWorld } from '../world/world.js';

const codes = ({ problems }) => problems.map(({ code }) => code);
const asides = (dir) => fs.readdirSync(dir).filter((name) => /\.(aside|damaged)-[^a-z]*$/.test(name));

const world = lastingWorld(async (world) => {
  await world.start();
  await world.person.opens(world.site.url('mine'));
  await world.ok('open', world.site.url('work'), '--session', 'one');
  await eventually(async () => (await world.person.tab('work')).title === 'work');
});

/** Chrome may restore it behind, and loads such a tab when it likes. */
const showMine = async () => world.person.updates((await world.person.tab('mine')).id, { active: true });

/** Signs in, repairs, and checks that all is well, that nothing is lost, and that repairing again does nothing. */
async function repairKeepsAll({ restarts }) {
  const [pid, login] = [(await world.json('status')).chrome.pid, `login=${Math.random()}`];
  await showMine();
  await eventually(() => world.person.inside('mine', (login) => (document.cookie = `${login}; max-age=9999`), login)); // A restored tab may not have loaded.
  await eventually(async () => JSON.stringify(await world.person.wire.call('Storage.getCookies')).includes(login.slice(6)));
  assert.notDeepEqual((await world.json('repair')).repaired, []);
  assert.deepEqual(await world.json('repair'), { ok: true, problems: [], repaired: [], advice: [] });
  assert.equal(world.chromePid() !== pid, restarts);
  if (restarts) await world.meetChrome();
  await assertKept(login);
}

async function assertKept(login) {
  const context = await world.playwright('one');
  const page = await eventually(() => context.pages().find((page) => page.url().endsWith('/work')));
  assert.deepEqual([await page.evaluate(() => document.cookie), context.pages().length], [login, 1]);
  assert.equal(await world.person.groupOf('mine'), undefined);
  await context.browser().close();
}

test('signin takes the pipe and the port away until the person has finished', async () => {
  await world.person.inside('mine', () => (document.cookie = 'login=kept; max-age=9999'));
  const signingIn = () => eventually(async () => (await world.json('status')).chrome.state === 'signin');
  for (const finish of [() => world.ok('signin', '--done'), () => process.kill(world.chromePid(), 'SIGINT')]) {
    const loads = () => world.site.requests.filter(({ name }) => name === 'mine').length;
    const before = loads();
    const command = world.cli('signin');
    await signingIn();
    await eventually(() => loads() > before);
    assert.doesNotMatch(execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(world.chromePid())]).toString(), /remote-debugging|test-type/);
    await finish();
    assert.equal((await command).code, 0);
    await world.ready();
    await world.meetChrome();
    await assertKept('login=kept');
  }
});

test('faults of the extension are told apart, and repaired with no restart', async (t) => {
  const { person } = world;
  const folder = (await world.json('status')).extension.path;
  const load = (path) => person.wire.call('Extensions.loadUnpacked', { path });
  const edit = (name, change) => fs.writeFileSync(path.join(folder, name), change(fs.readFileSync(path.join(folder, name), 'utf8')));
  const disable = async () => {
    const page = await person.opens('chrome://extensions');
    await person.inside(page, (id) => chrome.management.setEnabled(id, false), EXTENSION_ID);
    await person.closes(page);
  };
  await eventually(async () => (await world.json('status')).extension.recorded, 30_000);
  for (const [code, state, harm] of [
    ['extension_files', 'ok', () => edit('ui/popup.js', () => '')],
    ['extension_disabled', 'disabled', disable],
    ['extension_missing', 'missing', () => person.wire.call('Extensions.uninstall', { id: EXTENSION_ID })],
    ['extension_wrong_path', 'wrong_path', () => (fs.cpSync(folder, `${folder}-copy`, { recursive: true }), load(`${folder}-copy`))],
    ['extension_outdated', 'outdated', () => (edit('manifest.json', (text) => text.replace(/"version_name": "\w+"/, '"version_name": "old"')), load(folder))],
  ])
    await t.test(code, async () => {
      await harm();
      await world.problem(code);
      assert.equal((await world.json('status')).extension.state, state);
      if (state === 'missing') assert.equal((await world.json('gate0')).reason, 'extension_down');
      assert.equal((await world.cli('doctor')).code, 1);
      await repairKeepsAll({ restarts: false });
    });

  await t.test('with the agent down', async () => {
    await world.stopAgent();
    assert.deepEqual(codes(await world.json('doctor')), ['agent_down']);
    await person.wire.call('Extensions.uninstall', { id: EXTENSION_ID });
    assert.deepEqual(codes(await world.json('doctor')), ['agent_down', 'extension_missing']);
    assert.deepEqual(codes(await world.json('doctor')), ['agent_down', 'extension_missing']);
    assert.deepEqual(codes(await world.json('repair')), ['agent_down']);
    assert.ok((await person.wire.call('Extensions.getExtensions')).extensions.some(({ id }) => id === EXTENSION_ID));
  });
  await world.startAgent();
});

test("an earlier release's Chrome, with a port and that release's worker in its cache, is restarted once, gently", async () => {
  const folder = (await world.json('status')).extension.path;
  await world.stopAgent();
  world.configure('[sites]\ndeny = ["bank.localhost"]');
  fs.writeFileSync(path.join(folder, 'worker.js'), 'globalThis.earlier = true; globalThis.tabwarden = () => "{}"');
  await world.person.wire.call('Extensions.loadUnpacked', { path: folder });
  const isEarlier = () => globalThis.earlier && globalThis.registration.active?.state === 'activated';
  await eventually(() => Promise.race([ourWorker(world, isEarlier), once(AbortSignal.timeout(2000), 'abort').then(() => false)])); // The worker that is replaced never answers.
  await world.person.wire.call('Browser.close');
  await eventually(() => !world.chromePid());
  const signIn = world.site.url('sign-in', '<script>document.cookie = "login=fresh; max-age=9999"; fetch("/signed-in")</script>');
  const byHand = world.spawnChrome(world.profile, '--restore-last-session', `--remote-debugging-port=${world.port}`, signIn);
  await eventually(() => world.site.requests.some(({ name }) => name === 'signed-in'));
  world.site.url('sign-in', '');
  world.spawnAgent();
  assert.equal(await byHand.ended, 0);
  assert.equal((await world.ready()).unplanned_restarts.chrome, 0);
  await world.meetChrome();
  await assertKept('login=fresh');
  assert.doesNotMatch(world.log, /may restore its tabs/);
  await world.person.closes((await world.person.tab('sign-in')).id);
  world.configure();
});

test('corrupt files are moved aside, and endpoints stay good', async () => {
  const endpoint = await world.endpoint('one');
  for (const name of ['state.json', 'verdicts.db']) fs.writeFileSync(path.join(world.home, name), `not what ${name} should be`.repeat(99));
  assert.deepEqual(codes(await world.json('doctor')), ['file_corrupt', 'file_corrupt']);
  await repairKeepsAll({ restarts: false });
  assert.equal(await world.endpoint('one'), endpoint);
  assert.deepEqual(asides(world.home).map((name) => fs.readFileSync(path.join(world.home, name), 'utf8').slice(0, 8)), ['not what', 'not what']);

  await world.stopAgent();
  await world.person.wire.call('Browser.close');
  await eventually(() => !world.chromePid());
  const inner = path.join(world.profile, 'Default');
  await eventually(async () => (fs.writeFileSync(path.join(inner, 'Preferences'), '{"cut": '), codes(await world.json('doctor')).includes('file_corrupt')));
  assert.deepEqual((await world.startAgent()).problems, []);
  assert.equal(fs.readFileSync(path.join(inner, asides(inner)[0]), 'utf8'), '{"cut": ');
  assert.equal((await world.json('tabs', '--session', 'one')).length, 1);
  await world.meetChrome();
});

test('a lock from a renamed host is cleared only once no process uses the profile', async () => {
  const [pid, lock] = [world.chromePid(), path.join(world.profile, 'SingletonLock')];
  await world.stopAgent();
  fs.rmSync(lock);
  fs.symlinkSync(`old-name.local-${pid}`, lock);
  assert.equal((await world.startAgent()).chrome.pid, pid);
  await world.ok('repair');
  assert.equal(fs.readlinkSync(lock), `old-name.local-${pid}`);

  await world.stopAgent();
  process.kill(pid, 'SIGKILL');
  const bystander = world.spawn('sleep', ['600']); // The lock's pid has passed to another program.
  fs.rmSync(lock);
  fs.symlinkSync(`old-name.local-${bystander.pid}`, lock);
  world.spawnAgent();
  if (process.platform === 'linux') {
    await world.problem('profile_locked');
    await world.ok('repair');
  }
  await world.ready();
  assert.deepEqual([bystander.exitCode, bystander.signalCode], [null, null]);
  await world.meetChrome();
});

test('changed settings and a deleted profile are repaired by a restart that loses nothing, and a replaced profile is taken up', async () => {
  world.configure('', { path: chromePath() });
  await world.problem('chrome_settings_changed');
  await repairKeepsAll({ restarts: true });
  await showMine();
  await soon(async () => assert.equal(await world.person.inside('mine', () => `${location.protocol} ${document.title}`), 'http: mine')); // It could not load with no profile.
  fs.renameSync(world.profile, `${world.profile} deleted`);
  fs.rmSync(`${world.profile} deleted`, { recursive: true, maxRetries: 5 });
  await world.problem('profile_missing');
  await repairKeepsAll({ restarts: true });

  const other = path.join(world.dir, 'other');
  fs.mkdirSync(other);
  fs.copyFileSync(path.join(world.profile, 'Last Version'), path.join(other, 'Last Version'));
  fs.writeFileSync(path.join(other, 'marker'), '');
  fs.renameSync(world.profile, `${world.profile} old`);
  fs.renameSync(other, world.profile);
  await world.problem('profile_replaced');
  assert.equal((await world.json('gate0')).reason, 'wrong_chrome');
  await world.ok('repair');
  assert.ok(world.chromePid() && fs.existsSync(path.join(world.profile, 'marker')));
});

test("adopt copies Playwright's profile with its logins and its keychain mode", async () => {
  const source = path.join(world.dir, 'a project', 'browser');
  const original = await chromium.launchPersistentContext(source, { executablePath: chromePath(), env: world.env, args: ['--disable-quic'] });
  await original.addCookies([{ name: 'login', value: 'adopted', url: world.site.url(''), expires: Date.now() / 1000 + 9999 }]);
  if (world.chromePid(source)) assert.match((await world.cli('adopt', source)).err, /quit that Chrome first/);
  await original.close();
  assert.match((await world.cli('adopt', world.home)).err, /not a Chrome profile/);

  world.configure('', { args: QUIET_CHROME.filter((flag) => !/password-store|keychain/.test(flag)) });
  const earlier = asides(world.dir).length;
  assert.match(await world.ok('adopt', source), /Moved the old profile[^]*mock keychain/);
  assert.equal(await (await world.page('two', world.site.url('check'))).evaluate(() => document.cookie), 'login=adopted');
  assert.equal(asides(world.dir).length, earlier + 1);
  assert.ok(!fs.existsSync(path.join(source, 'tabwarden.json')));
});
