import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { ourWorker } from './extension.js';
import { eventually, soon } from './wait.js';
import { EXTENSION_ID } from './world.js';

/** Waits for the toolbar popup to show, and returns a way to read it. */
export async function popup({ person: { wire }, desktop }) {
  const { targetId } = await eventually(async () => (await wire.call('Target.getTargets')).targetInfos.find(({ url }) => url.endsWith(`${EXTENSION_ID}/popup.html`)));
  const page = await wire.enter(targetId);
  const shows = (pattern) => soon(async () => assert.match(await page.run(() => document.hasFocus() && document.body.innerText), pattern));
  await shows(/This tab/);
  const close = async () => {
    await desktop.xdotool('key', 'Escape');
    await eventually(async () => !(await wire.call('Target.getTargets')).targetInfos.some((target) => target.targetId === targetId));
  };
  return { ...page, shows, close };
}

export async function openPopup(world) {
  await eventually(() => ourWorker(world, () => chrome.action.openPopup().then(() => true)));
  return popup(world);
}

/** Starts the agent again with its menu on a private bus, and returns ways to find an item and to click it. */
export async function restartWithMenu(world) {
  const bus = world.spawn('dbus-daemon', ['--session', '--nofork', '--print-address', `--address=unix:dir=${world.dir}`]);
  world.env.DBUS_SESSION_BUS_ADDRESS = String((await once(bus.stdout, 'data'))[0]).trim();
  await world.stopAgent();
  await world.startAgent([]);
  const call = (...args) =>
    promisify(execFile)('busctl', ['--user', '--json=short', 'call', '--', `org.kde.StatusNotifierItem-${world.agent.pid}-1`, '/StatusNotifierItem/menu', 'com.canonical.dbusmenu', ...args], { env: world.env });
  const flatten = ([id, { label, visible, 'toggle-state': toggle }, children]) =>
    visible?.data === false ? [] : [{ id, label: label?.data ?? '', checked: toggle?.data === 1 }, ...children.flatMap(({ data }) => flatten(data))];
  const item = (pattern) => eventually(async () => flatten(JSON.parse((await call('GetLayout', 'iias', '0', '-1', '0')).stdout).data[1]).find(({ label }) => pattern.test(label)));
  const click = async (pattern) => call('Event', 'isvu', String((await item(pattern)).id), 'clicked', 's', '', '0');
  return { item, click };
}
