import type { ComponentChildren, JSX } from 'preact';
import { useId } from 'preact/hooks';

/** What a form held when it was submitted. */
export class Values {
  constructor(readonly data: FormData) {}

  text(name: string): string {
    const value = this.data.get(name);
    return typeof value === 'string' ? value : '';
  }

  number(name: string): number {
    return Number(this.text(name));
  }

  checked(name: string): boolean {
    return this.data.has(name);
  }

  lines(name: string): string[] {
    return this.text(name).split(/\r?\n/).filter(Boolean);
  }
}

interface FormProps {
  onSubmit: (values: Values) => void;
  onEdit?: () => void;
  children: ComponentChildren;
}

/** Ctrl+Enter submits it, even from a text area. */
export function Form({ onSubmit, onEdit, children }: FormProps) {
  return (
    <form
      class="stack"
      autocomplete="off"
      onInput={onEdit}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onSubmit(new Values(new FormData(event.currentTarget, event.submitter)));
      }}
      onKeyDown={(event) => {
        if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) {
          event.preventDefault();
          event.currentTarget.requestSubmit();
        }
      }}
    >
      {children}
    </form>
  );
}

interface Labelled {
  label: string;
  hint?: string;
}

interface FieldProps extends Labelled {
  children: (attributes: { id: string; 'aria-describedby'?: string }) => ComponentChildren;
}

export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, 'aria-describedby': hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function TextField({
  label,
  hint,
  ...rest
}: Labelled & JSX.InputHTMLAttributes<HTMLInputElement>) {
  return (
    <Field label={label} hint={hint}>
      {(attributes) => <input {...attributes} {...rest} />}
    </Field>
  );
}

export function AreaField({
  label,
  hint,
  ...rest
}: Labelled & JSX.TextareaHTMLAttributes<HTMLTextAreaElement>) {
  return (
    <Field label={label} hint={hint}>
      {(attributes) => <textarea rows={3} {...attributes} {...rest} />}
    </Field>
  );
}

export interface Choice {
  id: string;
  name: string;
}

interface SelectProps extends Labelled {
  name?: string;
  choices: readonly Choice[];
  /** The words for choosing nothing, if that is allowed. */
  none?: string;
  initial?: string;
  onChoose?: (id: string) => void;
}

export function SelectField({ label, hint, name, choices, none, initial, onChoose }: SelectProps) {
  const all = none ? [{ id: '', name: none }, ...choices] : choices;
  return (
    <Field label={label} hint={hint}>
      {(attributes) => (
        <select
          {...attributes}
          name={name}
          onChange={(event) => onChoose?.(event.currentTarget.value)}
        >
          {all.map((choice) => (
            <option key={choice.id} value={choice.id} selected={choice.id === initial}>
              {choice.name}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function CheckField({
  label,
  name,
  initial,
}: Labelled & { name: string; initial?: boolean }) {
  return (
    <label class="check">
      <input type="checkbox" name={name} defaultChecked={initial} />
      {label}
    </label>
  );
}
