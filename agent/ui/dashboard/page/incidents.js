// What Gate 0 needs the person for: an expired login, a failed job, or a gate that keeps failing.
import { toast } from './actions.js';
import { addressOf } from './address.js';
import { agent, call } from './agent.js';
import { button, changed, h } from './dom.js';
import { openStage } from './takeover.js';
import { count, place, sentence, since, spaced } from './words.js';

/** @import {Status} from './agent.js' */
/** @import {Child} from './dom.js' */
/** @typedef {{session: string, kind: string, ended: string, exit_code?: number, address?: string, profile?: string}} Incident */

const TAB_TIMEOUT_MS = 10_000;
let opening = false;

/** Resolves to a tab once the agent lists it. */
async function listed(/** @type {string} */ session, /** @type {number} */ id) {
  for (const giveUp = Date.now() + TAB_TIMEOUT_MS; Date.now() < giveUp; await new Promise((again) => setTimeout(again, 50))) {
    const tab = agent.state?.tabs.find((tab) => tab.id === id && (!session || tab.session === session));
    if (tab) return tab;
  }
  throw new Error('the tab was opened, but has gone');
}

/**
 * Opens a run's page in its session, and takes the tab over.
 * @param {string} session
 * @param {string} address as the record has it, perhaps with a secret cut short
 * @param {string} [profile] the run's, if that is a named one
 */
export function signInButton(session, address, profile) {
  const signIn = async () => {
    if (opening) return;
    opening = true;
    changed();
    const url = address.includes('…') ? new URL(address).origin : address;
    await call('open', { session, url, profile })
      .then((id) => listed(session, id))
      .then((tab) => openStage(tab, true), (error) => toast(sentence(error.message)));
    opening = false;
    changed();
  };
  return button('Open and sign in', signIn, { className: 'main', ariaBusy: String(opening) });
}

/** @type {(key: string, headline: Child[], detail: string, action: Child) => Child} */
const row = (key, headline, detail, action) => h('li.need.problem', { key }, h('div', {}, h('p.headline', {}, headline), h('p.quiet', {}, detail)), h('div.buttons', {}, action));

const seeRuns = (/** @type {Record<string, string>} */ filters) => h('a.button', { href: addressOf('history', filters) }, 'See the runs');

/** @param {Incident} incident */
function incidentRow({ session, kind, ended, exit_code: code, address = '', profile }) {
  const [key, who, ago] = [`${kind} ${session}`, session && h('strong', {}, session), sentence(`${since(ended)} ago`)];
  return kind === 'signed_out'
    ? row(key, [who || 'A worker', ' is signed out of ', h('strong', {}, place(address)), '.'], `${ago} This stays until a run passes.`, signInButton(session, address, profile))
    : row(key, ['A job', who && ' of ', who, ` failed, with exit code ${code}.`], `${ago} This stays until a job succeeds.`, seeRuns({ session, range: '3d' }));
}

/** @param {Status} status */
export function gateRows({ gate0: { incidents, failing, failures_in_a_row: streak, last } }) {
  const rows = (incidents ?? []).map(incidentRow);
  if (failing && !last?.job_failed) rows.push(row('gate0', [`Gate 0 has failed ${count(streak, 'time')} in a row.`], `Last reason: ${spaced(last?.reason ?? '')}`, seeRuns({})));
  return rows;
}
