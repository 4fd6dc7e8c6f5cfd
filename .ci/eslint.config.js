import js from '@eslint/js';
import globals from 'globals';

const chrome = { ...globals.browser, ...globals.webextensions };

export default [
  { ignores: ['.tools'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['extension/**', 'agent/**'], languageOptions: { globals: chrome } },
  // Tests run in Node, and send functions into pages and extensions.
  { files: ['e2e/**', 'extension/test/**'], languageOptions: { globals: { ...chrome, ...globals.node } } },
];
