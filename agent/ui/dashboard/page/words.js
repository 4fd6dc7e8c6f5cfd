// Numbers and times as people say them.

export const number = (/** @type {number} */ n) => n.toLocaleString();

export const count = (/** @type {number} */ n, /** @type {string} */ thing) => `${number(n)} ${thing}${n === 1 ? '' : 's'}`;

/** A code such as `front_tab_not_owned`, in words. */
export const spaced = (/** @type {string} */ code) => code.replaceAll('_', ' ');

export const sentence = (/** @type {string} */ text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? '' : '.');

/** How long it is since a moment. */
export function since(/** @type {string | number} */ moment) {
  const minutes = Math.floor((Date.now() - new Date(moment).getTime()) / 60_000);
  if (minutes < 1) return 'under a minute';
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ${minutes % 60} min` : count(Math.floor(minutes / 1440), 'day');
}

/** The agent's time zone, so that the page's days are those of its commands. */
let timeZone = 'UTC';

/** Takes the zone's name if this browser knows it, and else its offset. */
export function setZone(/** @type {{name: string, offset: string}} */ { name, offset }) {
  try {
    if (name !== timeZone) new Intl.DateTimeFormat(undefined, { timeZone: name });
    timeZone = name;
  } catch {
    timeZone = offset;
  }
}

export const zoneName = () => timeZone.replace(/^[+-]/, 'UTC$&');

/** @param {Intl.DateTimeFormatOptions} options */
function format(options) {
  /** @type {Record<string, Intl.DateTimeFormat>} */
  const formatters = {};
  return (/** @type {string | number} */ moment) => (formatters[timeZone] ??= new Intl.DateTimeFormat(undefined, { ...options, timeZone })).format(new Date(moment));
}

export const minute = format({ hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
export const clock = format({ hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' });
export const hour = format({ weekday: 'short', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
export const day = format({ month: 'short', day: 'numeric' });

/** An address with its host first, where a long path cannot push it out of sight. */
export const place = (/** @type {string} */ url) => url.replace(/^https?:\/\//, '').replace(/\/$/, '');

/** Puts `shop-2` before `shop-10`. */
export const byName = new Intl.Collator(undefined, { numeric: true }).compare;
