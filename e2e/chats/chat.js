import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { eventually } from '../world/wait.js';
import { BINARY, PLAYWRIGHT_MCP } from '../world/world.js';

/**
 * Starts `tabwarden mcp`, and returns a function that uses its tools. Its `as(chat, subagent)` returns
 * another that first runs the hook, as Claude Code does.
 */
export async function startChat(world, { flags = ['--session', 'one'], server = PLAYWRIGHT_MCP, env = {}, root } = {}) {
  const client = new Client({ name: 'test', version: '1' }, { capabilities: root ? { roots: {} } : {} });
  if (root) client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
  await client.connect(new StdioClientTransport({ command: BINARY, args: ['mcp', ...flags, '--', ...server], env: { ...world.env, ...env }, cwd: world.dir, stderr: 'ignore' }));
  world.afterTest(() => client.close());
  const use = async (name, input = {}, _meta = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input, _meta });
    const text = content.map((part) => part.text).join('\n');
    if (isError) throw new Error(text);
    return text;
  };
  const as = (session_id, agent_id) => (name, input) => {
    const tool_use_id = randomUUID();
    execFileSync(BINARY, ['hook'], { env: world.env, input: JSON.stringify({ session_id, agent_id, tool_use_id }) });
    return use(name, input, { 'claudecode/toolUseId': tool_use_id });
  };
  return Object.assign(use, { as, client, end: () => client.close() });
}

export const FIELD = '<input id=field>';
export const type = (use, text = 'socks', more = {}) => use('browser_type', { element: 'the field', target: '#field', text, ...more });
export const typedIn = (world, ...names) => Promise.all(names.map((name) => world.person.inside(name, () => document.querySelector('#field').value)));
export const tabOf = (result) => result.match(/from tab ([\w-]+)\./)[1];

/** Waits until the agent has heard what became of a tab. A call that comes sooner fails in the server's own words. */
export const recorded = (world, kind, id) => eventually(async () => (await world.json('activity')).some((event) => event.kind === kind && event.tab === id));
