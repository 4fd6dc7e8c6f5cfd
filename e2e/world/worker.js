import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { BINARY } from './world.js';

/**
 * A stubborn command, with a child of its own. It prints its environment, and then runs each line
 * of its input, until that is `exit`.
 */
const COMMAND = `trap '' TERM; sleep 600 >/dev/null 2>&1 & echo "$$ $! $TABWARDEN_TAB $TABWARDEN_TARGET $TABWARDEN_ENDPOINT"
  while read -r line; do eval "$line" </dev/null 2>&1; echo END; done`;

const quoted = (word) => `'${String(word).replaceAll("'", `'\\''`)}'`;

/** Starts a command under `gate0 FLAGS`, and returns once it runs. A gate that fails first is an error with a `verdict`. */
export async function startWorker(world, flags) {
  const gate = world.spawn(BINARY, ['gate0', '--json', ...flags.map(String), '--', 'sh', '-c', COMMAND], { stdio: ['pipe', 'pipe', 'inherit'] });
  world.afterTest(() => gate.kill('SIGKILL'));
  gate.stdin.on('error', () => {}); // The command may be stopped at any moment.
  const lines = createInterface(gate.stdout);
  const printed = [];
  lines.on('line', (line) => printed.push(line));
  const ended = Promise.all([gate.ended, once(lines, 'close')]).then(([code]) => ({
    code,
    verdict: printed.includes('}') ? JSON.parse(printed.slice(printed.lastIndexOf('{')).join('')) : undefined,
  }));

  await Promise.race([once(lines, 'line'), ended]);
  if (!/^\d/.test(printed[0])) {
    const { verdict } = await ended;
    throw Object.assign(new Error(`the command never ran: ${verdict?.message}`), { verdict });
  }
  const [pid, child, tab, TABWARDEN_TARGET, TABWARDEN_ENDPOINT] = printed[0].split(' ');
  return {
    gate,
    ended,
    pid: Number(pid),
    tab: Number(tab),
    env: { TABWARDEN_TARGET, TABWARDEN_ENDPOINT },
    /** Whether the command's child still runs. */
    alive: () => running(child),
    /** Has the command run another, and returns what that printed. */
    async runs(...words) {
      const from = printed.length;
      gate.stdin.write(`${words.map(quoted).join(' ')}\n`);
      while (printed.indexOf('END', from) < 0) if (!Array.isArray(await Promise.race([once(lines, 'line'), ended]))) throw new Error(`the hold ended: ${printed.slice(from).join('\n')}`);
      return printed.slice(from, -1).join('\n');
    },
    exits(code) {
      gate.stdin.write(`exit ${code}\n`);
      return ended;
    },
  };
}

/** A process that has been killed stays listed, as a zombie, until it is waited for. */
const running = (pid) => /^[^Z]/.test(spawnSync('ps', ['-o', 'state=', '-p', pid], { encoding: 'utf8' }).stdout.trim());
