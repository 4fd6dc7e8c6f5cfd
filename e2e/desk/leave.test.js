// "Leave site?" goes to the client, and a draft stays until it says yes.
import assert from 'node:assert/strict';
import { areaWorld } from '../world/area.js';
import { test } from '../world/test.js';
import { soon } from '../world/wait.js';
import { eachWay } from '../world/ways.js';

const world = areaWorld();

const DRAFT = `<a id=go rel=noreferrer href=/next>next</a> <form method=post action=/next><button id=send>send</button></form> <textarea></textarea>
  <script>let asked = 0; addEventListener('beforeunload', (event) => (asked++, event.preventDefault())); onbeforeunload = () => void navigator.sendBeacon('/saved')</script>`;
const sent = (page = 'next') => world.site.requests.filter(({ name }) => name === page);

/** Returns what the leaving comes to. */
async function answer(page, leave, how) {
  const asked = page.waitForEvent('dialog');
  const outcome = leave(page).then(() => 'left', ({ message }) => message);
  const dialog = await asked;
  assert.equal(dialog.type(), 'beforeunload');
  await dialog[how]();
  return { outcome };
}

/** Each has the referrers of its requests for the next page. */
const LEAVINGS = {
  'a link': [(page) => page.click('#go'), [false]],
  'a script': [(page) => page.evaluate(() => void location.replace('/next')), [true]],
  'a navigation': [(page) => page.goto(world.site.url('next')), [false]],
  'a reload': [(page) => page.reload(), []],
  'history.back()': [(page) => page.evaluate(() => history.back()), []],
  closing: [(page) => page.close({ runBeforeUnload: true }), []],
};

test('a no keeps the draft, a yes goes through once, and the person keeps their tab', async () => {
  const { person, site } = world;
  const page = await world.page('one', site.url('start'));
  const mine = await person.front();
  await eachWay(LEAVINGS, async ([leave, referrers], way, index) => {
    await page.goto(site.url(`draft-${index}`, DRAFT));
    await page.fill('textarea', 'a draft');
    site.requests.length = 0;
    await answer(page, leave, 'dismiss');
    assert.deepEqual([await page.inputValue('textarea'), await page.evaluate('asked'), sent()], ['a draft', 1, []]);
    await soon(async () => assert.equal(await person.front(), mine));
    const left = page.waitForEvent(way === 'closing' ? 'close' : 'load');
    const { outcome } = await answer(page, leave, 'accept');
    await left;
    assert.deepEqual([await outcome, sent().map(({ referer }) => Boolean(referer))], ['left', referrers]);
    await soon(async () => assert.deepEqual([await person.front(), sent('saved').length], [mine, 2])); // Once for each attempt.
  });
});

test('closing returns before the question is answered', async () => {
  const page = await world.page('one', world.site.url('draft', DRAFT));
  await page.click('textarea');
  const asked = page.waitForEvent('dialog');
  await page.close({ runBeforeUnload: true });
  await Promise.all([page.waitForEvent('close'), (await asked).accept()]);
});

test('a form is never sent again for the client, who is told to repeat it', async () => {
  const page = await world.page('form', world.site.url('draft', DRAFT));
  const send = (page) => page.click('#send');
  world.site.requests.length = 0;
  await assert.rejects(answer(page, send, 'accept'), /repeat what you did/);
  assert.deepEqual([await page.evaluate('asked'), sent()], [1, []]);
  page.on('dialog', () => assert.fail('it was asked twice'));
  await Promise.all([page.waitForURL(/next/), send(page)]);
  assert.equal(sent().length, 1);
});

test("the person's own closing of the tab is left to Chrome", async () => {
  const { person } = world;
  const page = await world.page('one', world.site.url('draft', DRAFT));
  await page.fill('textarea', 'a draft');
  const { id } = await person.tab('draft');
  const asked = page.waitForEvent('dialog');
  person.closes(id).catch(() => {});
  const dialog = await asked;
  assert.equal(await person.front(), id);
  await Promise.all([page.waitForEvent('close'), dialog.accept().catch((error) => assert.match(error.message, /closed/))]);
});

test('a page that stays after a yes, since the link was a download, still objects', async () => {
  const page = await world.page('one', world.site.url('draft', DRAFT.replace('href=/next', 'href=/file.txt')));
  await Promise.all([page.waitForEvent('download'), answer(page, (page) => page.click('#go'), 'accept')]);
  const objects = () => !dispatchEvent(new Event('beforeunload', { cancelable: true }));
  assert.deepEqual([await page.evaluate('asked'), await page.evaluate(objects), await page.evaluate('asked')], [1, true, 2]);
});
