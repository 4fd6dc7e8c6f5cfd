// How the agent calls the worker over DevTools, and how it hears of changes. See extension/worker.go.
import './arrivals.js';
import '../desk/glimpse.js';
import { commands, offerEdits } from '../commands.js';
import { readStrip, watchStrip } from './strip.js';

/** How long a change may go unreported before the agent must stop trusting the strip that it has. */
const DOUBT_MS = 3000;

/** @type {{tabwarden?: unknown, tabwardenStrip?: (json: string) => void}} */
const scope = /** @type {object} */ (globalThis);

const describe = (/** @type {unknown} */ error) => (error instanceof Error ? error.message : String(error));

/** Stands in for a strip. The agent then lets nothing pass, until it has connected again and read one. */
const doubt = (/** @type {unknown} */ why) => ({ doubt: describe(why) });

const push = (/** @type {object} */ strip) => scope.tabwardenStrip?.(JSON.stringify(strip));

offerEdits({ strip: () => {} });

scope.tabwarden = async (/** @type {string} */ name, /** @type {unknown[]} */ args) => {
  const command = commands.get(name);
  if (!command) return JSON.stringify({ error: `the extension has no command named ${name}` });
  const outcome = await Promise.try(command.run, ...args).then(
    (value) => ({ value }),
    (error) => ({ error: describe(error) }),
  );
  return JSON.stringify({ ...outcome, strip: command.editsStrip ? await readStrip().catch(doubt) : undefined });
};

let pushing = false;
let stale = false;

watchStrip(async () => {
  stale = true;
  if (pushing) return;
  pushing = true;
  while (stale && scope.tabwardenStrip) {
    stale = false;
    const overdue = setTimeout(push, DOUBT_MS, doubt('reading the strip takes too long'));
    push(await readStrip().catch(doubt));
    clearTimeout(overdue);
  }
  pushing = false;
});
