// How the views of the past ask the agent.
import { toast } from './actions.js';
import { agent, call } from './agent.js';
import { changed } from './dom.js';
import { sentence } from './words.js';

/** However busy the sessions are, the same question is asked no more often than this. */
const REST_MS = 2000;

/**
 * @template Answer
 * @param {string} route
 * @param {(answer: Answer | undefined, trouble: string, again: boolean) => void} take `again` if the question was the last answer's too
 * @returns {(query: object, news: unknown) => Promise<void>} asks, if the query or the news has changed
 */
export function reader(route, take) {
  let last = { query: '', news: '', resting: false };
  let answered = '';
  return async (query, news) => {
    const mine = { query: JSON.stringify(query), news: JSON.stringify([news, Math.floor(Date.now() / 60_000)]), resting: true };
    if (document.hidden || agent.line !== 'connected' || (mine.query === last.query && (last.resting || mine.news === last.news))) return;
    last = mine;
    let trouble = '';
    const answer = await call(route, query).catch((error) => void (trouble = sentence(error.message)));
    if (last !== mine) return;
    if (trouble) mine.news = ''; // It may be put right with no news.
    setTimeout(() => ((mine.resting = false), changed()), REST_MS);
    const again = answered === mine.query;
    answered = mine.query;
    take(answer, trouble, again);
  };
}

/**
 * Draws a picture that a record has kept.
 * @param {HTMLCanvasElement} canvas
 * @param {string} route
 * @param {number} id
 */
export async function paint(canvas, route, id) {
  try {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(await call(route, id)), (byte) => byte.charCodeAt(0))]));
    [canvas.width, canvas.height] = [image.width, image.height];
    canvas.getContext('2d')?.drawImage(image, 0, 0);
  } catch (error) {
    toast(sentence(/** @type {Error} */ (error).message));
  }
}
