// The whole worker in a private Chrome, where every request is one session's. See agent/sites/fence.
import { offer } from './commands.js';
import { dashboardRules, enforce, siteRules } from './sites/netrules.js';

offer({ fence: (plan, session) => enforce(plan, [...siteRules(plan, session, {}), ...dashboardRules(plan, session, {})]) });
