import type { Incident, IncidentRetry, RetryOutcome } from '@schema';
import { useRef } from 'preact/hooks';

import { call, newRequestKey } from '../api/client';
import { Status, type StatusProps } from '../task/Status';
import { Age } from '../ui/Age';
import { CheckField, TextField, type Values } from '../ui/Form';
import { ProblemNote } from '../ui/Note';
import { Row } from '../ui/Rows';
import { useLoad } from '../ui/hooks';
import { usePoll } from '../ui/polling';
import { count, inWords, shortId } from '../ui/wording';
import { Act, RowLink, Section, figure, usePaged } from './parts';

const PROGRESS_REST_MS = 1000;

/** In the order of the progress bar. A retry counts each under its name and `_count`. */
const FATES = {
  recovered: { tone: 'done', icon: 'done', words: 'Recovered' },
  failed_again: { tone: 'failed', icon: 'alert', words: 'Failed again' },
  skipped: { tone: 'attention', icon: 'info', words: 'Skipped' },
  stale: { tone: 'idle', icon: 'idle', words: 'Already changed' },
  interrupted: { tone: 'idle', icon: 'stop', words: 'Interrupted' },
  recovering: { tone: 'working', icon: 'spinner', words: 'Recovering' },
  pending: { tone: 'idle', icon: 'clock', words: 'Not sent yet' },
} satisfies Record<string, StatusProps>;

type Fate = keyof typeof FATES;

const REASONS: Partial<Record<string, string>> = {
  needs_branch: 'Someone must choose its base branch: open the task.',
  needs_decision: 'A retry cannot help it: open the task to decide.',
  delivery_uncertain: 'Its agent may have the prompt already.',
  no_answer: "No engine answered. The task's history tells whether the retry was taken.",
  cancelled: 'The retry was stopped first.',
};

interface RetryProps {
  incident: Incident;
  onBegun: (retry: IncidentRetry) => void;
}

export function Retry({ incident, onBegun }: RetryProps) {
  const requestKey = useRef(newRequestKey());
  async function begin(values: Values) {
    const retry = await call('retry_incident', {
      id: incident.id,
      rate_per_s: values.number('rate'),
      resend_uncertain: values.checked('uncertain'),
      external_id: requestKey.current,
    });
    requestKey.current = newRequestKey();
    onBegun(retry);
  }
  return (
    <Act
      label={`Retry ${count(incident.active_count, 'failure')}`}
      verb="Retry"
      button={{ look: 'primary', icon: 'refresh', children: 'Retry all' }}
      onSubmit={begin}
    >
      <p>
        Repair the cause first. Each task is retried once, oldest first, even if you close this
        page. One that needs a branch or a decision is skipped.
      </p>
      <TextField
        label="Retries a second"
        name="rate"
        type="number"
        min={1}
        max={1000}
        defaultValue="10"
        required
        autofocus
      />
      {incident.cause === 'delivery_uncertain' && (
        <CheckField
          label="Send the prompts again, though agents may get them twice"
          name="uncertain"
        />
      )}
    </Act>
  );
}

function OutcomeRow({
  outcome: { task_id: id = '', outcome, reason, result },
}: {
  outcome: RetryOutcome;
}) {
  const { data: task } = useLoad((signal) => call('get_task', { task_id: id }, signal), []);
  const fate = outcome === 'accepted' ? result : outcome;
  return (
    <Row
      name={<RowLink href={`/tasks/${id}`}>{task?.title ?? `Task ${shortId(id)}`}</RowLink>}
      about={reason && (REASONS[reason] ?? inWords(reason))}
    >
      <Status {...FATES[fate ?? 'pending']} />
    </Row>
  );
}

function Progress({ retry }: { retry: IncidentRetry }) {
  const parts = Object.entries(FATES)
    .map(([fate, status]) => ({ fate, status, size: retry[`${fate as Fate}_count`] }))
    .filter(({ size }) => size > 0);
  return (
    <div class="callout">
      <div class="section-head wraps">
        <div class="grow">
          <strong role="status">
            {figure(retry.recovered_count)} of {figure(retry.total_count)} recovered
          </strong>
          <p class="muted">
            By {retry.created_by} <Age of={retry.created_at} />, at {figure(retry.rate_per_s)} a
            second{retry.state === 'cancelled' && ', and then stopped'}.
          </p>
        </div>
        {retry.state === 'sending' && (
          <Act
            label="Stop the retry"
            verb="Stop"
            button={{ children: 'Stop the retry' }}
            onSubmit={() => call('cancel_incident_retry', { id: retry.id })}
          >
            <p>What has been sent goes on. The other tasks stay failed.</p>
          </Act>
        )}
      </div>
      <div class="track">
        {parts.map(({ fate, status, size }) => (
          <span
            key={fate}
            class={fate === 'pending' ? 'gap' : `tone-${status.tone}`}
            style={{ flexGrow: size }}
          />
        ))}
      </div>
      <div class="task-facts tally">
        {parts.map(({ fate, status, size }) => (
          <Status key={fate} {...status} words={`${figure(size)} ${status.words.toLowerCase()}`} />
        ))}
      </div>
    </div>
  );
}

export function RetryReport({ id }: { id: string }) {
  const { data: retry, problem } = usePoll(
    (signal) => call('get_incident_retry', { id }, signal),
    [],
    PROGRESS_REST_MS,
    (latest) => latest.pending_count + latest.recovering_count === 0,
  );
  const { data, foot } = usePaged((page, signal) =>
    call('list_retry_outcomes', { ...page, id }, signal),
  );
  return (
    <Section title="Retry">
      {retry && <Progress retry={retry} />}
      <ul class="rows">
        {data?.outcomes.map((outcome) => (
          <OutcomeRow key={outcome.stamp} outcome={outcome} />
        ))}
      </ul>
      {problem ? <ProblemNote problem={problem} /> : foot}
    </Section>
  );
}
