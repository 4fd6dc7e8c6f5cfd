// Clicks a page's button with chrome-remote-interface: remote-interface.js PORT URL.
import CDP from 'chrome-remote-interface';

const [port, url] = process.argv.slice(2);
const client = await CDP({ port });
const { Page, Runtime } = client;
await Page.enable();
await Promise.all([Page.loadEventFired(), Page.navigate({ url })]);
const { result } = await Runtime.evaluate({ expression: "const button = document.querySelector('button'); button.click(); button.textContent" });
console.log('button:', result.value);
console.log('screenshot:', atob((await Page.captureScreenshot()).data).slice(1, 4));
const { id } = await CDP.New({ port });
await CDP.Activate({ port, id });
await CDP.Close({ port, id });
for (const target of await CDP.List({ port })) console.log('tab:', target.url);
await client.close();
