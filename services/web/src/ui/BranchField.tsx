import { useState } from 'preact/hooks';

import { call } from '../api/client';
import { Field } from './Form';
import { Icon } from './Icon';
import { useLoad, useSettled } from './hooks';
import { capitalise } from './wording';

const MAX_SHOWN = 30;

interface Props {
  label: string;
  name: string;
  repositoryId: string;
  placeholder?: string;
  required?: boolean;
  /** Shows the branches from the start. */
  alwaysOpen?: boolean;
}

/** Searches the remote's branches. Any name can still be typed, so a silent remote blocks nobody. */
export function BranchField({
  label,
  name,
  repositoryId,
  placeholder,
  required,
  alwaysOpen,
}: Props) {
  const [text, setText] = useState('');
  // It stays open until a choice: closing on blur would move the button that is being clicked.
  const [searching, setSearching] = useState(false);
  const [active, setActive] = useState<string>();
  const open = Boolean(alwaysOpen) || searching;
  const search = useSettled(text.trim());
  const { data, problem } = useLoad(
    async (signal) =>
      open
        ? call('list_branches', { id: repositoryId, search, limit: MAX_SHOWN }, signal)
        : undefined,
    [repositoryId, search, open],
  );
  const branches = data?.branches.map((branch) => branch.name) ?? [];
  const activeIndex = branches.findIndex((branch) => branch === active);

  function choose(branch: string) {
    setText(branch);
    setActive(undefined);
    setSearching(false);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'ArrowDown' || event.key === 'ArrowUp') {
      event.preventDefault();
      setSearching(true);
      setActive(branches[activeIndex + (event.key === 'ArrowDown' ? 1 : -1)] ?? active);
    } else if (event.key === 'Enter' && active && activeIndex >= 0) {
      event.preventDefault();
      choose(active);
    }
  }

  const trouble = problem && `${capitalise(problem.detail)}. You can still type a name.`;
  const noMatch = data && branches.length === 0 ? 'No branch matches.' : undefined;
  return (
    <Field label={label} hint={trouble ?? noMatch}>
      {(attributes) => (
        <div class="picker">
          <input
            {...attributes}
            name={name}
            role="combobox"
            aria-autocomplete="list"
            aria-expanded={branches.length > 0}
            aria-controls={`${attributes.id}-list`}
            aria-activedescendant={activeIndex >= 0 ? `${attributes.id}-${activeIndex}` : undefined}
            autocapitalize="off"
            spellcheck={false}
            placeholder={placeholder}
            required={required}
            pattern={required ? '.*\\S.*' : undefined}
            ref={alwaysOpen ? focusOnce : undefined}
            value={text}
            onInput={(event) => {
              setText(event.currentTarget.value);
              setSearching(true);
            }}
            onClick={() => setSearching(true)}
            onKeyDown={onKeyDown}
          />
          <ul
            id={`${attributes.id}-list`}
            role="listbox"
            aria-label="Branches"
            hidden={!open || branches.length === 0}
          >
            {branches.map((branch, index) => (
              <li
                key={branch}
                id={`${attributes.id}-${index}`}
                role="option"
                aria-selected={branch === (active ?? text)}
                ref={branch === active ? reveal : undefined}
                onMouseDown={(event) => event.preventDefault()}
                onClick={() => choose(branch)}
              >
                <Icon name="branch" />
                <span class="clip">{branch}</span>
                {data?.branches[index]?.is_default && <span class="pill">default</span>}
              </li>
            ))}
          </ul>
        </div>
      )}
    </Field>
  );
}

function focusOnce(element: HTMLElement | null) {
  element?.focus();
}

function reveal(element: HTMLElement | null) {
  element?.scrollIntoView({ block: 'nearest' });
}
