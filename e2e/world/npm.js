import fs from 'node:fs';
import path from 'node:path';
import { inProject } from './world.js';

/**
 * An npm that needs no registry: it "installs" the Playwright MCP that the project already has.
 * `path` is a PATH with it in front, and `runs()` counts its uses.
 */
export function localNpm(world) {
  const bin = fs.mkdtempSync(path.join(world.dir, 'npm-'));
  const log = path.join(bin, 'runs');
  const script = `#!/bin/sh
printf . >>"${log}"
mkdir -p "$3/node_modules" && ln -s "${inProject('node_modules/@playwright')}" "$3/node_modules/"
`;
  fs.writeFileSync(log, '');
  fs.writeFileSync(path.join(bin, 'npm'), script, { mode: 0o700 });
  return { path: `${bin}:${process.env.PATH}`, runs: () => fs.statSync(log).size };
}
