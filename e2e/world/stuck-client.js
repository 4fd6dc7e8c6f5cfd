// A client that gets to an awkward moment, says so, and stays there.
import { once } from 'node:events';
import { eventually } from './wait.js';
import { Wire } from './wire.js';

const [endpoint, url, moment] = process.argv.slice(2);
const wire = await Wire.open(endpoint);
const page = await wire.newTab(url);
await eventually(async () => (await page.run(() => document.title)) === 'work');
await page.call('Page.enable');

const [prepare, act, event] = {
  dialog: [() => {}, () => confirm('Well?'), 'Page.javascriptDialogOpening'],
  request: [() => page.call('Fetch.enable'), () => location.reload(), 'Fetch.requestPaused'],
  popup: [() => wire.call('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: true, flatten: true }), () => void open('/popup'), 'Target.attachedToTarget'],
}[moment];
await prepare();
page.run(act);
await once(wire, event);
console.log('stuck');
