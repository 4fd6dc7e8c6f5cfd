/** The toolbar of Chrome's PDF viewer has ways of its own to print, to open a save dialog and to sign in to Drive. */
((kit) => {
  if (location.origin !== 'chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai') return;
  kit.wrap(EventTarget.prototype, 'dispatchEvent', (proceed, [{ type }]) => {
    const refused = type === 'print' ? kit.refuse('print') : (type === 'save' || type === 'save-to-drive') && kit.refuse('pdf');
    return !refused && proceed();
  });
})
