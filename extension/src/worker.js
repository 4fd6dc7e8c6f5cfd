// The service worker. Each module adds its own listeners as it loads, as Chrome requires.
import './agent.js';
import './fence.js';
import './gate0.js';
import './newborns.js';
import './orders.js';
import './overdue.js';
import { drawBadge } from './badge.js';
import { answer, reachOpenTabs } from './bridge.js';
import { refreshMenu, servePopup } from './handover.js';
import { shakeHands } from './handshake.js';
import { keepUp } from './upkeep.js';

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
