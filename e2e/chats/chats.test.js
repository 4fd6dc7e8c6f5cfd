// A chat with the real Playwright MCP is told what happens around it, and does no harm for not knowing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { areaWorld } from '../world/area.js';
import { localNpm } from '../world/npm.js';
import { test } from '../world/test.js';
import { eventually } from '../world/wait.js';
import { FIELD, recorded, startChat, type, typedIn } from './chat.js';

const world = areaWorld();

const chat = (options) => startChat(world, options);
const session = async () => (await world.json('status')).sessions.find(({ name }) => name === 'one');

/** A chat that has opened these pages, and is in the last. */
async function chatIn(...names) {
  const use = await chat();
  for (const name of names) await use('browser_tabs', { action: 'new', url: world.site.url(name, FIELD) });
  return use;
}

test('a chat is listed from its start, and its first navigation spares a tab that it was given', async () => {
  const use = await chat();
  await eventually(session);
  const draft = await world.person.opens(world.site.url('draft', '<input id=field value=unsent>'));
  await world.ok('claim', draft, '--session', 'one');
  await recorded(world, 'given', draft);
  assert.match(await use('browser_navigate', { url: world.site.url('first') }), /gave you the tab at "http.*\/draft", whose page calls itself "draft"/);
  await use('browser_navigate', { url: world.site.url('second') });
  assert.deepEqual((await world.person.tabs()).map(({ url }) => path.basename(url)).sort(), ['about:blank', 'draft', 'second']);
  assert.deepEqual(await typedIn(world, 'draft'), ['unsent']);
});

test('taking back or closing the tab in use stops one call, and losing another or closing its own stops none', async () => {
  const use = await chatIn('checkout', 'closed', 'taken', 'spare', 'done');
  const lose = async (name, how, kind) => {
    const { id } = await world.person.tab(name);
    await world.person[how](id);
    await recorded(world, kind, id);
  };
  await use('browser_tabs', { action: 'close' });
  assert.doesNotMatch(await type(use), /### tabwarden/);
  await use('browser_tabs', { action: 'select', index: 2 });
  await lose('spare', 'ungroups', 'lost');
  assert.match(await type(use), /took back .*"spare"/);

  await lose('taken', 'ungroups', 'lost');
  await assert.rejects(type(use), /did not make this call[^]*took back .*"taken"/);
  assert.deepEqual(await typedIn(world, 'spare', 'taken', 'closed'), ['socks', 'socks', '']);

  await lose('closed', 'closes', 'closed');
  await assert.rejects(type(use), /did not make this call[^]*was closed, by/);
  assert.deepEqual(await typedIn(world, 'checkout'), ['']);
  assert.doesNotMatch(await type(use), /### tabwarden/);
  assert.deepEqual(await typedIn(world, 'checkout'), ['socks']);
});

/** Clicks a page's link, and returns the text of the file once the chat has been told that it is there. */
async function download(use, file) {
  let told = await use('browser_click', { element: 'the link', target: 'a' });
  await eventually(async () => (told += await use('browser_tabs', { action: 'list' })).includes(`The file is "${file}"`));
  return fs.readFileSync(file, 'utf8');
}

test("the default server's downloads go to the project's folder", async () => {
  const project = fs.mkdtempSync(path.join(world.dir, 'project-'));
  const use = await chat({ server: [], env: { PATH: localNpm(world).path, CLAUDE_PROJECT_DIR: project } });
  await use('browser_navigate', { url: world.site.url('files', '<a href=/report.txt>file</a>') });
  for (const name of ['report.txt', 'report-1.txt']) assert.equal(await download(use, path.join(project, '.playwright-mcp', name)), 'the text of report.txt');
  assert.deepEqual(fs.readdirSync(world.dir, { recursive: true }).filter((name) => /^(Downloads\/)?report/.test(name)), []);
});

test("a private chat's download goes to its folder, and the crash of its Chrome stops one call", async () => {
  const use = await chat({ flags: ['--session', 'one', '--private'] });
  await use('browser_navigate', { url: world.site.url('hidden', '<a href=/private.txt>file</a>') });
  assert.equal((await world.person.tabs()).length, 1);
  assert.equal(await download(use, path.join(world.dir, '.playwright-mcp/private.txt')), 'the text of private.txt');

  const { processInfo } = await (await world.wire(await world.ok('endpoint', '--session', 'one', '--private'))).call('SystemInfo.getProcessInfo');
  process.kill(processInfo.find(({ type }) => type === 'browser').id, 'SIGKILL');
  await eventually(async () => (await session()).clients === 0);
  // Nothing shows when the server has heard of it, and until then a call fails in the server's own words.
  const heard = () => type(use).catch(({ message }) => !/browser has been closed/.test(message) && message);
  assert.match(await eventually(heard), /did not make this call.*its Chrome has crashed/);
  await use('browser_navigate', { url: world.site.url('again') });
});

test('a restart of Chrome or of the agent stops one call, an agent that is down is named, and asks outlive it', async () => {
  const use = await chatIn('checkout', 'search');
  const pid = world.chromePid();
  await world.ok('chrome', 'restart');
  await world.meetChromeAfter(pid);
  await assert.rejects(type(use), (error) => /did not make this call[^]*Chrome restarted/.test(error.message) && !/gave|took|closed/.test(error.message));
  const { id } = await world.person.tab('search');
  await use('browser_tabs', { action: 'select', tab: String(id) });

  const asks = () => eventually(async () => (await world.json('status')).asks.filter((_, __, all) => all.length === 2).map(({ message, tab }) => `${message} ${tab}`).sort().join());
  const answers = [use('ask_person', { message: 'Chat' }), world.ok('ask', '--session', 'one', 'Command')];
  assert.equal(await asks(), `Chat ${id},Command ${id}`);
  await world.stopAgent('SIGTERM');
  await assert.rejects(type(use), /agent is not running.*tabwarden start/);
  await world.startAgent();
  await assert.rejects(type(use), /tabwarden restarted/);
  await type(use);
  assert.deepEqual(await typedIn(world, 'checkout', 'search'), ['', 'socks']);
  assert.equal(await asks(), `Chat ${id},Command ${id}`);
  await world.ok('done');
  assert.match((await Promise.all(answers)).join(), /marked it done[^]*,done/);
});
