import { runArea } from '../world/area.js';

// The self-test gives up after 100 s, so it runs beside the chats, which are the lightest area.
runArea(new URL('.', import.meta.url), 'selftest.test.js');
