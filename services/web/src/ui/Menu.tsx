import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

import { Button } from './Button';
import type { IconName } from './Icon';

interface Props {
  label: string;
  /** Its button shows one or the other. */
  icon?: IconName;
  face?: ComponentChildren;
  children: ComponentChildren;
}

/** A button that reveals further controls. Using one of their buttons closes it. */
export function Menu({ label, icon, face, children }: Props) {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const closeIfOutside = (event: Event) => {
      if (!root.current?.contains(event.target as Node)) {
        setOpen(false);
      }
    };
    const events = ['pointerdown', 'focusin'];
    events.forEach((event) => addEventListener(event, closeIfOutside));
    return () => events.forEach((event) => removeEventListener(event, closeIfOutside));
  }, []);

  function close() {
    setOpen(false);
    root.current?.querySelector('button')?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (open && event.key === 'Escape') {
      event.preventDefault();
      close();
    }
  }

  return (
    <div class={face ? 'menu faced' : 'menu'} ref={root} onKeyDown={onKeyDown}>
      <Button
        look={face ? undefined : 'quiet'}
        icon={icon}
        label={label}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        {face}
      </Button>
      {open && (
        <div
          class="menu-items"
          onClick={(event) => (event.target as Element).closest('button') && close()}
        >
          {children}
        </div>
      )}
    </div>
  );
}
