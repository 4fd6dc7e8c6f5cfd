import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { after, afterEach, before } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Desktop } from './desktop.js';
import { Person } from './person.js';
import { Site } from './site.js';
import { eventually } from './wait.js';
import { Wire } from './wire.js';

export const inProject = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
export const BINARY = process.env.TABWARDEN_BINARY ?? inProject('bin/tabwarden');
export const PLAYWRIGHT_MCP = [process.execPath, inProject('node_modules/@playwright/mcp/cli.js')];
export const EXTENSION_ID = 'chhnjimbcfffjnbpdmpphodgjhdmllhp';

const UNWANTED = [
  'MacAppCodeSignClone', // A killed Chrome would leave a clone of the app on a Mac's disk.
  // The rest cost processor, and no test looks at them: parts of Chrome's own interface, its models, and its checks of itself.
  'WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,TabHoverCardImages,LensOverlay,Glic,GlobalMediaControls,PerformanceInterventionUI,Translate',
  'OptimizationHints,OptimizationGuideModelExecution,SegmentationPlatform,PageContentAnnotations,AnnotatedPageContentExtraction,HistoryEmbeddings,AutofillServerCommunication',
  'PersistentHistograms,PassHistogramSharedMemoryOnLaunch,EnableHangWatcher,HeapProfilerReporting,GwpAsanMalloc,GwpAsanPartitionAlloc',
  'PartitionAllocBackupRefPtr,PartitionAllocSchedulerLoopQuarantine,PartitionAllocEventuallyZeroFreedMemory',
];
export const QUIET_CHROME = `--disable-features=${UNWANTED} --password-store=basic --use-mock-keychain --disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync --disable-client-side-phishing-detection --disable-stack-profiler --force-prefers-reduced-motion --animation-duration-scale=0`.split(' ');

/** What a home needs to take its running Chrome over. */
const OF_CHROME = ['chrome.json', 'extension', 'logs', 'pipe', 'state.json'];

const chromeArguments = (profile, flags) => [`--user-data-dir=${profile}`, '--no-first-run', ...QUIET_CHROME, ...(process.getuid() === 0 ? ['--no-sandbox'] : []), ...flags];

export async function unusedPort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A home, a screen, a web site, the agent with its Chrome, and the person. */
export class World {
  log = '';
  #undo = [];
  #blank;
  #children = new Set();

  async create() {
    this.dir = fs.realpathSync(fs.mkdtempSync('/tmp/tabwarden-test-'));
    this.home = path.join(this.dir, 'home');
    this.profile = path.join(this.dir, 'the profile');
    fs.mkdirSync(this.home);
    this.port = await unusedPort();
    this.desktop = await new Desktop().start();
    return this.#furnish();
  }

  /** Ends all but Chrome, which loses its cookies, and has the home forget what was done. */
  async renew() {
    await this.stopAgent('SIGTERM');
    for (const child of this.#children) child.kill('SIGKILL');
    for (const name of fs.readdirSync(this.home)) if (!OF_CHROME.includes(name)) fs.rmSync(path.join(this.home, name), { recursive: true, maxRetries: 5 });
    await this.person.wire.call('Storage.clearCookies');
    this.person.wire.heard.length = 0;
    this.site.stop();
    return this.#furnish();
  }

  async #furnish() {
    this.site = await new Site().start();
    this.env = { PATH: process.env.PATH, HOME: this.dir, TMPDIR: this.dir, TABWARDEN_HOME: this.home, GORACE: 'atexit_sleep_ms=0', ...this.desktop.env };
    this.configure();
    return this;
  }

  async start() {
    await this.startAgent();
    await this.meetChrome();
    return this;
  }

  /** Writes config.toml. `more` follows the [chrome] section. */
  configure(more = '', chrome = {}) {
    const settings = Object.entries({ profile: this.profile, debug_port: this.port, args: QUIET_CHROME, ...chrome });
    const lines = settings.filter(([, value]) => value).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
    fs.writeFileSync(path.join(this.home, 'new.toml'), `[chrome]\n${lines.join('')}${more}\n`);
    fs.renameSync(path.join(this.home, 'new.toml'), path.join(this.home, 'config.toml'));
  }

  spawn(command, args, options) {
    return this.#keep(spawn(command, args, { env: this.env, cwd: this.dir, ...options }));
  }

  #keep(child) {
    child.ended = new Promise((resolve) => child.on('exit', (code, signal) => resolve(code ?? signal)));
    child.ended.then(() => this.#children.delete(child));
    this.#children.add(child);
    return child;
  }

  spawnAgent(flags = ['--no-menu']) {
    this.agent = this.spawn(BINARY, ['run', ...flags], { stdio: ['ignore', 'ignore', 'pipe'] });
    this.agent.stderr.on('data', (text) => (this.log += text));
  }

  startAgent(flags) {
    this.spawnAgent(flags);
    return this.ready();
  }

  stopAgent(signal = 'SIGKILL') {
    this.agent.kill(signal);
    return this.agent.ended;
  }

  /** Starts Chrome as the person would, with no help from tabwarden. */
  spawnChrome(profile, ...flags) {
    return this.spawn(chromePath(), chromeArguments(profile, flags), { stdio: 'ignore' });
  }

  /** Starts Chrome on the pipe that an agent has left, as that agent would have. */
  spawnPipedChrome(...flags) {
    const pipe = ['in', 'out'].map((name) => fs.openSync(path.join(this.home, 'pipe', name), 'r+'));
    this.spawn(chromePath(), chromeArguments(this.profile, ['--remote-debugging-pipe', ...flags]), { stdio: ['ignore', 'ignore', 'ignore', ...pipe] });
    for (const end of pipe) fs.closeSync(end);
  }

  async meetChrome() {
    await this.person?.wire.close();
    this.person = await Person.arrive(this.port, this.desktop);
  }

  /** Waits for another Chrome than `pid` to be ready. */
  async meetChromeAfter(pid) {
    await eventually(async () => (await this.ready()).chrome.pid !== pid, 60_000);
    await this.meetChrome();
  }

  chromePid(profile = this.profile) {
    const lock = path.join(profile, 'SingletonLock');
    return fs.lstatSync(lock, { throwIfNoEntry: false }) && Number(fs.readlinkSync(lock).match(/\d+$/)[0]);
  }

  cli(...args) {
    return new Promise((resolve) => {
      const report = (error, out, err) => resolve({ code: error ? (error.code ?? error.signal) : 0, out, err });
      this.#keep(execFile(BINARY, args.map(String), { env: this.env, cwd: this.dir, maxBuffer: Infinity }, report));
    });
  }

  /** Runs a command that must succeed, and returns what it printed. */
  async ok(...args) {
    const { code, out, err } = await this.cli(...args);
    if (code !== 0) throw new Error(`tabwarden ${args.join(' ')} exited ${code}: ${out}${err}`);
    return out.trim();
  }

  async json(...args) {
    const { out, err } = await this.cli(...args, '--json');
    if (!out) throw new Error(`tabwarden ${args.join(' ')}: ${err}`);
    return JSON.parse(out);
  }

  ready() {
    return eventually(async () => {
      const status = await this.json('status');
      if (!status.ready) throw new Error(JSON.stringify(status));
      return status;
    }, 60_000);
  }

  /** Waits for the agent to report a problem, and returns it. */
  problem(code, patience) {
    return eventually(async () => {
      const { problems } = await this.json('status');
      return problems.find((problem) => problem.code === code) ?? Promise.reject(new Error(`${code} is not in ${JSON.stringify(problems)}`));
    }, patience);
  }

  endpoint(session) {
    return this.ok('endpoint', '--session', session);
  }

  /** Takes a session's name, or an address as it is. */
  #address(session) {
    return session.startsWith('ws://') ? session : this.endpoint(session);
  }

  /** Has `undo` run when the present test ends. */
  afterTest(undo) {
    this.#undo.push(undo);
  }

  async wire(session) {
    const wire = await Wire.open(await this.#address(session));
    this.afterTest(() => wire.close());
    return wire;
  }

  async playwright(session, options) {
    const { chromium } = await import('playwright-core');
    const browser = await chromium.connectOverCDP(await this.#address(session), options);
    this.afterTest(() => browser.close());
    browser.contexts()[0].setDefaultTimeout(20_000);
    return browser.contexts()[0];
  }

  /** Connects Playwright as a session, and returns a new page at `url`. */
  async page(session, url, options) {
    const page = await (await this.playwright(session, options)).newPage();
    await page.goto(url);
    return page;
  }

  /** Starts `tabwarden mcp`, and returns a function that uses the server's tools. */
  async chat(flags, server = PLAYWRIGHT_MCP, cwd = this.dir) {
    const [{ Client }, { StdioClientTransport }] = await Promise.all([import('@modelcontextprotocol/sdk/client/index.js'), import('@modelcontextprotocol/sdk/client/stdio.js')]);
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioClientTransport({ command: BINARY, args: ['mcp', ...flags, '--', ...server], env: this.env, cwd, stderr: 'ignore' }));
    const use = async (name, input = {}) => {
      const { content, isError } = await client.callTool({ name, arguments: input });
      const text = content.map((part) => part.text ?? `[${part.type}]`).join('\n');
      if (isError) throw new Error(text);
      return text;
    };
    this.afterTest(() => client.close());
    return Object.assign(use, { end: () => client.close() });
  }

  async endTest() {
    await Promise.allSettled(this.#undo.splice(0).map((undo) => undo()));
  }

  /** If a test has failed, prints what the next one would wipe out: the strip, and the end of the agent's log. */
  async explain(t) {
    if (!t.error) return;
    const { out } = await this.cli('tabs');
    const reports = path.join(this.dir, '.config'); // Chrome keeps them there on Linux.
    const crashes = fs.existsSync(reports) ? fs.readdirSync(reports, { recursive: true }).filter((name) => name.endsWith('.dmp')).length : 'unknown';
    t.diagnostic(`The strip:\n${out}\nCrashes of Chrome's processes: ${crashes}\nThe agent's log:\n${this.log.slice(-3000)}`);
  }

  /** Ends a test in a world that the next one uses too: its clients go, and unless told otherwise its tabs and pages. */
  async handOn(t, { keepTabs } = {}) {
    await this.explain(t);
    await this.endTest();
    if (keepTabs) return;
    await this.clearStrip();
    this.site.forgetPages();
  }

  /** Leaves one window with one blank tab. That of the last time is kept, if it is just as it was. */
  async clearStrip() {
    const { person } = this;
    const looks = ({ targetId, windowId, url, groupId, pinned, splitViewId, mutedInfo, discarded }) => JSON.stringify([targetId, windowId, url, groupId, pinned, splitViewId, mutedInfo, discarded]);
    const old = await person.tabs();
    const blank = old.find((tab) => looks(tab) === this.#blank) ?? (await person.tab(await person.opens('about:blank', { windowId: old[0].windowId })));
    await person.updates(blank.id, { active: true });
    // A tab that is between two pages may miss its closing. Each closing starts the wait for a hung one anew.
    const asked = new Map();
    await eventually(async () => {
      const others = (await person.tabs()).filter(({ id }) => id !== blank.id);
      const due = others.filter(({ id }) => Date.now() > (asked.get(id) ?? 0) + 3000);
      for (const { id } of due) asked.set(id, Date.now());
      await Promise.allSettled(due.map(({ targetId }) => person.wire.call('Target.closeTarget', { targetId })));
      return others.length === 0;
    });
    await person.does((id) => chrome.windows.update(id, { focused: true }), blank.windowId);
    this.#blank = looks(blank);
  }

  /** Chrome's launchd job would stay until logout. It is named after the profile: see launchd/app.go. */
  #removeChromeJob() {
    const label = `local.tabwarden.chrome.${createHash('sha256').update(this.profile).digest('hex').slice(0, 8)}`;
    return new Promise((resolve) => execFile('launchctl', ['bootout', `gui/${process.getuid()}/${label}`], resolve));
  }

  async destroy() {
    this.agent?.kill('SIGKILL');
    await this.endTest();
    await this.person?.wire.close();
    for (const child of this.#children) child.kill('SIGKILL');
    // Every Chrome process of this world has the world's own folder among its arguments.
    await eventually(async () => {
      const { stdout } = await new Promise((resolve) => execFile('ps', ['-axww', '-o', 'pid=,args='], { maxBuffer: Infinity }, (_, stdout) => resolve({ stdout })));
      const ours = stdout.split('\n').filter((line) => line.includes(`--user-data-dir=${this.dir}/`));
      for (const line of ours) process.kill(parseInt(line), 'SIGKILL');
      return ours.length === 0;
    });
    if (process.platform === 'darwin') await this.#removeChromeJob();
    this.site.stop();
    this.desktop.stop();
    fs.rmSync(this.dir, { recursive: true, force: true, maxRetries: 20 });
    const { log } = this;
    this.log = '';
    if (/DATA RACE|^panic:|^fatal error:/m.test(log)) throw new Error(`the agent went wrong:\n${log}`);
  }
}

export function chromePath() {
  const apps = ['Google Chrome', 'Chromium'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  const programs = ['google-chrome', 'chromium'].flatMap((name) => process.env.PATH.split(':').map((dir) => path.join(dir, name)));
  const found = [...apps, ...programs].find((file) => fs.existsSync(file));
  if (!found) throw new Error('the tests need Chrome or Chromium: `make test` installs it');
  return found;
}

/**
 * One world for all the tests of a file. Each starts with no clients and a clear strip.
 * Call it after the file's own `after`, since its end can fail, and Node then runs no later hook.
 */
export function sharedWorld(prepare = (world) => world.start(), { keepTabs } = {}) {
  const world = new World();
  before(async () => {
    await prepare(await world.create());
    if (!keepTabs) await world.clearStrip();
  });
  afterEach((t) => world.handOn(t, { keepTabs }));
  after(() => world.destroy());
  return world;
}

/** The same, but each test starts with the tabs that the last one left. */
export const lastingWorld = (prepare) => sharedWorld(prepare, { keepTabs: true });

/** A world for one test, in which nothing has been started yet. */
export async function ownWorld(t) {
  const world = await new World().create();
  t.after(() => world.explain(t).finally(() => world.destroy()));
  return world;
}
