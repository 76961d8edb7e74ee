import { GEMINI } from './agents.js';
import { testScenarios } from './scenarios.js';

await testScenarios(GEMINI);
