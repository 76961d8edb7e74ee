import { CODEX } from './agents.js';
import { testScenarios } from './scenarios.js';

await testScenarios(CODEX);
