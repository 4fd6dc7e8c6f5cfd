import { test as base, expect } from '@playwright/test';

const test = base.extend({
  browser: [({ playwright }, use) => playwright.chromium.connectOverCDP(process.env.TABWARDEN_ENDPOINT).then(use), { scope: 'worker' }],
});

for (const user of ['ada', 'grace'])
  test(`${user} starts with no cookies`, async ({ page }) => {
    await page.goto(process.env.PAGE);
    expect(await page.evaluate(() => document.cookie)).toBe('');
    await page.evaluate((user) => (document.cookie = `user=${user}`), user);
    await page.getByRole('button').click();
    await expect(page.getByRole('button')).toHaveText('1');
  });
