import type { TaskPlan } from '@schema';

import { call } from '../api/client';
import { useCatalog } from '../state/catalog';
import { useDraft } from '../state/drafts';
import { Age } from '../ui/Age';
import { Button } from '../ui/Button';
import { AreaField, Form } from '../ui/Form';
import { Markdown } from '../ui/Markdown';
import { Empty, Loading, Note, ProblemNote } from '../ui/Note';
import { useAction, useLoad } from '../ui/hooks';
import { useTask } from './feed';

interface Draft {
  text: string;
  /** The revision that the edit began from. */
  revision: number;
}

interface EditorProps {
  draft: Draft;
  current?: TaskPlan;
  onChange: (draft?: Draft) => void;
}

function Editor({ draft, current, onChange }: EditorProps) {
  const { task, feed } = useTask();
  const action = useAction();
  const overtaken = current && current.revision > draft.revision && !action.busy;

  async function save() {
    const request = { task_id: task.id, text: draft.text };
    try {
      await (current
        ? call('update_task_plan', { ...request, revision: current.revision })
        : call('create_task_plan', request));
      onChange();
    } finally {
      await feed.refresh();
    }
  }

  return (
    <Form onSubmit={() => action.run(save)}>
      <AreaField
        label="Plan, in Markdown"
        class="mono"
        rows={16}
        value={draft.text}
        onInput={(event) => onChange({ ...draft, text: event.currentTarget.value })}
        required
      />
      {overtaken && (
        <Note>
          {current.author} changed the plan while you were editing. Saving replaces their version:
          <Markdown text={current.text ?? ''} />
        </Note>
      )}
      <ProblemNote problem={action.problem} />
      <div class="actions">
        <Button type="submit" look={overtaken ? 'danger' : 'primary'} aria-busy={action.busy}>
          {overtaken ? 'Replace their version' : 'Save plan'}
        </Button>
        <Button onClick={() => onChange()}>Discard my edit</Button>
      </div>
    </Form>
  );
}

export function PlanTab() {
  const { task } = useTask();
  const editable = useCatalog().can('update_task_plan');
  const [draft, setDraft] = useDraft<Draft>(`plan ${task.id}`);
  const {
    data: plan,
    problem,
    reload,
  } = useLoad(
    async (signal) =>
      task.plan_revision ? call('get_task_plan', { task_id: task.id }, signal) : undefined,
    [task.plan_revision],
  );
  const edit = () => setDraft({ text: plan?.text ?? '', revision: plan?.revision ?? 0 });

  if (!draft && task.plan_revision === 0) {
    return (
      <Empty icon="file" title="No plan yet">
        <p>A plan is one document that you and the task's agents can all read and edit.</p>
        {editable && <Button onClick={edit}>Write a plan</Button>}
      </Empty>
    );
  }
  return (
    <div class="page" tabIndex={0}>
      <ProblemNote problem={problem} onRetry={reload} />
      {draft && <Editor draft={draft} current={plan} onChange={setDraft} />}
      {!draft && !plan && !problem && <Loading />}
      {!draft && plan && (
        <>
          <div class="section-head">
            <span class="muted grow">
              Revision {plan.revision} by {plan.author}, <Age of={plan.updated_at} />
            </span>
            {editable && (
              <Button icon="edit" onClick={edit}>
                Edit plan
              </Button>
            )}
          </div>
          <Markdown text={plan.text ?? ''} />
        </>
      )}
    </div>
  );
}
