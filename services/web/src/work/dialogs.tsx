import { type Request, call } from '../api/client';
import { savedStore } from '../state/store';
import { useTask } from '../task/feed';
import { AreaField, CheckField, TextField, type Values } from '../ui/Form';
import { FormDialog } from '../ui/FormDialog';

const authorName = savedStore('author-name');
const authorEmail = savedStore('author-email');

interface Props {
  target: Request<'push_task'>;
  onDone: (outcome: string) => void;
  onClose: () => void;
}

export function CommitDialog({ target, onDone, onClose }: Props) {
  async function commit(values: Values) {
    authorName.set(values.text('name').trim());
    authorEmail.set(values.text('email').trim());
    const author = { author_name: authorName.value, author_email: authorEmail.value };
    const made = await call('commit_task', {
      ...target,
      ...author,
      message: values.text('message'),
    });
    onDone(`Committed ${made.commit?.slice(0, 7)} as ${made.author_name}.`);
  }
  return (
    <FormDialog label="Commit all changes" verb="Commit" onSubmit={commit} onClose={onClose}>
      <AreaField
        label="Message"
        name="message"
        defaultValue={useTask().task.title}
        required
        autofocus
      />
      <div class="field-row">
        <TextField label="Your name" name="name" defaultValue={authorName.value} />
        <TextField label="Your email" name="email" type="email" defaultValue={authorEmail.value} />
      </div>
      <p class="muted">Leave both empty to use git's configuration. This browser remembers them.</p>
    </FormDialog>
  );
}

export function OpenDialog({ target, onDone, onClose }: Props) {
  async function open(values: Values) {
    const fields = {
      title: values.text('title'),
      body: values.text('body'),
      draft: values.checked('draft'),
    };
    const { pull_request: pull, existed } = await call('open_pull_request', {
      ...target,
      ...fields,
    });
    onDone(existed ? `#${pull?.pr_number} was open already.` : `Opened #${pull?.pr_number}.`);
  }
  return (
    <FormDialog
      label="Open a pull request"
      verb="Open pull request"
      onSubmit={open}
      onClose={onClose}
    >
      <TextField
        label="Title"
        name="title"
        defaultValue={useTask().task.title}
        required
        autofocus
      />
      <AreaField label="Description" name="body" rows={6} />
      <CheckField label="Open as a draft" name="draft" />
    </FormDialog>
  );
}
