import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { inProject } from '../world/world.js';
import { quiet, race } from './timing.js';

async function gate0(world, report) {
  await world.ok('show', await world.ok('open', world.site.url('work')));
  await quiet(world);
  const script = `const browser = await (await import('playwright-core')).chromium.connectOverCDP(process.argv[1]);
    console.log(browser.contexts()[0].pages().map((page) => page.url())); await browser.close();`;
  const node = () => promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, world.person.address], { cwd: inProject('') });
  const [ours, theirs] = await race(15, () => world.ok('gate0'), node);
  report('`gate0`, whole process, over a Node script that lists tabs', ours / theirs, '×', 0.1, `${ours} over ${theirs} ms`);
}

export const MEASURES = { gate0 };
