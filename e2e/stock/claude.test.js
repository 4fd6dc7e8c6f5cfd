// The real Claude Code, as `tabwarden setup --apply` leaves it, in a throwaway home and with a scripted model.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { FIELD, typedIn } from '../chats/chat.js';
import { localNpm } from '../world/npm.js';
import { eventually } from '../world/wait.js';
import { inProject, sharedWorld } from '../world/world.js';
import { scriptedModel } from './model.js';

const world = sharedWorld(async (world) => {
  const PATH = `${inProject('e2e/stock/node_modules/.bin')}:${localNpm(world).path}`;
  Object.assign(world.env, { PATH, ANTHROPIC_API_KEY: 'unused', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', ENABLE_TOOL_SEARCH: 'false' });
  await world.start();
  await world.ok('setup', '--apply');
});

const go = (name) => ({ name: 'mcp__playwright__browser_navigate', input: { url: world.site.url(name, FIELD) } });
const type = (text) => ({ name: 'mcp__playwright__browser_type', input: { element: 'the field', target: '#field', text } });
const subagent = (name) => ({ name: 'Agent', input: { description: name, prompt: `PART:${name}`, subagent_type: 'general-purpose', run_in_background: false } });
const allOpen = (...names) => eventually(() => Promise.all(names.map((name) => world.person.inside(name, () => document.querySelector('#field').id))), 60_000);

/** Returns a function that runs one part as a chat in a new folder. */
async function chatsIn(folder, parts) {
  const model = await scriptedModel(parts);
  world.afterTest(model.stop);
  const options = { cwd: path.join(world.dir, folder), env: { ...world.env, ANTHROPIC_BASE_URL: model.url }, stdio: ['ignore', 'ignore', 'inherit'] };
  fs.mkdirSync(options.cwd);
  return async (part, ...flags) => {
    const code = await world.spawn('claude', ['-p', `PART:${part}`, ...flags, '--allowedTools', 'mcp__playwright', 'Agent'], options).ended;
    assert.deepEqual([code, model.failures], [0, []]);
  };
}

test('three subagents and their chat each type in their own tab', { timeout: 180_000 }, async () => {
  const names = ['ann', 'bob', 'cy'];
  const fillIn = (name) => async (call) => {
    await call(go(name));
    await allOpen(...names);
    await call(type(name));
  };
  const chat = await chatsIn('admin', {
    ...Object.fromEntries(names.map((name) => [name, fillIn(name)])),
    async main(call) {
      await call(go('main'));
      await call(...names.map(subagent));
      await call(type('main'));
    },
  });
  await chat('main');
  assert.deepEqual(await typedIn(world, 'main', ...names), ['main', ...names]);
});

test('the second chat in a folder is back in its own tab after --continue and --resume, and a new one is stopped once', { timeout: 180_000 }, async () => {
  const id = '0b0e6f1c-6f6e-4a51-9d0e-3c1f2a7b8c90';
  let endSecond;
  const firstEnded = new Promise((resolve) => (endSecond = resolve));
  const chat = await chatsIn('shop', {
    first: (call) => call(go('first')).then(() => call(type('draft'))).then(() => allOpen('second')),
    second: (call) => call(go('second')).then(() => firstEnded),
    continued: (call) => call(type('continued')),
    resumed: (call) => call(type('resumed')),
    other: async (call) => assert.match(await call(type('other')), /no tab of your own yet/),
  });
  await Promise.all([chat('first').finally(endSecond), allOpen('first').then(() => chat('second', '--session-id', id))]);
  await chat('continued', '--continue');
  assert.deepEqual(await typedIn(world, 'first', 'second'), ['draft', 'continued']);
  await chat('other');
  await chat('resumed', '--resume', id);
  assert.deepEqual(await typedIn(world, 'first', 'second'), ['draft', 'resumed']);
});

test('doctor names a set-up that lacks the hook', async () => {
  assert.doesNotMatch((await world.cli('doctor')).out, /hook/);
  fs.rmSync(path.join(world.dir, '.claude/settings.json'));
  assert.match((await world.cli('doctor')).out, /lacks tabwarden's hook.*setup --apply/);
});
