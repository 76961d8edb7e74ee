import type { Webhook, WebhookDelivery } from '@schema';
import { useContext, useState } from 'preact/hooks';

import { call } from '../api/client';
import { CatalogContext } from '../state/catalog';
import { navigate } from '../state/router';
import { Status, type StatusProps } from '../task/Status';
import { Age } from '../ui/Age';
import { Button } from '../ui/Button';
import { Form, SelectField, TextField } from '../ui/Form';
import { Hint } from '../ui/Hint';
import { Empty, Note, ProblemNote } from '../ui/Note';
import { Heading, Row } from '../ui/Rows';
import { clockTime } from '../ui/duration';
import { useAction } from '../ui/hooks';
import { pollNow, usePoll } from '../ui/polling';
import { capitalise, count, shortId } from '../ui/wording';
import { QueueRow } from './QueueRow';
import { PAGE_SIZE, RowLink, Section, usePaged } from './parts';
import { useQueues } from './queues';

/** Each one shown has a read of its own. */
const WEBHOOKS_A_PAGE = 8;
const HEALTH_REST_MS = 5000;

const FILTERS = [
  { id: 'pending', name: 'Pending' },
  { id: 'abandoned', name: 'Abandoned' },
  { id: 'delivered', name: 'Delivered' },
];

const FAILING: StatusProps = { tone: 'failed', icon: 'alert', words: 'Failing' };
const STATUSES = {
  pending: { tone: 'idle', icon: 'clock', words: 'Pending' },
  delivered: { tone: 'done', icon: 'done', words: 'Delivered' },
  abandoned: { ...FAILING, words: 'Abandoned' },
} satisfies Record<string, StatusProps>;

function hasFailed({ status, last_error: error }: WebhookDelivery): boolean {
  return status === 'abandoned' || (status === 'pending' && Boolean(error));
}

function addressOf(name: string): string {
  return `/operations/webhooks/${encodeURIComponent(name)}`;
}

function WebhookRow({ webhook: { id, name, disabled } }: { webhook: Webhook }) {
  const { data } = usePoll(
    (signal) => call('list_webhook_deliveries', { id, limit: PAGE_SIZE }, signal),
    [],
    HEALTH_REST_MS,
  );
  const latest = data?.deliveries ?? [];
  const failed = latest.filter(hasFailed);
  const health = failed[0]
    ? `${count(failed.length, 'recent event')} failed: ${failed[0].last_error}`
    : 'No recent event failed.';
  return (
    <Row
      name={<RowLink href={addressOf(name)}>{name}</RowLink>}
      tags={[disabled && 'Disabled: its deliveries wait']}
      about={data && (latest.length > 0 ? health : 'It has had no delivery lately.')}
    >
      {failed.length > 0 && <Status {...FAILING} />}
    </Row>
  );
}

function WebhookList() {
  const { data, foot } = usePaged((page, signal) => call('list_webhooks', page, signal), {
    limit: WEBHOOKS_A_PAGE,
    restMs: HEALTH_REST_MS,
  });
  return (
    <>
      {data?.webhooks.length === 0 && (
        <Empty icon="reply" title="No webhooks yet">
          <p>
            <Hint text="Add one with `slipway webhook add NAME URL`." />
          </p>
        </Empty>
      )}
      <ul class="rows">
        {data?.webhooks.map((webhook) => (
          <WebhookRow key={webhook.id} webhook={webhook} />
        ))}
      </ul>
      {foot}
    </>
  );
}

function LookUp() {
  return (
    <Form onSubmit={(values) => navigate(addressOf(values.text('name')))}>
      <TextField
        label="Webhook's name"
        name="name"
        hint="Only the operator can list webhooks. You can open any by its name."
        required
      />
      <div class="actions">
        <Button type="submit">Show its deliveries</Button>
      </div>
    </Form>
  );
}

export function Webhooks() {
  const catalog = useContext(CatalogContext);
  const group = useQueues().groups.find(({ sum }) => sum.queue === 'webhooks');
  return (
    <>
      <Heading title="Webhooks" about="Events on their way to your other systems." />
      <ul class="rows">{group && <QueueRow group={group} />}</ul>
      <Section title="Receivers">
        {catalog && (catalog.can('list_webhooks') ? <WebhookList /> : <LookUp />)}
      </Section>
    </>
  );
}

interface DeliveriesProps {
  name: string;
  status?: WebhookDelivery['status'];
  onResend: (deliveryId: string) => void;
}

function Deliveries({ name, status, onResend }: DeliveriesProps) {
  const { data, foot } = usePaged((page, signal) =>
    call('list_webhook_deliveries', { ...page, id: name, status }, signal),
  );
  return (
    <>
      {data?.deliveries.length === 0 && <p class="muted">There is no such delivery.</p>}
      <ul class="rows">
        {data?.deliveries.map((delivery) => {
          const { id, event, attempts, last_error: error, status: state = 'pending' } = delivery;
          const taskId = delivery.data?.task_id;
          const isRetried = state === 'pending' && error;
          return (
            <li key={id} class="row">
              <div class="grow">
                <div class="row-title">
                  <strong>{event}</strong>
                  {taskId && <RowLink href={`/tasks/${taskId}`}>Task {shortId(taskId)}</RowLink>}
                  <Status {...(isRetried ? FAILING : STATUSES[state])} />
                  <Age of={delivery.created_at} />
                </div>
                <p class="muted">
                  {count(attempts, 'attempt')}
                  {isRetried && `, the next at ${clockTime(delivery.next_attempt_at)}`}.{' '}
                  {hasFailed(delivery) && capitalise(error)}
                </p>
              </div>
              {hasFailed(delivery) && <Button onClick={() => onResend(id)}>Resend</Button>}
            </li>
          );
        })}
      </ul>
      {foot}
    </>
  );
}

export function WebhookPage({ id: name }: { id: string }) {
  const [status, setStatus] = useState('');
  const [news, setNews] = useState('');
  const action = useAction();
  const act = (work: () => Promise<string>) => {
    setNews('');
    action.run(() => work().then(setNews).then(pollNow));
  };
  const resend = (deliveryId?: string) =>
    act(async () => {
      const reply = await call('resend_webhook', { id: name, delivery_id: deliveryId });
      return `${count(reply.resent_count, 'event')} will be sent again now.`;
    });
  const test = () =>
    act(() => call('test_webhook', { id: name }).then(() => 'A test is on its way.'));
  return (
    <>
      <Heading title={`Webhook: ${name}`} about="Its deliveries, the newest first.">
        <Button onClick={test}>Send a test</Button>
        <Button onClick={() => resend()}>Resend all that failed</Button>
      </Heading>
      <ProblemNote problem={action.problem} />
      {news && <Note>{news}</Note>}
      <div class="actions">
        <SelectField label="Show" choices={FILTERS} none="All deliveries" onChoose={setStatus} />
      </div>
      <Deliveries
        key={status}
        name={name}
        status={(status || undefined) as WebhookDelivery['status']}
        onResend={resend}
      />
    </>
  );
}
