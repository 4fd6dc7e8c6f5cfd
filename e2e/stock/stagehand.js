// Clicks a page's button with Stagehand, and no model: stagehand.js PORT URL.
import { Stagehand, localBrowser } from '@browserbasehq/stagehand';

const [port, url] = process.argv.slice(2);
const browser = await localBrowser.connect({ cdpUrl: `http://127.0.0.1:${port}` });
const stagehand = await Stagehand.create({ browser });
const page = await browser.context.newPage();
await page.goto(url);
await page.locator('button').click();
console.log('button:', await page.locator('button').textContent());
await stagehand.close();
await browser.close();
