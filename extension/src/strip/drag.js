// Chrome refuses to edit the strip while the person drags a tab. That is the only sign of a drag,
// and there is no event for the drop.

const LONGEST_DRAG_MS = 8000;

const refusedForDrag = (/** @type {unknown} */ error) => String(error).includes('dragging');
const moment = () => new Promise((again) => setTimeout(again, 50));

/**
 * Makes an edit, once any drag has ended.
 * @template T
 * @param {() => Promise<T>} edit
 * @returns {Promise<T>}
 */
export async function afterDrag(edit) {
  for (const deadline = Date.now() + LONGEST_DRAG_MS; ; await moment()) {
    try {
      return await edit();
    } catch (error) {
      if (!refusedForDrag(error) || Date.now() > deadline) throw error;
    }
  }
}

/** Tries an edit of a group that changes nothing. */
export const dragging = (/** @type {number} */ groupId) => chrome.tabGroups.update(groupId, {}).then(() => false, refusedForDrag);

export async function drop(/** @type {number} */ groupId) {
  while (await dragging(groupId)) await moment();
}
