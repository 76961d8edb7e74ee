import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

import { PROJECT_DIR } from './support/paths.js';

export default [
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2023, globals: globals.nodeBuiltin },
    rules: {
      curly: 'error',
      eqeqeq: 'error',
      // Tests look for terminal escapes on purpose.
      'no-control-regex': 'off',
      'no-unused-vars': ['error', { ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  // These also hold functions that run in a page.
  {
    files: ['tests/browser/**', 'tests/bench/web.js', 'tests/bench/sizes/screens.js'],
    languageOptions: { globals: globals.browser },
  },
  ...typescript.config({
    files: ['**/*.ts', '**/*.tsx'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: {
      parserOptions: { project: 'services/web/tsconfig.json', tsconfigRootDir: PROJECT_DIR },
    },
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: 'JSXAttribute[name.name="dangerouslySetInnerHTML"]',
          message: 'Text is never markup.',
        },
      ],
    },
  }),
];
