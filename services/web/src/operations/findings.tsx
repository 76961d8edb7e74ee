// What is wrong, in sentences, the gravest first.
import type { Control, IncidentList, QueueList } from '@schema';
import type { ComponentChildren } from 'preact';

import { Link } from '../ui/Link';
import { clockTime, duration } from '../ui/duration';
import { capitalise, count } from '../ui/wording';
import { incidentTitle } from './Incidents';
import { Resume, pauseTitle } from './Pauses';
import { Attribution, figure, replicaName } from './parts';
import { type QueueFeed, type QueueGroup, isTroubled, sumOf } from './queues';

export interface Finding {
  key: string;
  title: string;
  about: ComponentChildren;
  action?: ComponentChildren;
}

/** Findings of one kind, and their part of the headline. */
export interface Concern {
  phrase: string;
  tone: 'failed' | 'attention';
  findings: Finding[];
}

const NEEDED = {
  'workflow-engine': 'Without one, no task changes and launchers cannot report.',
  launcher: 'Without one, no agent runs.',
  'error-projector': 'Without one, incidents are out of date and no webhook is sent.',
};

function go(path: string, words: string) {
  return (
    <Link href={`/operations/${path}`} class="button">
      {words}
    </Link>
  );
}

function counted(findings: unknown[], noun: string): string {
  return `${count(findings.length, noun)} ${findings.length === 1 ? 'is' : 'are'}`;
}

/** What makes all else on the page out of date. */
export function outageOf({ list, problem, readAtMs }: QueueFeed) {
  if (problem) {
    return {
      title: 'Slipway does not answer',
      about: `${capitalise(problem.detail)}. What you see is from ${clockTime(readAtMs)}. This page keeps trying.`,
    };
  }
  return list?.database_reachable === false
    ? {
        title: 'PostgreSQL is down',
        about: `Nothing launches and no control works until ${replicaName({ service: 'gateway', instance: list.gateway })} reaches it again. Only that gateway's own queues are current.`,
      }
    : undefined;
}

function missingServices({ replicas }: QueueList): Concern[] {
  return Object.entries(NEEDED)
    .filter(([service]) => !replicas.some((one) => one.service === service && !one.stale))
    .map(([service, about]) => ({
      phrase: `no ${service} is reporting`,
      tone: 'failed',
      findings: [{ key: service, title: `No ${service} is reporting`, about }],
    }));
}

function staleReplicas({ replicas }: QueueList): Concern {
  const findings = replicas
    .filter(({ stale }) => stale)
    .map(({ service, instance, report_age_ms: ageMs }) => ({
      key: `${service} ${instance}`,
      title: `No report from ${replicaName({ service, instance })} for ${duration(ageMs)}`,
      about: 'It may be frozen, cut off or dead. What its queues hold now is unknown.',
    }));
  return { phrase: `${counted(findings, 'replica')} stale`, tone: 'failed', findings };
}

function troubledQueues(groups: QueueGroup[]): Concern {
  const troubled = groups.filter(({ replicas }) => replicas.some(isTroubled));
  const findings = troubled.map(({ key, replicas }) => {
    const affected = replicas.filter(isTroubled);
    const queue = sumOf(affected);
    const owner = affected.length > 1 ? count(affected.length, queue.service ?? '') : undefined;
    const place = queue.shared ? '' : ` of ${owner ?? replicaName(queue)}`;
    const sinceMs = Date.parse(queue.measured_at ?? '') - queue.oldest_age_ms;
    const wait = `, the oldest since ${clockTime(sinceMs)} (${duration(queue.oldest_age_ms)})`;
    const refusals = ` It refuses ${figure(queue.refused_per_second)} a second.`;
    return {
      key,
      title: `${figure(queue.depth)} waiting in ${queue.queue}${place}${queue.depth ? wait : ''}`,
      about: `${queue.waits_for}${queue.refused_per_second ? refusals : ''}`,
      action: go(`queues/${key}`, queue.has_tasks ? 'See the tasks' : 'See the queue'),
    };
  });
  const isFull = troubled.some(({ replicas }) => replicas.some(({ status }) => status === 'full'));
  const phrase = `${counted(findings, 'queue')} backed up`;
  return { phrase, tone: isFull ? 'failed' : 'attention', findings };
}

function openIncidents(list?: IncidentList): Concern {
  const findings = (list?.incidents ?? []).map((incident) => ({
    key: incident.id,
    title: `${count(incident.active_count, 'failure')} since ${clockTime(incident.first_occurred_at)}. ${incidentTitle(incident)}`,
    about: capitalise(incident.message),
    action: go(`incidents/${incident.id}`, 'See the incident'),
  }));
  const phrase = `${list?.next_cursor ? 'over ' : ''}${counted(findings, 'incident')} open`;
  return { phrase, tone: 'failed', findings };
}

function pauses(controls: Control[]): Concern {
  const held = controls.filter(({ action }) => action === 'pause');
  const findings = held.map((control) => ({
    key: control.id,
    title: pauseTitle(control),
    about: <Attribution control={control} />,
    action: <Resume control={control} />,
  }));
  const extent = held.some((control) => !control.workspace_id) ? 'all' : 'some';
  return { phrase: `${extent} launches are paused`, tone: 'attention', findings };
}

function drains(controls: Control[]): Concern {
  const findings = controls
    .filter(({ action }) => action === 'drain')
    .map((control) => ({
      key: control.id,
      title: `${capitalise(control.target)} is draining`,
      about: <Attribution control={control} />,
      action: go(`launchers/${control.launcher_id}`, 'See the drain'),
    }));
  return { phrase: `${counted(findings, 'launcher')} draining`, tone: 'attention', findings };
}

export function concernsOf(feed: QueueFeed, incidents?: IncidentList, controls: Control[] = []) {
  const { list, groups } = feed;
  const all =
    !list || outageOf(feed)
      ? [troubledQueues(groups)]
      : [
          ...missingServices(list),
          staleReplicas(list),
          troubledQueues(groups),
          openIncidents(incidents),
          pauses(controls),
          drains(controls),
        ];
  return all.filter(({ findings }) => findings.length > 0);
}
