import type { ComponentProps } from 'preact';
import { useState } from 'preact/hooks';

import { Button } from './Button';
import { FormDialog } from './FormDialog';

export interface FormButtonProps extends Omit<ComponentProps<typeof FormDialog>, 'onClose'> {
  /** The button that opens it. One without children shows its icon, named like the dialog. */
  button: ComponentProps<typeof Button>;
}

/** A button, and the form that it opens. */
export function FormButton({ button, ...dialog }: FormButtonProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        label={button.children ? undefined : dialog.label}
        {...button}
        onClick={(event) => {
          button.onClick?.(event);
          setOpen(true);
        }}
      />
      {open && <FormDialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}
