import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import { Icon } from './Icon';

interface Props {
  summary: ComponentChildren;
  initiallyOpen?: boolean;
  /** Called only while it is open, so what is closed costs nothing. */
  children: () => ComponentChildren;
}

export function Disclosure({ summary, initiallyOpen = false, children }: Props) {
  const [open, setOpen] = useState(initiallyOpen);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        {summary}
      </summary>
      {open && children()}
    </details>
  );
}
