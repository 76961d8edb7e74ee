import type { Repository } from '@schema';

import { call } from '../api/client';
import { useCatalog } from '../state/catalog';
import { AreaField, TextField, type Values } from '../ui/Form';
import { Empty } from '../ui/Note';
import { Heading, Row } from '../ui/Rows';
import { Add, Edit, Remove } from './parts';

function Fields({ repository }: { repository?: Repository }) {
  return (
    <>
      <TextField label="Name" name="name" defaultValue={repository?.name} required autofocus />
      <TextField
        label="Address"
        hint="A URL, or the path of a clone on the launcher's machine."
        name="url"
        defaultValue={repository?.url}
        required
      />
      <div class="field-row">
        <TextField
          label="Default branch"
          name="branch"
          defaultValue={repository?.default_branch}
          placeholder="The remote's own"
        />
        <TextField
          label="On GitHub"
          name="github"
          defaultValue={repository?.github}
          placeholder="owner/name"
        />
      </div>
      <TextField
        label="Credential"
        name="credential"
        defaultValue={repository?.credential}
        placeholder="A file's name in the credentials folder"
      />
      <AreaField
        label="Set-up command"
        hint="Runs once in each new checkout."
        class="mono"
        name="setup"
        defaultValue={repository?.setup_command}
      />
    </>
  );
}

function read(values: Values, before?: Repository) {
  const github = values.text('github');
  return {
    name: values.text('name'),
    url: values.text('url'),
    default_branch: values.text('branch'),
    // Left out, it follows the address.
    github: github === (before?.github ?? '') ? undefined : github,
    credential: values.text('credential'),
    setup_command: values.text('setup'),
  };
}

export function Repositories() {
  const { repositories, can } = useCatalog();
  const editable = can('update_repository');
  return (
    <>
      <Heading title="Repositories" about="Each task gets its own checkout, on its own branch.">
        {editable && (
          <Add noun="repository" onSubmit={(values) => call('create_repository', read(values))}>
            <Fields />
          </Add>
        )}
      </Heading>
      {repositories.length === 0 && (
        <Empty icon="branch" title="No repositories yet">
          <p>
            Until {editable ? 'you add' : 'the operator adds'} one, agents work in empty folders.
          </p>
        </Empty>
      )}
      <ul class="rows">
        {repositories.map((repository) => {
          const { id, name } = repository;
          return (
            <Row
              key={id}
              name={name}
              about={<code>{repository.url}</code>}
              tags={[repository.default_branch, repository.github && 'GitHub']}
            >
              {editable && (
                <>
                  <Edit
                    name={name}
                    onSubmit={(values) =>
                      call('update_repository', { id, ...read(values, repository) })
                    }
                  >
                    <Fields repository={repository} />
                  </Edit>
                  <Remove name={name} onSubmit={() => call('delete_repository', { id })}>
                    <p>Slipway forgets it. The repository itself is not touched.</p>
                  </Remove>
                </>
              )}
            </Row>
          );
        })}
      </ul>
    </>
  );
}
