/** The toolbar of Chrome's PDF viewer has ways of its own to print, to open a save dialog and to sign in to Drive. */
(({ listen, refuse }) => {
  if (location.origin !== 'chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai') return;
  listen('click', (event) => {
    const button = event.composedPath().find(({ id }) => id === 'print' || id === 'save');
    if (button && refuse(button.id === 'print' ? 'print' : 'pdf')) event.stopImmediatePropagation();
  });
})
