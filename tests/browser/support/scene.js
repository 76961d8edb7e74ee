// A workspace in the middle of a day's work, with a task in every state.
import { Repository } from '../../support/index.js';

const INVOICE = `export function total(lines, taxRate) {
  let sum = 0;
  for (const line of lines) {
    sum += line.price * line.quantity;
  }
  return sum * (1 + taxRate);
}
`;

const ANSWER = `The total was rounded only when it was printed, so it could be **a cent off**.

- \`total()\` now rounds after tax
- a new test covers the reported invoice

\`\`\`js
return Math.round(sum * (1 + taxRate) * 100) / 100;
\`\`\``;

const say = (text) =>
  `@update ${JSON.stringify({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } })}`;

const FIX = [
  '@think The totals are floats, so the rounding has to happen somewhere.',
  '@tool Read src/invoice.js',
  "@shell sed -i 's|return .*|return Math.round(sum * (1 + taxRate) * 100) / 100;|' src/invoice.js",
  '@write test/invoice.test.js assert.equal(total([{ price: 0.1, quantity: 3 }], 0.2), 0.36);',
  say(ANSWER),
  '@usage',
].join('\n');

export async function setScene(stack, github) {
  const { api } = stack;
  const origin = Repository.origin({ files: { 'src/invoice.js': INVOICE } });
  ['release/2.3', 'release/2.5'].forEach((branch) => origin.git('branch', branch));
  const hosted = github.addRepository(origin, 'acme/billing-api');
  await stack.addRepository(origin.url, { name: 'billing-api', github: hosted.fullName });
  const agentOf = (name, script) =>
    stack.addAgent({ on: { 'session/prompt': script }, profile: { name } });
  const [coder, tester, upgrader, terminal] = await Promise.all([
    agentOf('coder', FIX),
    agentOf('tester', '@say Running the suite.\n@hang'),
    agentOf('upgrader', '@say The lock file is out of date.\n@ask npm install --save-exact pg@8'),
    stack.addTerminal({ profile: { name: 'shell' } }),
  ]);
  const crasher = await agentOf('reviewer', '@say Reading the diff.\n@exit 3');
  const repositories = [{ repository_id: 'billing-api' }];
  const launch = async (agent, description, pattern, fields) =>
    api.waitForTask(
      (await stack.launch(agent, description, { repositories, ...fields })).id,
      pattern,
    );
  const place = (description, workflow_step_id) =>
    api.post('/tasks', { description, workflow_step_id, repositories });

  const [unstarted] = await Promise.all([
    place('Add a dry-run flag to the refund job', 'Backlog'),
    place('Document the webhook retry schedule', 'Backlog'),
    place('Remove the legacy CSV exporter', 'Backlog'),
    place('Validate VAT numbers at sign-up', 'Done'),
    place('Cache exchange rates for an hour', 'Done'),
  ]);
  const [reviewed, inTerminal, crashed] = await Promise.all([
    launch(coder, 'Fix rounding of invoice totals', { waiting_for: 'input' }),
    launch(terminal, 'Profile the slow statement query', { waiting_for: 'input' }),
    launch(crasher, 'Review the proration change', { state: 'failed' }),
  ]);
  await api.post(`/tasks/${crashed.id}/move`, { workflow_step_id: 'Review' });
  const [running, asking, failed] = await Promise.all([
    launch(tester, 'Find out why the checkout test is flaky', { state: 'running' }),
    launch(upgrader, 'Upgrade the PostgreSQL driver', { waiting_for: 'permission' }),
    launch(
      coder,
      'Backport the tax fix to 2.4',
      { state: 'failed' },
      {
        repositories: [{ repository_id: 'billing-api', base_branch: 'release/2.4' }],
      },
    ),
  ]);
  await api.patch('/workflows/Kanban/steps/In%20Progress', { wip_limit: 3 });
  await launch(coder, 'Paginate the invoices endpoint', { waiting_for: 'wip_slot' });
  await api.post(`/tasks/${running.id}/messages`, { text: 'Check the clock mock too.' });
  const plan =
    '## Goal\n\nTotals match the printed invoice.\n\n- [x] Round after tax\n- [ ] Check credit notes';
  await api.post(`/tasks/${reviewed.id}/plan`, { text: plan });
  return { unstarted, reviewed, inTerminal, crashed, running, asking, failed };
}
