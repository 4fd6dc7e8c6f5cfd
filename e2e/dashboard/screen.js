// What the dashboard's tests do on its screen.
import assert from 'node:assert/strict';
import { soon } from '../world/wait.js';

export const PHONE = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true, colorScheme: 'dark' };

export const card = (view, session) => view.locator(`.card[aria-label="${session}"]`);
export const press = (within, name) => within.getByRole('button', { name: new RegExp(`^${name}`) }).first().click();
export const reads = (locator, pattern) => soon(async () => assert.match(await locator.innerText(), pattern));
