import type { ComponentChildren } from 'preact';

import { Button } from './Button';
import { Dialog } from './Dialog';
import { Form, type Values } from './Form';
import { ProblemNote } from './Note';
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
  children: ComponentChildren;
}

export function FormDialog({
  label,
  verb,
  danger,
  onSubmit,
  onClose,
  alternative,
  children,
}: Props) {
  const action = useAction();
  return (
    <Dialog label={label} onClose={onClose} holdsInput>
      <Form onSubmit={(values) => action.run(() => onSubmit(values).then(onClose))}>
        {children}
        <div class="form-foot stack">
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
