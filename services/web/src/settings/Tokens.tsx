import type { Token } from '@schema';
import { useState } from 'preact/hooks';

import { type Request, call, everyPage } from '../api/client';
import { useCatalog } from '../state/catalog';
import { Age } from '../ui/Age';
import { Button } from '../ui/Button';
import { SelectField, TextField, type Values } from '../ui/Form';
import { Empty, ProblemNote } from '../ui/Note';
import { Heading, Row } from '../ui/Rows';
import { useLoad } from '../ui/hooks';
import { Add, Remove } from './parts';

const ROLES = [
  { id: 'member', name: 'Member: creates and runs tasks' },
  { id: 'viewer', name: 'Viewer: only reads' },
  { id: 'admin', name: 'Admin: also manages workflows and tokens' },
];
const ON_CALL = { id: 'oncall', name: 'On call: watches every workspace' };

function Secret({ token, onDone }: { token: Token; onDone: () => void }) {
  const shared = {
    class: 'mono',
    readOnly: true,
    onFocus: (event: Event) => (event.target as HTMLInputElement).select(),
  };
  return (
    <div class="callout tone-working" role="status">
      <strong>Copy the token of {token.name} now. It is not shown again.</strong>
      <TextField label="Token" value={token.token} {...shared} />
      <TextField
        label="Sign-in link"
        value={`${location.origin}/#token=${token.token}`}
        {...shared}
      />
      <div class="actions">
        <Button onClick={onDone}>Done</Button>
      </div>
    </div>
  );
}

export function Tokens() {
  const isOperator = useCatalog().caller.role === 'operator';
  const { data, problem, reload } = useLoad(
    () => everyPage((cursor) => call('list_tokens', { cursor })),
    [],
  );
  const [created, setCreated] = useState<Token>();
  const tokens = data?.flatMap((page) => page.tokens);

  async function create(values: Values) {
    const role = values.text('role') as Request<'create_token'>['role'];
    setCreated(await call('create_token', { name: values.text('name'), role }));
    reload();
  }

  return (
    <>
      <Heading
        title="Tokens"
        about="Give each person and script their own: history shows its name."
      >
        <Add noun="token" onSubmit={create}>
          <TextField label="Name" name="name" required autofocus />
          <SelectField
            label="Role"
            name="role"
            choices={isOperator ? [...ROLES, ON_CALL] : ROLES}
          />
        </Add>
      </Heading>
      <ProblemNote problem={problem} onRetry={reload} />
      {created && <Secret token={created} onDone={() => setCreated(undefined)} />}
      {tokens?.length === 0 && (
        <Empty icon="user" title="No tokens yet">
          <p>So far only the operator can sign in.</p>
        </Empty>
      )}
      <ul class="rows">
        {tokens?.map(({ id, name, role, created_at }) => (
          <Row
            key={id}
            name={name}
            tags={[role]}
            about={
              <>
                Created <Age of={created_at} />
              </>
            }
          >
            {(isOperator || role !== 'oncall') && (
              <Remove
                name={name}
                verb="Revoke"
                onSubmit={() => call('delete_token', { id }).then(reload)}
              >
                <p>Whoever uses it is signed out within seconds.</p>
              </Remove>
            )}
          </Row>
        ))}
      </ul>
    </>
  );
}
