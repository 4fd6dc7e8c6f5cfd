// `tabwarden selftest` passes on the real thing, and leaves nothing behind however it ends.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually } from '../world/wait.js';
import { BINARY, inProject, ownWorld } from '../world/world.js';

const CHECKS = 'launch no_port extension isolation background_click popup keyboard gate0 agent_killed chrome_killed last_window'.split(' ');
const SERVICE_CHECKS = 'install signature killed restart quit uninstall'.split(' ').map((name) => `service_${name}`);

/** Starts a selftest as a shell does, in a process group of its own. */
function start(world, flags) {
  const folder = (name) => (fs.mkdirSync(path.join(world.dir, name)), path.join(world.dir, name));
  const [tmp, user, bin] = ['t', 'user', 'bin'].map(folder);
  fs.symlinkSync(inProject('e2e/world/systemctl'), path.join(bin, 'systemctl'));
  if (flags.includes('--service')) fs.mkdirSync(path.join(user, '.config/systemd'), { recursive: true });
  const HOME = linuxOnly.skip ? process.env.HOME : user;
  const child = world.spawn(BINARY, ['selftest', ...flags], { detached: true, env: { ...world.env, TMPDIR: tmp, HOME, PATH: `${bin}:${world.env.PATH}` } });
  world.afterTest(() => (child.kill('SIGINT'), child.ended));
  child.stderr.resume();
  return { child, user, tmp, out: text(child.stdout) };
}

function assertNothingLeft(world, { tmp }) {
  const processes = execFileSync('ps', ['-axww', '-o', 'args='], { encoding: 'utf8' }).split('\n');
  assert.deepEqual(processes.filter((line) => line.includes(tmp)), []);
  assert.deepEqual(fs.readdirSync(tmp), []);
  assert.deepEqual(fs.readdirSync(world.home), ['config.toml']);
  assert.ok(!fs.existsSync(world.profile));
}

async function assertPasses(run, names, notTried) {
  const out = await run.out;
  const report = JSON.parse(out);
  const want = names.map((name) => [name, notTried.includes(name) ? 'not_tried' : 'pass']);
  assert.deepEqual(report.checks.map(({ name, result }) => [name, result]), want, out);
  assert.deepEqual([await run.child.ended, report.pass], [0, true]);
  assert.match(report.versions.chrome, /^\d+\./);
  return report;
}

test('every check passes with a desktop and a service', linuxOnly, async (t) => {
  const world = await ownWorld(t);
  const run = start(world, ['--service', '--json']);
  const report = await assertPasses(run, [...CHECKS, ...SERVICE_CHECKS, 'clean_up'], ['service_signature']);
  assert.equal(report.versions.headless, false);
  assertNothingLeft(world, run);
  assert.deepEqual(fs.readdirSync(run.user, { recursive: true }).sort(), ['.config', '.config/systemd', '.config/systemd/calls', '.config/systemd/user']);
  assert.doesNotMatch(fs.readFileSync(path.join(run.user, '.config/systemd/calls'), 'utf8'), /tabwarden\.service/);
});

test('Ctrl-C as Chrome starts cleans up, and says what was not tried', async (t) => {
  const world = await ownWorld(t);
  const run = start(world, []);
  await eventually(() => fs.readdirSync(run.tmp).some((dir) => fs.existsSync(path.join(run.tmp, dir, 'home/logs/chrome.log'))), 60_000);
  process.kill(-run.child.pid, 'SIGINT');
  assert.equal(await run.child.ended, 1);
  assert.match(await run.out, /^not tried +last_window +the run was interrupted\n.*\npass +clean_up/m);
  assertNothingLeft(world, run);
});
