// How the agent calls the worker over DevTools, and how it hears of changes. See extension/worker.go.
import { commands, offerEdits } from './commands.js';
import { readStrip, watchStrip } from './strip.js';

/** How long a change may go unreported before the agent must stop trusting the strip that it has. */
const DOUBT_MS = 3000;

/** @type {{tabwarden?: unknown, tabwardenStrip?: (json: string) => void}} */
const scope = /** @type {object} */ (globalThis);

const describe = (/** @type {unknown} */ error) => (error instanceof Error ? error.message : String(error));

/** The agent then lets nothing pass, until it has connected again and read the strip afresh. */
const doubt = (/** @type {unknown} */ why) => scope.tabwardenStrip?.(JSON.stringify({ doubt: describe(why) }));

offerEdits({ strip: () => {} });

scope.tabwarden = async (/** @type {string} */ name, /** @type {unknown[]} */ args) => {
  try {
    const command = commands.get(name);
    if (!command) throw new Error(`the extension has no command named ${name}`);
    return JSON.stringify({ value: await command.run(...args), strip: command.editsStrip ? await readStrip() : undefined });
  } catch (error) {
    return JSON.stringify({ error: describe(error) });
  }
};

let pushing = false;
let stale = false;

watchStrip(async () => {
  stale = true;
  if (pushing) return;
  pushing = true;
  while (stale && scope.tabwardenStrip) {
    stale = false;
    const overdue = setTimeout(doubt, DOUBT_MS, 'reading the strip takes too long');
    await readStrip().then((strip) => scope.tabwardenStrip?.(JSON.stringify(strip)), doubt);
    clearTimeout(overdue);
  }
  pushing = false;
});
