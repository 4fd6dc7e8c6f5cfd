// Measures tabwarden and the same Chrome's bare debugging port side by side. See docs/figures.md.
import { readdirSync } from 'node:fs';
import { World } from '../world/world.js';

const MEASURES = {};
for (const file of readdirSync(new URL('.', import.meta.url))) if (file.endsWith('.js') && file !== 'main.js') Object.assign(MEASURES, (await import(`./${file}`)).MEASURES);

const wanted = process.argv[2]?.split(',') ?? Object.keys(MEASURES);
const number = (value) => String(Number(value.toPrecision(value >= 100 ? 4 : 3)));

console.log('| Measure | Result | Target | Met | Detail |\n|---|---|---|---|---|');
for (const name of wanted) {
  const world = await (await new World().create()).start();
  const report = (measure, value, unit, limit, detail) => {
    const figures = detail.replace(/\d+\.\d{3,}/g, (text) => number(Number(text)));
    console.log(`| ${measure} | ${number(value)}${unit} | ≤ ${limit}${unit} | ${value <= limit ? 'yes' : 'NO'} | ${figures} |`);
    if (value > limit) process.exitCode = 1;
  };
  await MEASURES[name](world, report).finally(() => world.destroy());
}
