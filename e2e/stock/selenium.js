// Clicks a page's button with Selenium: selenium.js CHROMEDRIVER PORT URL.
import { By } from 'selenium-webdriver';
import { Driver, Options, ServiceBuilder } from 'selenium-webdriver/chrome.js';

const [chromedriver, port, url] = process.argv.slice(2);
const driver = Driver.createSession(new Options().debuggerAddress(`127.0.0.1:${port}`), new ServiceBuilder(chromedriver).build());
try {
  await driver.switchTo().newWindow('tab');
  await driver.get(url);
  const button = await driver.findElement(By.css('button'));
  await button.click();
  console.log('button:', await button.getText());
  console.log('screenshot:', atob(await driver.takeScreenshot()).slice(1, 4));
  await driver.switchTo().frame(0);
  console.log('frame:', await driver.findElement(By.css('p')).getText());
  for (const handle of await driver.getAllWindowHandles()) {
    await driver.switchTo().window(handle);
    console.log('tab:', await driver.getCurrentUrl());
  }
} finally {
  await driver.quit();
}
