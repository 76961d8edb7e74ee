// It must work without the catalog, which cannot be read while PostgreSQL is down.
import './styles';

import { Link } from '../ui/Link';
import { Empty, Loading, ProblemNote } from '../ui/Note';
import { SectionNav } from '../ui/SectionNav';
import { useTitle } from '../ui/hooks';
import { pollNow } from '../ui/polling';
import { Controls } from './Controls';
import { IncidentPage, Incidents } from './Incidents';
import { LauncherPage, Launchers } from './Launchers';
import { Overview } from './Overview';
import { QueuePage } from './QueuePage';
import { WebhookPage, Webhooks } from './Webhooks';
import { outageOf } from './findings';
import { QueueContext, useQueueFeed } from './queues';

const SECTIONS = [
  { path: 'queues', name: 'Overview', List: Overview, Item: QueuePage },
  { path: 'incidents', name: 'Incidents', List: Incidents, Item: IncidentPage },
  { path: 'launchers', name: 'Launchers', List: Launchers, Item: LauncherPage },
  { path: 'controls', name: 'Controls', List: Controls, Item: Controls },
  { path: 'webhooks', name: 'Webhooks', List: Webhooks, Item: WebhookPage },
] as const;

function Refusal() {
  return (
    <main class="centred">
      <Empty icon="shield" title="Operations is for operators">
        <p>
          It shows every workspace, so it needs the operator's token or an on-call one. If a task of
          yours is slow, its Timeline tab shows why.
        </p>
        <Link href="/" class="button">
          Back to the board
        </Link>
      </Empty>
    </main>
  );
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function OperationsPage({ section, item }: { section: string; item: string }) {
  const feed = useQueueFeed();
  const current = SECTIONS.find(({ path }) => path === section) ?? SECTIONS[0];
  useTitle(`${current.name} · Operations`);
  if (feed.problem?.status === 403) {
    return <Refusal />;
  }
  if (!feed.list) {
    return (
      <main class="centred">
        {feed.problem ? <ProblemNote problem={feed.problem} onRetry={pollNow} /> : <Loading />}
      </main>
    );
  }
  // The overview has it as its headline.
  const outage = (item || current !== SECTIONS[0]) && outageOf(feed);
  return (
    <main class="settings operations">
      <SectionNav
        label="Operations"
        root="/operations"
        sections={SECTIONS}
        currentPath={current.path}
      />
      <div key={`${current.path}/${item}`} class="page wide" tabIndex={0}>
        {outage && (
          <div class="callout tone-failed" role="alert">
            <strong>{outage.title}</strong>
            {outage.about}
          </div>
        )}
        <QueueContext.Provider value={feed}>
          {item ? <current.Item id={decode(item)} /> : <current.List />}
        </QueueContext.Provider>
      </div>
    </main>
  );
}
