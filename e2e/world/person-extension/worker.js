// Every tab that has come to the front, however briefly.
globalThis.activations = [];
chrome.tabs.onActivated.addListener(({ tabId }) => globalThis.activations.push(tabId));
