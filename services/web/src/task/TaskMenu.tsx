import type { Task } from '@schema';
import { useState } from 'preact/hooks';

import { ApiError, call, isOutcomeUnknown, problemOf } from '../api/client';
import { useCatalog } from '../state/catalog';
import { navigate, setQuery } from '../state/router';
import { Button } from '../ui/Button';
import { AreaField, SelectField, TextField, type Values } from '../ui/Form';
import { FormDialog } from '../ui/FormDialog';
import { Menu } from '../ui/Menu';
import { useTask } from './feed';

interface DialogProps {
  onClose: () => void;
}

function EditDialog({ onClose }: DialogProps) {
  const { task, feed } = useTask();
  async function save(values: Values) {
    const fields = {
      title: values.text('title'),
      description: values.text('description'),
      priority: values.number('priority'),
    };
    feed.take(await call('update_task', { task_id: task.id, ...fields }));
  }
  return (
    <FormDialog label="Edit task" verb="Save" onSubmit={save} onClose={onClose}>
      <TextField label="Title" name="title" defaultValue={task.title} required autofocus />
      <AreaField label="Prompt" name="description" rows={6} defaultValue={task.description} />
      <TextField
        label="Priority"
        hint="In a queue, higher goes first."
        name="priority"
        type="number"
        defaultValue={task.priority}
      />
    </FormDialog>
  );
}

function SessionDialog({ onClose }: DialogProps) {
  const { task, feed } = useTask();
  const { profiles } = useCatalog();

  // This request has no key, so sending it again could start a second agent.
  async function warnIfUnsure(error: unknown): Promise<never> {
    const problem = problemOf(error);
    if (!isOutcomeUnknown(problem)) {
      throw error;
    }
    await feed.refresh();
    const hint = "The session may have started. Look at the task's tabs before you try again.";
    throw new ApiError({ ...problem, hint });
  }

  async function start(values: Values) {
    const fields = { agent_profile_id: values.text('profile'), text: values.text('text') };
    const request = { task_id: task.id, new_session: true, ...fields };
    const started = await call('start_task', request).catch(warnIfUnsure);
    feed.take(started);
    setQuery({ tab: started.sessions.at(-1)?.id ?? '' });
  }
  return (
    <FormDialog label="New session" verb="Start agent" onSubmit={start} onClose={onClose}>
      <AreaField
        label="Prompt"
        hint="A new conversation, in the same checkouts."
        name="text"
        placeholder="The task's prompt"
        autofocus
      />
      <SelectField
        label="Agent"
        name="profile"
        choices={profiles}
        initial={task.agent_profile_id}
      />
    </FormDialog>
  );
}

function DeleteDialog({ onClose }: DialogProps) {
  const { task } = useTask();
  const remove = () => call('delete_task', { task_id: task.id }).then(() => navigate('/'));
  return (
    <FormDialog label="Delete this task?" verb="Delete" danger onSubmit={remove} onClose={onClose}>
      <p>
        Its agents stop, and its transcript is gone for good. To keep it off the board instead,
        archive it.
      </p>
    </FormDialog>
  );
}

const DIALOGS = { edit: EditDialog, session: SessionDialog, delete: DeleteDialog };

export function TaskMenu({ onChange }: { onChange: (work: () => Promise<Task>) => void }) {
  const { task } = useTask();
  const [dialog, setDialog] = useState<keyof typeof DIALOGS>();
  const OpenDialog = dialog && DIALOGS[dialog];
  const shelve = () =>
    call(task.archived_at ? 'unarchive_task' : 'archive_task', { task_id: task.id });
  return (
    <>
      <Menu label="Task actions" icon="more">
        <Button look="quiet" icon="edit" onClick={() => setDialog('edit')}>
          Edit
        </Button>
        {!task.archived_at && (
          <Button look="quiet" icon="plus" onClick={() => setDialog('session')}>
            New session
          </Button>
        )}
        <Button look="quiet" icon="archive" onClick={() => onChange(shelve)}>
          {task.archived_at ? 'Unarchive' : 'Archive'}
        </Button>
        <Button look="quiet" icon="trash" onClick={() => setDialog('delete')}>
          Delete
        </Button>
      </Menu>
      {OpenDialog && <OpenDialog onClose={() => setDialog(undefined)} />}
    </>
  );
}
