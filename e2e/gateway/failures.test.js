// The ways in which this job is known to go wrong.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { areaWorld } from '../world/area.js';
import { linuxOnly } from '../world/desktop.js';
import { test } from '../world/test.js';
import { eventually, soon } from '../world/wait.js';
import { inProject } from '../world/world.js';

const world = areaWorld();

async function assertWorks(context, name) {
  const page = await eventually(() => context.pages().find((page) => page.url().endsWith(`/${name}`)));
  await page.goto(page.url());
  await page.click('button');
  assert.equal(await page.textContent('button'), '1');
  assert.ok((await page.screenshot()).length > 0);
}

/** Tells the page's site, and then never yields. */
function hang(name) {
  const request = new XMLHttpRequest();
  request.open('GET', name, false);
  request.send();
  for (;;);
}

const HARMS = {
  hung: async (page, id) => {
    page.run(hang, `hung-${id}`).catch(() => {});
    await eventually(() => world.site.requests.some(({ name }) => name === `hung-${id}`));
  },
  crashed: async (page) => {
    page.call('Page.crash').catch(() => {});
    await once(world.person.wire, 'Inspector.targetCrashed');
  },
  frozen: (page) => page.call('Page.setWebLifecycleState', { state: 'frozen' }),
  discarded: async (page, id) => {
    await page.leave();
    await world.person.does((id) => chrome.tabs.discard(id), id);
  },
};

for (const [harm, inflict] of Object.entries(HARMS))
  test(`a ${harm} tab, the person's or the session's, stops neither connecting nor other tabs`, async () => {
    const { person, site } = world;
    await world.ok('open', site.url('healthy'), '--session', 'one');
    for (const name of ['mine', 'sick']) {
      const id = await person.opens(site.url(name).replace('127.0.0.1', `${name}-${harm}.localhost`), { active: false });
      if (name === 'sick') await person.groups(id, 'Claude · one');
      await inflict(await person.wire.enter((await person.tab(id)).targetId), id);
    }
    const context = await world.playwright('one');
    await assertWorks(context, 'healthy');
    await (await context.newPage()).close();
    if (harm !== 'hung') await assertWorks(context, 'sick');
    if (harm === 'discarded') assert.equal((await person.tab('mine')).discarded, true);
    await world.ok('close', (await person.tab('sick')).id);
  });

for (const [signal, moment] of [['SIGKILL', 'dialog'], ['SIGSTOP', 'request'], ['SIGSTOP', 'popup']])
  test(`after ${signal} to a client that holds a ${moment}, the person browses and the next client takes over`, async () => {
    const { person, site } = world;
    const client = world.spawn(process.execPath, [inProject('e2e/world/stuck-client.js'), await world.endpoint('one'), site.url('work'), moment], { stdio: ['ignore', 'pipe', 'inherit'] });
    world.afterTest(() => client.kill('SIGKILL'));
    await once(client.stdout, 'data');
    client.kill(signal);
    const mine = await person.opens(site.url('mine'));
    await person.inside(mine, () => void window.open('/my-popup'));
    await soon(async () => assert.equal((await person.tab('my-popup')).title, 'my-popup'));
    const front = await person.front();
    const context = await world.playwright('one');
    await assertWorks(context, 'work');
    if (moment === 'popup') await assertWorks(context, 'popup');
    assert.equal(await person.front(), front);
  });

const changeWindow = async (change) => world.person.does((id, change) => chrome.windows.update(id, change), (await world.person.tab('work')).windowId, change);

for (const [situation, arrange] of Object.entries({
  'a minimised window': async () => {
    await changeWindow({ state: 'minimized' });
    world.afterTest(() => changeWindow({ state: 'normal' }));
    return () => world.person.does(async () => (await chrome.windows.getAll())[0].state === 'minimized');
  },
  'a covered window': async () => {
    const { windowId, tabId } = await world.person.opensWindow('about:blank');
    await world.person.does((id) => chrome.windows.update(id, { state: 'maximized' }), windowId);
    return async () => (await world.person.front()) === tabId;
  },
  'a collapsed group': async () => {
    const { groupId } = await world.person.tab('work');
    await world.person.does((id) => chrome.tabGroups.update(id, { collapsed: true }), groupId);
    return () => world.person.does(async (id) => (await chrome.tabGroups.get(id)).collapsed, groupId);
  },
}))
  test(`clicks land and screenshots return in ${situation}, which stays so`, linuxOnly, async () => {
    await world.ok('open', world.site.url('work'), '--session', 'one');
    await eventually(() => world.person.tab('work'));
    const holds = await arrange();
    await eventually(holds);
    const context = await world.playwright('one', { noDefaults: true });
    await assertWorks(context, 'work');
    await (await context.newPage()).goto(world.site.url('new'));
    await assertWorks(context, 'new');
    assert.ok(await holds());
  });

test('a tab keeps drawing when its group has moved and the old window closes', async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('work'));
  const { groupId, windowId: oldWindow } = await person.tab('work');
  const { windowId, tabId } = await person.opensWindow(site.url('mine'));
  await person.does((groupId, windowId) => chrome.tabGroups.move(groupId, { windowId, index: -1 }), groupId, windowId);
  await person.activations();
  await assertWorks(page.context(), 'work');
  assert.deepEqual(await person.activations(), []);
  await person.does((id) => chrome.windows.remove(id), oldWindow);
  await assertWorks(page.context(), 'work');
  assert.equal(await person.front(), tabId);
});

test("a tab can open just as its group's last tab closes", async () => {
  const wire = await world.wire('one');
  let last = await wire.newTab();
  for (let round = 0; round < 10; round++) [last] = await Promise.all([wire.newTab(), wire.call('Target.closeTarget', { targetId: last.targetId })]);
  await soon(async () => assert.deepEqual((await wire.targets()).map(({ targetId }) => targetId), [last.targetId]));
});
