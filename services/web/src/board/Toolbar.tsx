import type { Workflow } from '@schema';
import { useRef } from 'preact/hooks';

import { useCatalog } from '../state/catalog';
import { setQuery, useAddress } from '../state/router';
import { Button } from '../ui/Button';
import { Icon } from '../ui/Icon';
import { useShortcut } from '../ui/hooks';
import { inWords } from '../ui/wording';
import type { Filters } from './feed';

const STATES = ['running', 'queued', 'waiting', 'failed', 'completed'] as const;
const TOGGLES = { needs: 'Needs me', mine: 'Mine' };

/** The filters live in the address, so that a filtered board can be reloaded and shared. */
export function filtersOf(query: URLSearchParams): Filters {
  return {
    search: query.get('search')?.trim() ?? '',
    mine: query.has('mine'),
    needs_attention: query.has('needs'),
    state: STATES.find((state) => state === query.get('show')),
    archived: query.get('show') === 'archived',
  };
}

export function clearFilters(): void {
  setQuery({ search: '', mine: '', needs: '', show: '' });
}

interface Props {
  workflow: Workflow;
  onChooseWorkflow: (id: string) => void;
  onCreate?: () => void;
}

export function Toolbar({ workflow, onChooseWorkflow, onCreate }: Props) {
  const { workflows } = useCatalog();
  const query = useAddress().searchParams;
  const search = useRef<HTMLInputElement>(null);
  useShortcut('/', () => search.current?.select());
  return (
    <div class="toolbar">
      <h1 class={workflows.length > 1 ? 'unseen' : 'clip'}>{workflow.name}</h1>
      {workflows.length > 1 && (
        <select
          class="workflow-choice"
          aria-label="Workflow"
          value={workflow.id}
          onChange={(event) => onChooseWorkflow(event.currentTarget.value)}
        >
          {workflows.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      )}
      <div class="search">
        <Icon name="search" />
        <input
          ref={search}
          type="search"
          aria-label="Search tasks"
          placeholder="Search"
          value={query.get('search') ?? ''}
          onInput={(event) => setQuery({ search: event.currentTarget.value })}
        />
      </div>
      <div class="filters">
        {Object.entries(TOGGLES).map(([name, words]) => (
          <Button
            key={name}
            aria-pressed={query.has(name)}
            onClick={() => setQuery({ [name]: query.has(name) ? '' : '1' })}
          >
            {words}
          </Button>
        ))}
        <select
          aria-label="State"
          value={query.get('show') ?? ''}
          onChange={(event) => setQuery({ show: event.currentTarget.value })}
        >
          <option value="">Any state</option>
          {[...STATES, 'archived'].map((state) => (
            <option key={state} value={state}>
              {inWords(state)}
            </option>
          ))}
        </select>
      </div>
      {onCreate && (
        <Button look="primary" icon="plus" onClick={onCreate}>
          New task
        </Button>
      )}
    </div>
  );
}
