import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

import { Button } from './Button';
import { Dialog } from './Dialog';
import { Form, type Values } from './Form';
import { Note, ProblemNote } from './Note';
import { useAction } from './hooks';

interface Props {
  label: string;
  /** The words on the button that submits. */
  verb: string;
  danger?: boolean;
  /** The dialog closes once this succeeds, and shows the problem if it does not. */
  onSubmit: (values: Values) => Promise<unknown>;
  onClose: () => void;
  /** A second button that submits. */
  alternative?: ComponentChildren;
  /** What is typed outlasts the dialog, so Escape may close it even after an edit. */
  keepsDraft?: boolean;
  children: ComponentChildren;
}

export function FormDialog({
  label,
  verb,
  danger,
  onSubmit,
  onClose,
  alternative,
  keepsDraft,
  children,
}: Props) {
  const action = useAction();
  const [edited, setEdited] = useState(false);
  const [warned, setWarned] = useState(false);
  const warn = edited && !keepsDraft ? () => setWarned(true) : undefined;
  return (
    <Dialog label={label} onClose={onClose} onEscape={warn} holdsInput>
      <Form
        onEdit={() => setEdited(true)}
        onSubmit={(values) => action.run(() => onSubmit(values).then(onClose))}
      >
        {children}
        <div class="form-foot stack">
          {warned && <Note>This form has changes. To discard them, choose Cancel.</Note>}
          <ProblemNote problem={action.problem} />
          <div class="actions reversed">
            <Button type="submit" look={danger ? 'danger' : 'primary'} aria-busy={action.busy}>
              {verb}
            </Button>
            {alternative ?? <Button onClick={onClose}>Cancel</Button>}
          </div>
        </div>
      </Form>
    </Dialog>
  );
}
