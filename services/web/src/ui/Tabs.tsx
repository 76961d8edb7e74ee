import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';

export interface Tab {
  id: string;
  name: string;
  badge?: ComponentChildren;
  content: ComponentChildren;
  /** Keeps the content mounted when the tab's id changes. */
  contentKey?: string;
}

interface Props {
  label: string;
  tabs: Tab[];
  selected?: Tab;
  onSelect: (id: string) => void;
}

export function Tabs({ label, tabs, selected, onSelect }: Props) {
  const prefix = useId();

  function onKeyDown(event: KeyboardEvent, index: number) {
    const targets: Partial<Record<string, number>> = {
      ArrowLeft: index - 1,
      ArrowRight: (index + 1) % tabs.length,
      Home: 0,
      End: -1,
    };
    const target = targets[event.key];
    const tab = target === undefined ? undefined : tabs.at(target);
    if (tab) {
      event.preventDefault();
      onSelect(tab.id);
      document.getElementById(`${prefix}-${tab.id}`)?.focus();
    }
  }

  return (
    <>
      <div class="tabs" role="tablist" aria-label={label}>
        {tabs.map((tab, index) => (
          <button
            key={tab.id}
            id={`${prefix}-${tab.id}`}
            role="tab"
            aria-selected={tab === selected}
            aria-controls={prefix}
            tabIndex={tab === selected ? 0 : -1}
            onClick={() => onSelect(tab.id)}
            onKeyDown={(event) => onKeyDown(event, index)}
          >
            <span class="clip">{tab.name}</span>
            {tab.badge}
          </button>
        ))}
      </div>
      <div
        key={selected?.contentKey ?? selected?.id}
        id={prefix}
        class="tab-panel"
        role="tabpanel"
        aria-labelledby={`${prefix}-${selected?.id}`}
      >
        {selected?.content}
      </div>
    </>
  );
}
