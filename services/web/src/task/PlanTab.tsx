import type { TaskPlan } from '@schema';

import { call } from '../api/client';
import { type ChangeDraft, useDraft } from '../state/drafts';
import { Age } from '../ui/Age';
import { Button } from '../ui/Button';
import { AreaField, Form } from '../ui/Form';
import { Markdown } from '../ui/Markdown';
import { Empty, Loading, Note, ProblemNote } from '../ui/Note';
import { useAction, useLoad } from '../ui/hooks';
import { useCanAdvance, useTask } from './feed';

interface Draft {
  text: string;
  /** The revision that the edit began from. */
  revision: number;
}

interface EditorProps {
  draft: Draft;
  current?: TaskPlan;
  onChange: ChangeDraft<Draft>;
}

function Editor({ draft, current, onChange }: EditorProps) {
  const { task, feed } = useTask();
  const editable = useCanAdvance('update_task_plan');
  const action = useAction();
  const overtaken = current && current.revision > draft.revision && !action.busy;

  /** Slipway refuses this unless the plan is still at the revision that it is meant to replace. */
  async function save(revision: number) {
    const request = { task_id: task.id, text: draft.text };
    try {
      const saved = await (revision
        ? call('update_task_plan', { ...request, revision })
        : call('create_task_plan', request));
      onChange((latest) =>
        latest && latest.text !== draft.text ? { ...latest, revision: saved.revision } : undefined,
      );
    } finally {
      await feed.refresh();
    }
  }

  return (
    <Form onSubmit={() => action.run(() => save(draft.revision))}>
      <AreaField
        label="Plan, in Markdown"
        class="mono"
        rows={16}
        value={draft.text}
        onInput={(event) => onChange(() => ({ ...draft, text: event.currentTarget.value }))}
        required
      />
      {overtaken && (
        <Note>
          {current.author} changed the plan while you were editing. This is their version:
          <Markdown text={current.text ?? ''} />
        </Note>
      )}
      <ProblemNote problem={action.problem} />
      <div class="actions">
        <Button
          type="submit"
          look="primary"
          disabled={overtaken || !editable}
          aria-busy={action.busy}
        >
          Save plan
        </Button>
        <Button onClick={() => onChange(() => undefined)}>Discard my edit</Button>
        {overtaken && editable && (
          <Button look="danger" onClick={() => action.run(() => save(current.revision))}>
            Replace their version
          </Button>
        )}
      </div>
    </Form>
  );
}

export function PlanTab() {
  const { task } = useTask();
  const editable = useCanAdvance('update_task_plan');
  const [draft, changeDraft] = useDraft<Draft>(`plan ${task.id}`);
  const {
    data: plan,
    problem,
    reload,
  } = useLoad(
    async (signal) =>
      task.plan_revision ? call('get_task_plan', { task_id: task.id }, signal) : undefined,
    [task.plan_revision],
  );
  const edit = () => changeDraft(() => ({ text: plan?.text ?? '', revision: plan?.revision ?? 0 }));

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
      {draft && <Editor draft={draft} current={plan} onChange={changeDraft} />}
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
