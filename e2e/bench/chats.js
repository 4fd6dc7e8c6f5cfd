// What a chat costs, beside the same Playwright MCP started by npx on the bare port. npx finds the
// package in the working folder and so asks no registry, which is npx at its fastest.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { localNpm } from '../world/npm.js';
import { eventually, times } from '../world/wait.js';
import { BINARY, inProject } from '../world/world.js';
import { quiet, race } from './timing.js';

/** The proportional set size of a process and all below it, in MB. */
function treeMB(pid) {
  const own = Number(fs.readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8').match(/^Pss:\s+(\d+)/m)[1]) / 1024;
  const children = fs.readdirSync(`/proc/${pid}/task`).flatMap((thread) => fs.readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? []);
  return children.reduce((sum, child) => sum + treeMB(child), own);
}

/** Starts a server and lists its tools, as a chat does. */
async function open(options) {
  const [client, transport] = [new Client({ name: 'bench', version: '1' }), new StdioClientTransport({ ...options, stderr: 'ignore' })];
  await client.connect(transport);
  assert.ok((await client.listTools()).tools.some(({ name }) => name === 'browser_navigate'));
  const use = async (name, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    assert.ok(!isError, content[0].text);
  };
  return { use, pid: transport.pid, close: () => client.close() };
}

/** The two ways to start a chat. */
function starters(world) {
  const npm = localNpm(world);
  fs.symlinkSync(inProject('node_modules'), path.join(world.dir, 'node_modules'));
  const ours = (...flags) => open({ command: BINARY, args: ['mcp', ...flags], cwd: world.dir, env: { ...world.env, PATH: npm.path } });
  const bare = () =>
    open({ command: 'npx', args: ['--offline', '@playwright/mcp', '--cdp-endpoint', world.person.address], cwd: world.dir, env: { ...world.env, npm_config_update_notifier: 'false' } });
  return { npm, ours, bare };
}

const sumMB = (chats) => chats.reduce((sum, { pid }) => sum + treeMB(pid), 0);

async function chats(world, report) {
  const { npm, ours, bare } = starters(world);
  const both = (action) => [ours, bare].map((start) => () => action(start));
  const compare = (measure, [a, b], limit, unit = 'ms') => report(`${measure}, over npx`, a / b, '×', limit, `${a} over ${b} ${unit}`);
  for (const start of [ours, bare]) await (await start()).close();
  await quiet(world);

  compare('Chat start to tool list', await race(7, ...both(async (start) => (await start()).close)), 0.05);

  const memory = [];
  for (const start of [ours, bare]) {
    const six = await Promise.all(times(6, () => start()));
    memory.push(sumMB(six));
    await Promise.all(six.map(({ close }) => close()));
  }
  compare('Memory of six chats that have not browsed', memory, 0.1, 'MB');

  // Each finds one tab to navigate: the session's, or on the bare port the person's.
  await world.ok('open', world.site.url('earlier'), '--session', path.basename(world.dir));
  const navigate = async (start) => {
    const chat = await start();
    await chat.use('browser_navigate', { url: world.site.url('work') });
    return chat;
  };
  const first = await race(7, ...both((start) => navigate(start).then((chat) => () => chat.close().then(() => quiet(world)))));
  compare('Chat start to the end of the first navigation', first, 0.8);

  const working = [await navigate(ours), await navigate(bare)];
  await quiet(world);
  compare('A later tool call (a snapshot)', await race(301, ...working.map((chat) => () => chat.use('browser_snapshot'))), 1.05);
  await Promise.all(working.map(({ close }) => close()));
  assert.equal(npm.runs(), 1, 'a later chat ran npm, so these figures would not hold with no network');
}

/** Ten idle minutes are cut to ten seconds. */
async function idleChats(world, report) {
  const { ours, bare } = starters(world);
  const memory = [];
  for (const start of [() => ours('--idle', '10s'), bare]) {
    const six = await Promise.all(times(6, () => start()));
    for (const chat of six) await chat.use('browser_navigate', { url: world.site.url('work') });
    await eventually(async () => (await world.json('status')).sessions.every(({ clients }) => clients === 0), 60_000);
    await quiet(world);
    memory.push(sumMB(six));
    for (const chat of six) await chat.use('browser_snapshot').then(chat.close);
  }
  report('Memory of six chats that have browsed and gone idle, over npx', memory[0] / memory[1], '×', 0.1, `${memory[0]} over ${memory[1]} MB`);
}

async function hook(world, report) {
  const input = JSON.stringify({ session_id: 'chat', tool_use_id: 'call' });
  await quiet(world);
  const [time] = await race(51, () => execFileSync('sh', ['-c', '"$0" hook', BINARY], { env: world.env, input }));
  report("Claude Code's hook, with its shell", time, ' ms', 30, 'the median of 51');
}

export const MEASURES = { chats, 'idle-chats': idleChats, hook };
