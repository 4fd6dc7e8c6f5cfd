// The service worker. Each module adds its own listeners as it loads, as Chrome requires.
import './strip/report.js';
import './sites/fence.js';
import './strip/arrivals.js';
import './strip/gate0.js';
import './strip/newborns.js';
import './strip/orders.js';
import './desk/glimpse.js';
import './desk/questions.js';
import './desk/writes.js';
import { drawBadge } from './ui/badge.js';
import { answer, reachOpenTabs } from './strip/bridge.js';
import { refreshMenu, servePopup } from './ui/handover.js';
import { shakeHands } from './strip/handshake.js';
import { keepUp } from './strip/upkeep.js';

chrome.runtime.onMessage.addListener((message, sender, reply) => {
  if (sender.origin === location.origin) {
    servePopup(message).then(reply);
    return true;
  }
  const tabId = sender.tab?.id;
  if (tabId === undefined || sender.frameId !== 0) return false;
  if (message.query) {
    answer(tabId, message.query).then(reply);
    return true;
  }
  shakeHands(tabId, sender.documentId, String(message.handshake));
  return false;
});

reachOpenTabs();
refreshMenu();
drawBadge();
keepUp();
