import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

test("the worker loads every module, and none imports itself by way of others", () => {
  const checked = new Set();
  const visit = (module, above) => {
    assert.ok(!above.includes(module.href), [...above, module.href].map((href) => href.split('/src/')[1]).join(' → '));
    if (checked.has(module.href)) return;
    for (const [, path] of fs.readFileSync(module, 'utf8').matchAll(/^import .*'(.+)';$/gm)) visit(new URL(path, module), [...above, module.href]);
    checked.add(module.href);
  };
  visit(new URL('../src/worker.js', import.meta.url), []);
  const source = new URL('../src/', import.meta.url);
  const unloaded = fs.readdirSync(source, { recursive: true }).filter((path) => path.endsWith('.js') && !checked.has(new URL(path, source).href));
  assert.deepEqual(unloaded.sort(), ['private.js', 'strip/content.js', 'ui/popup.js']); // Chrome loads these itself.
});
