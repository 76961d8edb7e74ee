// What the sections of the settings share.
import type { ComponentChildren, ComponentProps } from 'preact';
import { useState } from 'preact/hooks';

import { useCatalog } from '../state/catalog';
import { Button } from '../ui/Button';
import { FormDialog } from '../ui/FormDialog';

interface HeadingProps {
  title: string;
  about: string;
  children?: ComponentChildren;
}

export function Heading({ title, about, children }: HeadingProps) {
  return (
    <div class="section-head wraps">
      <div class="grow">
        <h1>{title}</h1>
        <p class="muted">{about}</p>
      </div>
      <div class="actions">{children}</div>
    </div>
  );
}

interface ChangeProps extends Omit<ComponentProps<typeof FormDialog>, 'onClose'> {
  /** The button that opens it. One without children shows its icon, named like the dialog. */
  button: ComponentProps<typeof Button>;
}

/** A button, and the form that it opens. The catalog is read again after the change. */
export function Change({ button, onSubmit, ...dialog }: ChangeProps) {
  const { reload } = useCatalog();
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        label={button.children ? undefined : dialog.label}
        {...button}
        onClick={() => setOpen(true)}
      />
      {open && (
        <FormDialog
          {...dialog}
          onSubmit={(values) => onSubmit(values).then(reload)}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}

type FormProps = Pick<ChangeProps, 'onSubmit' | 'children'>;

export function Add({ noun, ...form }: FormProps & { noun: string }) {
  return (
    <Change
      {...form}
      label={`New ${noun}`}
      verb="Create"
      button={{ icon: 'plus', children: `New ${noun}` }}
    />
  );
}

export function Edit({ name, ...form }: FormProps & { name: string }) {
  return (
    <Change {...form} label={`Edit ${name}`} verb="Save" button={{ look: 'quiet', icon: 'edit' }} />
  );
}

export function Remove({
  name,
  verb = 'Delete',
  ...form
}: FormProps & { name: string; verb?: string }) {
  return (
    <Change
      {...form}
      label={`${verb} ${name}`}
      verb={verb}
      danger
      button={{ look: 'quiet', icon: 'trash' }}
    />
  );
}

interface RowProps {
  name: ComponentChildren;
  about?: ComponentChildren;
  tags?: unknown[];
  children?: ComponentChildren;
}

export function Row({ name, about, tags = [], children }: RowProps) {
  return (
    <li class="row">
      <div class="grow">
        <div class="row-title">
          <strong>{name}</strong>
          {tags.filter(Boolean).map((tag) => (
            <span class="pill">{tag as string}</span>
          ))}
        </div>
        {about && <p class="muted">{about}</p>}
      </div>
      <div class="row-controls">{children}</div>
    </li>
  );
}
