// Limits that only an overloaded service reaches. Each is held to its constant in the code.
const GATEWAY = 'services/gateway';
const ENGINE = 'services/workflow-engine';

export const QUEUE_CONSTANTS = {
  'A gateway: connections': ['common/http', 'MAX_CONNECTIONS'],
  'A gateway: requests before authentication': ['common/http', 'MAX_WAITING_REQUESTS'],
  'A gateway: bodies in memory': ['common/http', 'MAX_HELD_BODY_BYTES'],
  'A gateway: event streams': [`${GATEWAY}/events`, 'MAX_WATCHERS'],
  "A gateway: one stream's unsent events": [`${GATEWAY}/events`, 'MAX_BACKLOG_BYTES'],
  'A gateway: changes not yet sent to boards': [`${GATEWAY}/events`, 'MAX_CHANGES'],
  'A gateway: text in a page of tasks or messages': [`${GATEWAY}/reads`, 'PAGE_MAX_BYTES'],
  'An engine: commands': [`${ENGINE}/batch`, 'MAX_COMMANDS'],
  'An engine: changes to the configuration': [`${ENGINE}/configuration`, 'MAX_QUEUED_COMMANDS'],
  'An engine: reports': [`${ENGINE}/batch`, 'MAX_FACTS'],
  'An engine: size of those reports': [`${ENGINE}/batch`, 'MAX_FACT_BYTES'],
  'An engine: wakes and admissions': [`${ENGINE}/batch`, 'MAX_CHORES'],
  'An engine: its waiting line': [`${ENGINE}/line`, 'MAX_WAITERS'],
  'An engine: its copies of tasks': [`${ENGINE}/batch`, 'MAX_BYTES'],
  'An engine: questions to GitHub': [`${ENGINE}/github`, 'MAX_ASKERS'],
  'An engine: of those, in flight': [`${ENGINE}/github`, 'MAX_IN_FLIGHT'],
  'An engine: a reply from GitHub': ['common/http-client', 'TRANSPORT_MAX_REPLY_BYTES'],
  'A launcher: git commands that use the network': ['services/launcher', 'MAX_REMOTE_COMMANDS'],
  'A launcher: other git commands': ['services/launcher', 'MAX_LOCAL_COMMANDS'],
  "A launcher: an agent's output, not yet stored": ['services/launcher/execution', 'WINDOW_BYTES'],
  'The bus: a message': ['common/bus', 'BUS_MAX_MESSAGE_BYTES'],
  'The bus: frames that wait for one peer': ['common/bus', 'MAX_QUEUED_FRAMES'],
};
