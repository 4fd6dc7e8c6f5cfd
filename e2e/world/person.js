import { fileURLToPath } from 'node:url';
import { eventually } from './wait.js';
import { Wire } from './wire.js';

/**
 * The person, and the tests' own witness. It reaches Chrome on the bare port with an extension of
 * its own, so nothing that it sees depends on tabwarden.
 */
export class Person {
  static async arrive(port, desktop) {
    const person = new Person();
    person.desktop = desktop;
    person.address = await eventually(async () => (await (await fetch(`http://127.0.0.1:${port}/json/version`)).json()).webSocketDebuggerUrl);
    person.wire = await Wire.open(person.address);
    const { id } = await person.wire.call('Extensions.loadUnpacked', { path: fileURLToPath(new URL('person-extension', import.meta.url)) });
    const worker = await eventually(async () => (await person.wire.targets('service_worker')).find(({ url }) => url.includes(id)));
    person.does = (await person.wire.enter(worker.targetId)).run;
    await eventually(() => person.does(() => globalThis.activations));
    return person;
  }

  tabs() {
    return this.does(async () => {
      const [groups, tabs, targets] = await Promise.all([chrome.tabGroups.query({}), chrome.tabs.query({}), chrome.debugger.getTargets()]);
      return tabs.map((tab) => {
        const group = groups.find(({ id }) => id === tab.groupId);
        return { ...tab, group: group?.title, color: group?.color, targetId: targets.find(({ tabId }) => tabId === tab.id)?.id };
      });
    });
  }

  /** Finds a tab by its id, or by the name of its page. */
  async tab(which) {
    return (await this.tabs()).find(({ id, url }) => id === which || url.split(/[?#]/)[0].endsWith(`/${which}`));
  }

  async groupOf(which) {
    return (await eventually(() => this.tab(which))).group;
  }

  /** Waits until a tab is in the group with this title, or in none. */
  seesIn(title, which) {
    return eventually(async () => (await this.groupOf(which)) === title);
  }

  front() {
    return this.does(async () => (await chrome.tabs.query({ lastFocusedWindow: true, active: true }))[0]?.id);
  }

  /** The tabs that have come to the front since this was last asked. */
  activations() {
    return this.does(() => globalThis.activations.splice(0));
  }

  async opens(url, options) {
    const { id } = await this.does((options) => chrome.tabs.create(options), { url, ...options });
    await eventually(() => this.does(async (id) => (await chrome.tabs.get(id)).status === 'complete', id));
    return id;
  }

  async opensWindow(url) {
    const { id, tabs } = await this.does((url) => chrome.windows.create({ url }), url);
    await eventually(async () => {
      // A window that has only just been restored can still take the keyboard from this one.
      if ((await this.front()) !== tabs[0].id) return void (await this.does((id) => chrome.windows.update(id, { focused: true }), id));
      return (await this.tab(tabs[0].id)).status === 'complete';
    });
    return { windowId: id, tabId: tabs[0].id };
  }

  updates(id, change) {
    return this.does((id, change) => chrome.tabs.update(id, change), id, change);
  }

  closes(id) {
    return this.does((id) => chrome.tabs.remove(id), id);
  }

  groups(id, title, color = 'yellow') {
    const drag = async (id, title, color) => {
      const { windowId } = await chrome.tabs.get(id);
      const existing = (await chrome.tabGroups.query({ windowId, color })).find((group) => group.title === title);
      const groupId = await chrome.tabs.group(existing ? { tabIds: id, groupId: existing.id } : { tabIds: id, createProperties: { windowId } });
      await chrome.tabGroups.update(groupId, { title, color });
    };
    return this.does(drag, id, title, color);
  }

  ungroups(id) {
    return this.does((id) => chrome.tabs.ungroup(id), id);
  }

  /** Runs a function in a tab's page. */
  async inside(which, code, ...args) {
    const page = await this.wire.enter((await this.tab(which)).targetId);
    return page.run(code, ...args).finally(() => page.leave().catch(() => {}));
  }

  /** Types on the real keyboard, into a new tab at `url`, for as long as `work` takes. */
  async typesDuring(url, work, gap) {
    const id = await this.opens(url);
    const typed = () => this.inside(id, () => document.querySelector('textarea').value);
    const place = { typed, inFront: async () => (await this.front()) === id, show: () => this.updates(id, { active: true }) };
    return this.#types(place, work, gap);
  }

  /** The same in an incognito window, which no extension can see. */
  async typesIncognitoDuring(url, work, gap) {
    const { browserContextId } = await this.wire.call('Target.createBrowserContext');
    const page = await this.wire.enter((await this.wire.call('Target.createTarget', { url, browserContextId })).targetId);
    const typed = () => page.run(() => document.querySelector('textarea').value);
    return this.#types({ typed }, work, gap).finally(() => this.wire.call('Target.disposeBrowserContext', { browserContextId }));
  }

  /** The same in another app, as in the terminal where the chats run. */
  async typesElsewhereDuring(work, gap) {
    const app = await this.desktop.openApp();
    return this.#types(app, work, gap).finally(() => app.close());
  }

  /**
   * Returns how many keys were `sent` and `lost`, whether the place was still `inFront` at the end,
   * and for how many milliseconds its window was `away` each time that it lost the keyboard.
   */
  async #types({ typed, window, inFront = () => true, show }, work, gap = 60) {
    const { desktop } = this;
    const arrives = (mark) => eventually(async () => (await desktop.xdotool('type', mark), (await typed()).includes(mark)));
    await arrives('<');
    const home = await desktop.followKeyboard(window);
    let sent = 0;
    let working = true;
    const typing = (async () => {
      for (; working; sent += 4) await desktop.xdotool('type', '--delay', String(gap * 2), 'kkkk');
    })();
    try {
      await work();
    } finally {
      working = false;
      await typing.finally(home.stop);
    }
    const stayed = (await inFront()) && (await desktop.activeWindow()) === home.window;
    await show?.();
    await desktop.activate(home.window);
    await arrives('>');
    return { sent, lost: sent - (await typed()).replace(/[<>]/g, '').length, inFront: stayed, away: home.away };
  }
}
