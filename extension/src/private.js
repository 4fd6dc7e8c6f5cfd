// The whole worker in a private Chrome, where every request is one session's. See agent/sites/fence.
import { offer } from './commands.js';
import { enforce, reportBlocks } from './sites/netrules.js';
import { closedOff, privateRules } from './sites/rules.js';

let owner = '';
reportBlocks(() => owner);

offer({
  fence(plan, session) {
    owner = session;
    return enforce(privateRules(plan, session, Boolean(plan.held)), () => [closedOff({})]);
  },
});
