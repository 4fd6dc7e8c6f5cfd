import { runArea } from '../world/area.js';

runArea(new URL('.', import.meta.url));
