// Keeps the download bubble from opening over the person's tab for a session's download. Chrome can
// only hide it for the whole profile, so it comes back as soon as those downloads are over.
import { offer } from '../commands.js';

/** The bubble opens as a download ends, and a small one may end before we hear of it. */
const MARGIN_MS = 1500;

let hushes = 0;

const showBubble = (/** @type {boolean} */ enabled) => chrome.downloads.setUiOptions({ enabled });
const pause = () => new Promise((resolve) => setTimeout(resolve, MARGIN_MS));

async function showBubbleAfter(/** @type {number} */ start) {
  const [startedAfter, startedBefore] = [-MARGIN_MS, MARGIN_MS].map((offset) => new Date(start + offset).toISOString());
  try {
    do await pause();
    while ((await chrome.downloads.search({ state: 'in_progress', paused: false, startedAfter, startedBefore })).length);
  } finally {
    if (--hushes === 0) await showBubble(true);
  }
}

offer({
  async hushDownloads() {
    hushes++;
    showBubbleAfter(Date.now()).catch(console.warn);
    await showBubble(false);
  },
});

showBubble(true).catch(console.warn); // The last worker may have been stopped half way.
