// One run of Gate 0, which opens to show its attempts and any picture that it kept.
import { addressOf } from './address.js';
import { h, prose } from './dom.js';
import { signInButton } from './incidents.js';
import { paint } from './reading.js';
import { clock, day, number, place, sentence, spaced } from './words.js';

/**
 * @typedef {{id: number, window: number, position: number, title: string, url: string}} JudgedTab of the person's, it has only its place
 * @typedef {{activated?: number, error?: string, reason: string, tab: JudgedTab | null}} Attempt
 * @typedef {object} Run
 * @property {number} id
 * @property {boolean} pass
 * @property {boolean} recovered
 * @property {boolean} picture
 * @property {string} reason
 * @property {string} message
 * @property {string} time
 * @property {string} session
 * @property {string} phase
 * @property {string} profile
 * @property {string} opened
 * @property {number} duration_ms
 * @property {Attempt[] | null} attempts
 * @property {{exit_code: number, stopped: boolean, stderr: string} | null} command
 */

/** @param {Run} run */
export function runRow(run) {
  const { command } = run;
  const failure = !run.pass ? `failed: ${spaced(run.reason)}` : command?.exit_code ? `job failed: exit code ${command.exit_code}` : '';
  const outcome = failure ? 'failed' : run.recovered ? 'recovered' : 'clean';
  const facts = [`Took ${number(run.duration_ms)} ms`, run.profile && `profile ${run.profile}`, run.phase && `phase ${run.phase}`, command && (command.stopped ? 'its command was stopped' : `its command exited ${command.exit_code}`)];
  return h(
    'li',
    { key: run.id },
    h(
      'details',
      { ontoggle: (/** @type {{target: HTMLDetailsElement}} */ { target }) => target.open && target.querySelectorAll('canvas').forEach((canvas) => paint(canvas, 'picture', run.id)) },
      h(
        'summary',
        {},
        h(`span.dot.${outcome}`),
        h('span.line', {}, failure || outcome),
        h('span.quiet', {}, run.session),
        h('time.quiet', {}, `${day(run.time)}, ${clock(run.time)}`),
      ),
      command?.stderr && h('pre', { ariaLabel: 'The end of its stderr' }, command.stderr),
      h('p', {}, command && run.pass && 'The gate passed. ', prose(sentence(run.message))),
      run.reason === 'signed_out' && h('p', {}, signInButton(run.session, run.opened, run.profile)),
      h('ol', { ariaLabel: 'Attempts' }, (run.attempts ?? []).map(attemptRow)),
      h('p.quiet', {}, facts.filter(Boolean).join(' · '), command && [' · ', h('a', { href: addressOf('replay', { session: run.session, from: run.time }) }, 'Replay')]),
      run.picture && h('canvas', { role: 'img', ariaLabel: "The session's tab as the run failed" }),
    ),
  );
}

/** @param {Attempt} attempt */
function attemptRow({ activated, error, reason, tab }) {
  const step = activated ? `Brought tab ${activated} forward` : 'Looked';
  const found = tab && (tab.url ? `“${tab.title}” at ${place(tab.url)}` : `a tab of yours (tab ${tab.position} of window ${tab.window})`);
  return h('li', {}, `${step}${found ? `, and found ${found}` : ''}: `, h('strong', {}, spaced(reason)), error && ` (${error})`);
}
