/** Returns a function that sends a page's bridge a payload, with the snippet from `tabwarden guide`. */
export async function asker(world, page) {
  const [, snippet] = (await world.ok('guide')).match(/```js\n([^]+?)```/);
  return (payload) => page.evaluate(`(${snippet.replace("{ command: 'list-owned-tabs' }", () => JSON.stringify(payload))})()`);
}
