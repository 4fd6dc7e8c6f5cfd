async function keystrokes(world, report) {
  const url = world.site.url('opener', `<a target=_blank href=/popup>link</a> <button onclick="window.open('/popup')">open</button>`);
  const popup = (control) => async (page) => (await Promise.all([page.waitForEvent('popup'), page.click(control)]))[0];
  for (const [what, limit, open] of [['new tabs', 0, (page) => page.context().newPage()], ['link popups', 0, popup('a')], ['`window.open` popups', 25, popup('button')]]) {
    const lose = async (endpoint, count) => {
      const page = await world.page(endpoint, url);
      const opened = [];
      const typing = await world.person.typesDuring(world.site.url('letter'), async () => {
        for (let i = 0; i < count; i++) {
          opened.push(await open(page));
          if (opened.length > 10) await opened.shift().close();
        }
      });
      await world.endTest();
      await world.clearStrip();
      return typing;
    };
    const [ours, bare] = [await lose('one', 100), await lose(world.person.address, 10)];
    report(`Keystrokes lost to 100 ${what}`, ours.lost, '', limit, `of ${ours.sent}; bare port loses ${bare.lost} of ${bare.sent} to 10`);
  }
}

export const MEASURES = { keystrokes };
