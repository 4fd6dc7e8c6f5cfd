// A chat with the real Playwright MCP is told what happens around it, and does no harm for not knowing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { localNpm } from '../world/npm.js';
import { eventually, soon } from '../world/wait.js';
import { sharedWorld } from '../world/world.js';

const world = sharedWorld();
const FIELD = '<input id=field>';

const chat = () => world.chat(['--session', 'one']);
const type = (use) => use('browser_type', { element: 'the field', target: '#field', text: 'socks' });
const typedIn = (name) => world.person.inside(name, () => document.querySelector('#field').value);
const session = async () => (await world.json('status')).sessions.find(({ name }) => name === 'one');
const recorded = (kind, id) => eventually(async () => (await world.json('activity')).some((event) => event.kind === kind && event.tab === id));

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
  await recorded('given', draft);
  assert.match(await use('browser_navigate', { url: world.site.url('first') }), /gave you the tab at "http.*\/draft", whose page calls itself "draft"/);
  await use('browser_navigate', { url: world.site.url('second') });
  await use.end();

  await (await chat())('browser_navigate', { url: world.site.url('later') });
  assert.deepEqual((await world.person.tabs()).map(({ url }) => path.basename(url)).sort(), ['about:blank', 'draft', 'later', 'second']);
  assert.equal(await typedIn('draft'), 'unsent');
});

test('taking back or closing the tab in use stops one call, and losing another stops none', async () => {
  const use = await chatIn('checkout', 'closed', 'taken', 'spare');
  const lose = async (name, how, kind) => {
    const { id } = await world.person.tab(name);
    await world.person[how](id);
    await recorded(kind, id);
  };
  await use('browser_tabs', { action: 'select', index: 2 });
  await lose('spare', 'ungroups', 'lost');
  assert.match(await type(use), /took back .*"spare"/);
  assert.equal(await typedIn('taken'), 'socks');

  await lose('taken', 'ungroups', 'lost');
  await assert.rejects(type(use), /did not make this call[^]*took back .*"taken"/);
  assert.equal(await typedIn('closed'), '');

  await lose('closed', 'closes', 'closed');
  await assert.rejects(type(use), /did not make this call[^]*was closed, by/);
  assert.equal(await typedIn('checkout'), '');
  assert.doesNotMatch(await type(use), /tabwarden/);
  assert.equal(await typedIn('checkout'), 'socks');
});

test('a chat that closes its own tab is not stopped', async () => {
  const use = await chatIn('kept', 'done');
  const { id } = await world.person.tab('done');
  await use('browser_tabs', { action: 'close' });
  await recorded('closed', id);
  assert.doesNotMatch(await type(use), /tabwarden/);
});

test('ask_person waits for the person, and show_tab shows the tab in use', async () => {
  const use = await chatIn('other', 'captcha');
  const answer = use('ask_person', { message: 'Solve this' });
  await soon(async () => assert.equal((await world.json('status')).asks[0].message, 'Solve this'));
  await world.ok('done', '--session', 'one');
  assert.match(await answer, /marked it done/);

  await use('browser_tabs', { action: 'select', index: 0 });
  assert.match(await use('show_tab'), /"other"/);
  assert.equal(await world.person.front(), (await world.person.tab('other')).id);
});

test("the default server is installed once, and its downloads go to the chat's folder", async (t) => {
  const [npm, { PATH }] = [localNpm(world), world.env];
  world.env.PATH = npm.path;
  t.after(() => (world.env.PATH = PATH));
  await (await world.chat(['--session', 'one'], [])).end();
  const use = await world.chat(['--session', 'one'], []);
  await use('browser_navigate', { url: world.site.url('files', '<a href=/report.txt>file</a>') });
  for (const name of ['report.txt', 'report-1.txt']) {
    const file = path.join(world.dir, '.playwright-mcp', name);
    let told = await use('browser_click', { element: 'the link', target: 'a' });
    await eventually(async () => (told += await use('browser_tabs', { action: 'list' })).includes(`The file is "${file}"`));
    assert.equal(fs.readFileSync(file, 'utf8'), 'the text of report.txt');
  }
  assert.deepEqual(fs.readdirSync(world.dir, { recursive: true }).filter((name) => /^(Downloads\/)?report/.test(name)), []);
  assert.equal(npm.runs(), 1);
});

test("a private chat's download goes to its folder, and it has no tab to show", async () => {
  const use = await world.chat(['--session', 'one', '--private']);
  await use('browser_navigate', { url: world.site.url('hidden', '<a href=/private.txt>file</a>') });
  await assert.rejects(use('show_tab'), /no window/);
  assert.equal((await world.person.tabs()).length, 1);
  const file = path.join(world.dir, '.playwright-mcp/private.txt');
  let told = await use('browser_click', { element: 'the link', target: 'a' });
  await eventually(async () => (told += await use('browser_tabs', { action: 'list' })).includes(`The file is "${file}"`));
  assert.equal(fs.readFileSync(file, 'utf8'), 'the text of private.txt');
});

test('a restart of Chrome or of the agent stops one call, and an agent that is down is named', async () => {
  const use = await chatIn('checkout', 'search');
  const pid = world.chromePid();
  await world.ok('chrome', 'restart');
  await world.meetChromeAfter(pid);
  await assert.rejects(type(use), (error) => /did not make this call[^]*Chrome restarted/.test(error.message) && !/gave|took|closed/.test(error.message));
  assert.match(await use('browser_tabs', { action: 'list' }), /checkout[^]*search|search[^]*checkout/);

  await world.stopAgent();
  const newcomer = await chat();
  for (const each of [newcomer, use]) await assert.rejects(type(each), /agent is not running.*tabwarden start/);
  await world.startAgent();
  await assert.rejects(type(use), /tabwarden restarted/);
  assert.deepEqual([await typedIn('checkout'), await typedIn('search')], ['', '']);
  await type(use);
});
