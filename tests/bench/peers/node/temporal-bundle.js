// Bundles the workflow into the file that the argument names.
import fs from 'node:fs';
import path from 'node:path';

import { bundleWorkflowCode } from '@temporalio/worker';

const workflowsPath = path.join(import.meta.dirname, 'temporal-workflow.js');
const { code } = await bundleWorkflowCode({ workflowsPath });
fs.writeFileSync(process.argv[2], code);
