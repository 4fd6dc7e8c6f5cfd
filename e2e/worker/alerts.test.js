// What the owner of a machine that nobody sits at is told, and what is kept for them to look at.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { after } from 'node:test';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { eventually } from '../world/wait.js';
import { unusedPort } from '../world/world.js';

const SECRET = 'T0SECRET/B0SECRET';
const hook = { alerts: [], beats: 0, refusals: 0, down: false };
const server = createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray());
  if (request.url === '/beat') hook.beats++;
  else if (hook.down) [response.statusCode, hook.refusals] = [503, hook.refusals + 1];
  else hook.alerts.push(JSON.parse(body));
  response.end();
});
after(() => server.close());

let metricsPort;
const settings = (more = '') => `
[alerts]
webhook = "http://127.0.0.1:${server.address().port}/${SECRET}"
command = ["sh", "-c", "cat >> told.jsonl"]
heartbeat = "http://127.0.0.1:${server.address().port}/beat"
[metrics]
port = ${metricsPort}
${more}`;

const world = areaWorld(async (world) => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  metricsPort = await unusedPort();
  world.configure(settings());
});

const told = (event) => hook.alerts.filter((alert) => alert.event === event);
const alert = (event) => eventually(() => told(event).at(-1));
const open = (session, url) => world.ok('open', url, '--session', session, '--wait');

async function metric(name) {
  const response = await fetch(`http://127.0.0.1:${metricsPort}/metrics`);
  return Number((await response.text()).split('\n').find((line) => line.startsWith(`tabwarden_${name} `)).split(' ')[1]);
}

/** The runs that have a picture, as the dashboard gets them. */
async function pictured() {
  const address = new URL((await world.ok('dashboard', '--print')).trim());
  const call = async (route, key, body) => {
    const response = await fetch(new URL(`api/${route}`, address), { method: 'POST', headers: { Authorization: `Bearer ${key}` }, body: JSON.stringify(body) });
    return response.json();
  };
  const key = await call('enter', address.hash.slice(1));
  const runs = (await call('history', key, { range: '24h', limit: 25 })).runs.filter(({ picture }) => picture);
  return Promise.all(runs.map(async ({ id, session }) => ({ session, jpeg: Buffer.from(await call('picture', key, id), 'base64') })));
}

test('a test alert reaches the webhook and the command, and the heartbeat beats', async () => {
  assert.deepEqual(await world.json('alerts', 'test'), { delivered: ['command', 'webhook'], problems: [] });
  assert.deepEqual(JSON.parse(fs.readFileSync(path.join(world.home, 'told.jsonl'))), told('test')[0]);
  await eventually(() => hook.beats > 0);
  hook.down = true;
  const refused = await world.cli('alerts', 'test');
  hook.down = false;
  assert.equal(refused.code, 1);
  assert.match(refused.out, /to the command[^]*webhook: it answered 503/);
});

test("many failures make one alert, and a pass one more, with nothing of the person's tab", async () => {
  await open('poster', world.site.url('work'));
  await world.person.opens(world.site.url('diary'));
  for (let run = 0; run < 5; run++) assert.equal((await world.json('gate0', '--session', 'poster', '--no-recover')).reason, 'front_tab_not_owned');
  const { session, reason } = await alert('gate0_failing');
  assert.deepEqual([session, reason], ['poster', 'front_tab_not_owned']);
  await world.ok('gate0', '--session', 'poster', '--background');
  await alert('gate0_recovered');
  assert.equal(told('gate0_failing').length, 1);
  assert.doesNotMatch(JSON.stringify(hook.alerts), /diary/);
  assert.deepEqual(await pictured(), []);

  assert.equal(await metric('verdicts_total{reason="front_tab_not_owned"}'), 5);
  assert.deepEqual([await metric('ready'), await metric('tabs{owner="session"}'), await metric('tabs{owner="person"}')], [1, 1, 2]);
  assert.ok((await metric('disk_free_bytes{disk="profile"}')) > 0);
});

test("a failed run keeps a picture of the session's tab, and never of the person's", async () => {
  world.configure(settings('[verdicts]\npictures = true'));
  await open('painter', world.site.url('work', '<body style="background: #00f">'));
  const mine = await world.person.opens(world.site.url('diary', '<body style="background: #f00">'));
  await world.cli('gate0', '--session', 'painter', '--no-recover');
  await world.cli('gate0', '--session', 'nobody', '--tab', mine, '--no-recover');
  await world.cli('gate0', '--no-recover');
  const login = world.site.url('login', '<body style="background: #00f">');
  assert.equal((await world.json('gate0', '--session', 'opener', '--open', login, '--url', world.site.url('compose'))).reason, 'signed_out');
  const pictures = await pictured();
  assert.deepEqual(pictures.map(({ session }) => session), ['opener', 'painter']);
  const page = await world.page('painter', world.site.url('viewer'));
  for (const { jpeg } of pictures) {
    const [red, , blue] = await page.evaluate(async (bytes) => {
      const canvas = new OffscreenCanvas(1, 1).getContext('2d');
      canvas.drawImage(await createImageBitmap(new Blob([new Uint8Array(bytes)])), 0, 0, 1, 1);
      return [...canvas.getImageData(0, 0, 1, 1).data];
    }, [...jpeg]);
    assert.ok(red < 20 && blue > 235, `red ${red}, blue ${blue}`);
  }
});

test('a failed job and an expired login are each told at once, and once, and show wherever runs are counted', async () => {
  const { site } = world;
  const job = (page, script) => world.cli('gate0', '--session', 'daily', '--open', site.url(page), '--', 'sh', '-c', script);
  await job('compose', 'true');
  for (let run = 0; run < 3; run++) {
    const { code, err } = await job('compose', 'echo "no Publish button" >&2; exit 3');
    assert.deepEqual([code, err.split('\n')[0]], [3, 'no Publish button']);
  }
  assert.deepEqual([(await alert('job_failed')).exit_code, await metric('verdicts_total{reason="job_failed"}')], [3, 3]);
  const failed = await world.json('verdicts', '--failed', '--session', 'daily');
  assert.deepEqual([failed.length, failed[0].pass, failed[0].command.stderr], [3, true, 'no Publish button']);
  const [{ clean, recovered, failures }] = await world.json('verdicts', '--summary', '--session', 'daily');
  assert.deepEqual([clean, recovered, failures], [1, 0, { job_failed: 3 }]);
  assert.match(await world.ok('status'), /A job of session "daily" failed, with exit code 3/);

  site.url('compose', `<script>location = '${site.url('welcome', '<input type=password>')}'</script>`);
  assert.match((await job('compose', 'true')).err, /^fail \(signed_out\)/);
  await eventually(() => told('signed_out').some(({ session }) => session === 'daily'));
  assert.deepEqual(hook.alerts.filter(({ session }) => session === 'daily').map(({ event }) => event), ['job_failed', 'signed_out']);
  assert.doesNotMatch(JSON.stringify(hook.alerts), /Publish/);
});

test('an ask, a session that is overdue and a problem are each told as they start and end', async () => {
  await open('poster', world.site.url('work'));
  const endpoint = await world.endpoint('poster');
  const asking = world.cli('ask', '--session', 'poster', `Sign in, please. I am at ${endpoint}`);
  assert.match((await alert('ask')).message, /"poster" needs you: Sign in, please\. I am at …$/);
  await world.ok('done');
  await Promise.all([asking, alert('ask_done')]);

  world.configure(settings('[session.poster]\nexpect_every = "2s"'));
  await alert('session_overdue');
  await world.ok('gate0', '--session', 'poster', '--background');
  await alert('session_back');

  world.configure(settings().replace(`${SECRET}"`, SECRET));
  await world.problem('bad_config');
  assert.equal((await alert('problem')).code, 'bad_config');
  assert.doesNotMatch(JSON.stringify([hook.alerts, await world.json('status'), world.log]), /SECRET/);
  world.configure(settings());
  assert.equal((await alert('problem_gone')).code, 'bad_config');
});

test('only an unplanned restart is told, and its alert outlives the agent', async () => {
  const first = world.chromePid();
  await world.ok('chrome', 'restart');
  await world.meetChromeAfter(first);
  assert.equal(await metric('chrome_restarts_total'), 0);

  [hook.down, hook.refusals] = [true, 0];
  const second = world.chromePid();
  process.kill(second, 'SIGKILL');
  await world.meetChromeAfter(second);
  assert.equal(await metric('chrome_restarts_total'), 1);
  await eventually(() => hook.refusals > 0);
  await world.stopAgent('SIGKILL');
  hook.down = false;
  await world.startAgent();
  await alert('agent_restarted');
  assert.deepEqual(hook.alerts.slice(-2).map(({ event }) => event), ['chrome_restarted', 'agent_restarted']);
  assert.deepEqual(told('chrome_restarted').map(({ reason }) => reason), ['crashed']);

  await world.stopAgent('SIGTERM');
  await world.startAgent();
  await world.ok('alerts', 'test');
  assert.equal(told('agent_restarted').length, 1);
});
