// What a system test imports. tests/README.md shows how the parts fit together.
export { Api, assertProblem } from './api.js';
export { BusClient } from './bus-client.js';
export { FakeAgent } from './fake-agent.js';
export { keys, waitForScreen } from './fake-terminal.js';
export { Repository, git } from './git.js';
export { GitServer } from './git-server.js';
export { GitHub } from './github.js';
export { InstantAgent } from './instant-agent.js';
export { Mcp, STATELESS_VERSION, statelessMeta } from './mcp.js';
export { BIN_DIR, PROJECT_DIR, program, temporaryFolder, uniqueName } from './paths.js';
export { PlainStack, newSecrets, usePlainStack } from './plain-stack.js';
export { freePorts } from './ports.js';
export { Program, childrenOf, isAlive, run } from './processes.js';
export { SERVICES, Stack, startStack, useStack } from './stack.js';
export { Receiver } from './receiver.js';
export { waitFor } from './wait.js';
