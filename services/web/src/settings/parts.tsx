// What the sections of the settings share.
import { useCatalog } from '../state/catalog';
import { FormButton, type FormButtonProps } from '../ui/FormButton';

/** The catalog is read again after the change. */
export function Change({ onSubmit, ...rest }: FormButtonProps) {
  const { reload } = useCatalog();
  return <FormButton {...rest} onSubmit={(values) => onSubmit(values).then(reload)} />;
}

type FormProps = Pick<FormButtonProps, 'onSubmit' | 'children'>;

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
