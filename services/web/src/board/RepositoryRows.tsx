import type { TaskRepositoryRequest } from '@schema';
import { useState } from 'preact/hooks';

import { byId, useCatalog } from '../state/catalog';
import { savedStore } from '../state/store';
import { BranchField } from '../ui/BranchField';
import { Button } from '../ui/Button';
import { SelectField, TextField, type Values } from '../ui/Form';
import { Link } from '../ui/Link';

/** Where this browser's last task worked, and so where its next one probably does. */
export const lastRepository = savedStore('repository');

const STARTS = [
  { id: 'base', name: 'New branch' },
  { id: 'checkout', name: 'Existing branch' },
  { id: 'pull', name: 'Pull request' },
];

export function readRepositoryRows(values: Values): TaskRepositoryRequest[] {
  return (values.data.getAll('row') as string[]).map((key) => ({
    repository_id: values.text(`repository-${key}`),
    base_branch: values.text(`base-${key}`).trim(),
    checkout_branch: values.text(`checkout-${key}`).trim(),
    pr_number: values.number(`pull-${key}`) || undefined,
  }));
}

function Row({ rowKey, onRemove }: { rowKey: number; onRemove: () => void }) {
  const { repositories } = useCatalog();
  const usual = byId(repositories, lastRepository.value) ?? repositories[0];
  const [repositoryId, setRepositoryId] = useState(usual?.id ?? '');
  const [start, setStart] = useState('base');
  const name = `${start}-${rowKey}`;
  return (
    <div class="removable">
      <input type="hidden" name="row" value={rowKey} />
      <div class="field-row grow">
        <SelectField
          label="Repository"
          name={`repository-${rowKey}`}
          choices={repositories}
          initial={repositoryId}
          onChoose={setRepositoryId}
        />
        <SelectField label="Work on" choices={STARTS} onChoose={setStart} />
        {start === 'pull' ? (
          <TextField label="Number" name={name} type="number" min={1} required />
        ) : (
          <BranchField
            key={repositoryId}
            label={start === 'base' ? 'Base' : 'Branch'}
            name={name}
            repositoryId={repositoryId}
            placeholder={start === 'base' ? 'The default' : 'Search'}
            required={start === 'checkout'}
          />
        )}
      </div>
      <Button look="quiet" icon="close" label="Remove this repository" onClick={onRemove} />
    </div>
  );
}

function NoRepositories() {
  return (
    <>
      <p class="muted">No repository is set up, so the agent gets an empty folder.</p>
      {useCatalog().can('create_repository') && (
        <div class="actions">
          <Link href="/settings/repositories" class="button">
            Set up a repository
          </Link>
        </div>
      )}
    </>
  );
}

export function RepositoryRows() {
  const { repositories } = useCatalog();
  const hasUsual = repositories.length === 1 || byId(repositories, lastRepository.value);
  const [keys, setKeys] = useState(hasUsual ? [0] : []);
  if (repositories.length === 0) {
    return <NoRepositories />;
  }
  return (
    <>
      {keys.map((key) => (
        <Row
          key={key}
          rowKey={key}
          onRemove={() => setKeys(keys.filter((other) => other !== key))}
        />
      ))}
      {keys.length === 0 && (
        <p class="muted">No repository is chosen, so the agent gets an empty folder.</p>
      )}
      <div>
        <Button look="quiet" icon="plus" onClick={() => setKeys([...keys, (keys.at(-1) ?? 0) + 1])}>
          Add a repository
        </Button>
      </div>
    </>
  );
}
