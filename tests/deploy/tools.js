// Importing this puts what install-tools has fetched on the PATH.
import path from 'node:path';

import { PROJECT_DIR } from '../support/index.js';

process.env.PATH += `:${path.join(PROJECT_DIR, 'build/deploy-tools/bin')}`;
