import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { ourWorker } from './extension.js';
import { eventually, soon, times } from './wait.js';
import { EXTENSION_ID } from './world.js';

/** More than the menu has, hidden ones included. */
const MAX_ITEMS = 1000;

/** Waits for the toolbar popup to show, and returns a way to read it. */
export async function popup({ person: { wire }, desktop }) {
  const { targetId } = await eventually(async () => (await wire.call('Target.getTargets')).targetInfos.find(({ url }) => url.endsWith(`${EXTENSION_ID}/ui/popup.html`)));
  const page = await wire.enter(targetId);
  const shows = (pattern) => soon(async () => assert.match(await page.run(() => document.hasFocus() && document.body.innerText), pattern));
  const focuses = (id) => soon(async () => assert.equal(await page.run(() => document.activeElement.id), id));
  await shows(/This tab/);
  const close = async () => {
    await desktop.xdotool('key', 'Escape');
    await eventually(async () => !(await wire.call('Target.getTargets')).targetInfos.some((target) => target.targetId === targetId));
  };
  return { ...page, shows, focuses, close };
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
  // Polling GetLayout would race with a timer that systray starts in the first call. agent/ui/menu tests the layout.
  const ids = times(MAX_ITEMS, (index) => String(index + 1));
  const items = async () => JSON.parse((await call('GetGroupProperties', 'aias', String(ids.length), ...ids, '0')).stdout).data[0];
  const shown = ([id, { label, visible, 'toggle-state': toggle }]) => (visible?.data === false ? [] : { id, label: label?.data ?? '', checked: toggle?.data === 1 });
  const item = (pattern) => eventually(async () => (await items()).flatMap(shown).find(({ label }) => pattern.test(label)));
  const click = async (pattern) => call('Event', 'isvu', String((await item(pattern)).id), 'clicked', 's', '', '0');
  return { item, click };
}
