/**
 * Asks the client "Leave site?", and postpones a navigation that must wait for the agent. Chrome keeps
 * the agent's calls from a page that has begun to leave, so it is cancelled and begun again. See leave.go.
 *
 * @typedef {Partial<Original> & {type?: NavigationType, steps?: number, hidden?: boolean}} Departure `hidden` if a shadow tree hides its link or form
 */
((kit) => {
  const { ask, calls, clickCopy, foreign, guards, hear, request, told, withoutQuery } = kit;
  const LINKS_PATIENCE_MS = 3000;
  let mayObject = false;
  let resuming = false;
  /** @type {Departure | undefined} a later one takes an earlier one's place */
  let latest;
  /** @type {Original | undefined} the latest link or form that was used in a shadow tree */
  let hiddenSource;
  /** @type {PromiseWithResolvers<boolean> | undefined} */
  let answer;

  // Unlike "Leave site?", this stays in its tab. The gateway shows it to clients as the real thing.
  calls.confirmLeaving = () => confirm(kit.leaveQuestion);
  hear('stay', () => guards('leave') && !calls.confirmLeaving());

  hear('mayObject', () => {
    if (!mayObject) request('mayObject');
    mayObject = true;
  });
  hear('listener', () => void request('listener'));
  ask('newGuard');

  // See departure.go.
  hear('wary', () => guards('leave') && told().wary);
  hear('turnBack', function awaitTurningBack() {
    const departure = { cancelled: false };
    if (ask('wary')) debugger; // eslint-disable-line no-debugger -- Nothing else waits for the agent inside that event.
    return departure.cancelled;
  });
  calls.leadAway = (/** @type {'top' | 'opener'} */ page, /** @type {string} */ url) => Boolean((window[page].location = url));

  /**
   * Has the agent ask the frames that this one cannot, and then the client if need be.
   * @param {string} [pageTo] where the whole page is to go, if this frame is not leaving alone
   */
  function mayLeave(pageTo) {
    if (!answer) request('leave', pageTo).then((heard) => heard || calls.leave(true));
    return (answer ??= Promise.withResolvers()).promise;
  }

  calls.leave = (/** @type {boolean} */ may) => {
    answer?.resolve(may);
    answer = undefined;
  };

  async function linksOpened() {
    await scheduler.postTask(() => {}, { priority: 'user-blocking' }); // The cancelled navigation must end first.
    await Promise.race([Promise.all(kit.opening()), new Promise((resolve) => setTimeout(resolve, LINKS_PATIENCE_MS))]);
  }

  function resume(/** @type {Departure} */ departure) {
    const { attributes, steps, type, url } = departure;
    if (steps) return history.go(steps);
    resuming = true;
    if (attributes) return clickCopy(departure, '_self');
    return type === 'reload' ? location.reload() : location[type === 'replace' ? 'replace' : 'assign'](url);
  }

  // A page hears nothing of a navigation that a foreign frame begins for it.
  const aimsAtPage = (/** @type {{url: string, target: string}} */ { url, target }) =>
    foreign && guards('leave') && /^https?:/.test(url) && (parent === top ? /^_(top|parent)$/i : /^_top$/i).test(target);
  hear('aimsAtPage', aimsAtPage);
  hear('leavePage', (/** @type {Original & {target: string}} */ original) => {
    if (!aimsAtPage(original)) return false;
    latest = original;
    kit.leadingAway = linksOpened().then(async () => (await mayLeave(original.url)) && latest === original && clickCopy(original, '_top'));
    ask('mayOpen');
    return true;
  });

  hear('hiddenSource', (source) => void (hiddenSource = source));

  hear('postpone', (/** @type {Departure} */ departure) => {
    if (resuming) return (resuming = false);
    const asks = guards('leave') && (window === top ? told().objectors : mayObject);
    if (!asks && !kit.opening().length) return false;
    if (departure.hidden) {
      if (withoutQuery(hiddenSource?.url) !== withoutQuery(departure.url)) return false;
      departure.attributes = hiddenSource.attributes;
    }
    latest = departure;
    linksOpened().then(async () => (!asks || (await mayLeave())) && latest === departure && resume(departure));
    return true;
  });
})
