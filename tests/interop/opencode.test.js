import { OPENCODE } from './agents.js';
import { testScenarios } from './scenarios.js';

await testScenarios(OPENCODE);
