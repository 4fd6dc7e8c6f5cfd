// What the popup is opened to say.

/** @type {string | undefined} */
let explanation;

/** Opens the popup, to say what went wrong or to ask which session is meant. */
export function explain(/** @type {string | undefined} */ why = undefined) {
  explanation = why;
  chrome.action.openPopup().catch(console.warn); // If it cannot open now, it says so when it next does.
}

export function takeExplanation() {
  const why = explanation;
  explanation = undefined;
  return why;
}
