// Shows in Chrome that a session has asked for the person. None of this needs the permission that
// notifications do, and none of it takes the keyboard.
import { settings } from '../settings.js';

const REMIND_MS = 20_000;
const COLOR = '#d93025';

let shown = '';
let reminder = 0;

/** Bounces Chrome's icon in the Dock, or lights its entry in the taskbar, unless it has the keyboard. */
async function drawAttention(/** @type {boolean} */ on) {
  const windows = await chrome.windows.getAll({ windowTypes: ['normal'] });
  await Promise.allSettled(windows.map(({ id = 0 }) => chrome.windows.update(id, { drawAttention: on })));
}

/** Chrome keeps a badge longer than a worker lives, so each worker draws it afresh. */
export function drawBadge() {
  const names = [...new Set(settings.asks.map(({ session }) => session))];
  chrome.action.setBadgeBackgroundColor({ color: COLOR });
  chrome.action.setBadgeText({ text: names.length ? String(settings.asks.length) : '' });
  chrome.action.setTitle({ title: names.length ? `Waiting for you: ${names.join(', ')}` : '' });
}

export function announceAsks() {
  const ids = settings.asks.map(({ id }) => id).join();
  if (ids === shown) return;
  shown = ids;
  drawBadge();
  drawAttention(Boolean(ids));
  clearInterval(reminder);
  if (ids) reminder = setInterval(drawAttention, REMIND_MS, true);
}
