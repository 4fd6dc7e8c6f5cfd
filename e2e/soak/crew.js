// Workers that compete for the front under Gate 0, and the judge of what it tells them. The judge
// looks through Chrome's own port, so nothing that it sees depends on tabwarden.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, times } from '../world/wait.js';
import { startWorker } from '../world/worker.js';
import { unusedPort } from '../world/world.js';

const SESSIONS = times(3, (i) => `crew-${i}`);
/** A popup may have the front for an instant, so it takes this many sightings in a row to prove a break. */
const SIGHTINGS = 4;

export class Crew {
  wrong = [];
  /** Each run's reason by its phase, which is its own. A run that was killed has none. */
  #runs = new Map();
  /** When each hold on the front that passed began and ended. */
  #spans = [];
  #holding = new Set();
  #loops = [];
  #working = false;

  constructor(world, count, random) {
    Object.assign(this, { world, count, random });
  }

  start() {
    this.#working = true;
    this.#loops = SESSIONS.map((session) => this.#work(session).catch((error) => this.wrong.push(error.stack)));
  }

  async stop() {
    this.#working = false;
    await Promise.all(this.#loops);
  }

  /** Kills a gate that is holding, if one is. */
  kill() {
    for (const worker of this.#holding) return worker.gate.kill('SIGKILL');
  }

  async #work(session) {
    const { pick, below } = this.random;
    while (this.#working) {
      const holds = () => this.#hold(session);
      await pick([holds, holds, holds, () => this.#hold(session, { background: true }), () => this.#stumble(session)])();
      await sleep(500 + below(2500));
    }
  }

  #nextRun() {
    const phase = `job-${this.count('gates')}`;
    this.#runs.set(phase, undefined);
    return phase;
  }

  #note(phase, verdict) {
    this.#runs.set(phase, verdict?.reason);
    this.count(`gates: ${verdict?.reason ?? 'killed'}`);
    return verdict?.reason;
  }

  /** Tries a page that is dead, or that is not the one named. */
  async #stumble(session) {
    const [phase, { site }] = [this.#nextRun(), this.world];
    const page = this.random.pick([['--open', `http://127.0.0.1:${await unusedPort()}/${phase}`], ['--open', site.url(phase), '--url', site.url('another')]]);
    const verdict = await this.world.json('gate0', '--session', session, '--phase', phase, '--timeout', '5s', ...page);
    if (this.#note(phase, verdict) === 'ok') this.wrong.push(`${phase} passed on ${page}`);
  }

  async #hold(session, { background = false, limits = ['--timeout', '8s'], during = () => {} } = {}) {
    const phase = this.#nextRun();
    const flags = ['--session', session, '--phase', phase, '--open', this.world.site.url(phase), ...limits, ...(background ? ['--background'] : [])];
    const worker = await startWorker(this.world, flags).catch((error) => (error.verdict ? error : Promise.reject(error)));
    if (worker.verdict) return this.#note(phase, worker.verdict);

    const began = performance.now();
    this.#holding.add(worker);
    during(worker);
    let astray = 0;
    for (let looks = 0; looks < 3 || (astray && astray < SIGHTINGS); looks++) {
      astray = (await this.#seesAstray(worker.tab, session, phase, background)) ? astray + 1 : 0;
      await sleep(200);
    }
    this.#holding.delete(worker);
    const ended = performance.now();
    const { verdict } = await worker.exits(0);
    await eventually(() => !worker.alive());
    if (verdict?.pass && astray) this.wrong.push(`${phase} passed, though its tab was astray`);
    if (verdict?.pass && !background) this.#spans.push({ phase, began, ended });
    return this.#note(phase, verdict);
  }

  async #seesAstray(id, session, page, background) {
    try {
      const { person } = this.world;
      const [tab, front] = await Promise.all([person.tab(id), person.front()]);
      return !tab?.url.endsWith(`/${page}`) || tab.group !== `Claude · ${session}` || (!background && front !== id);
    } catch {
      return false; // Chrome has been killed, and the witness with it.
    }
  }

  /** With nobody in their way, all must get the front, though the first to have it is killed. */
  async race() {
    let first = true;
    const during = (worker) => first && ((first = false), worker.gate.kill('SIGKILL'));
    const reasons = await Promise.all(SESSIONS.map((session) => this.#hold(session, { limits: ['--timeout', '60s'], during })));
    assert.deepEqual(reasons.sort(), ['ok', 'ok', undefined]);
  }

  /** Each run has one row, which says what the run did, and no two had the front at once. */
  audit(verdicts) {
    assert.deepEqual(this.wrong, []);
    for (const [phase, reason] of this.#runs) {
      const rows = verdicts.filter((verdict) => verdict.phase === phase).map((verdict) => verdict.reason);
      assert.equal(rows.length, 1, `${phase} has the rows [${rows}]`);
      if (reason) assert.equal(rows[0], reason, phase);
      else assert.notEqual(rows[0], 'ok', `${phase} was killed`);
    }
    const spans = this.#spans.toSorted((a, b) => a.began - b.began);
    for (const [i, span] of spans.slice(1).entries()) assert.ok(span.began >= spans[i].ended, `${span.phase} and ${spans[i].phase} both had the front`);
  }
}
