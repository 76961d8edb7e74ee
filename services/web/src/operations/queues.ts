// Follows the queues: each one summed over its replicas, and its last five minutes.
import type { Problem, Queue, QueueList } from '@schema';
import { createContext } from 'preact';
import { useContext, useMemo } from 'preact/hooks';

import { call } from '../api/client';
import { usePoll } from '../ui/polling';

const REST_MS = 1000;
const KEPT_S = 300;
/** A plot has a gap where no reading came for this long, as while the tab was hidden. */
const GAP_S = 12;
const RECENT_S = 60;

const WORST_FIRST: Queue['status'][] = ['stale', 'full', 'backed_up', 'ok'];

export interface Sample {
  timeS: number;
  /** Absent while nothing is known. */
  sum?: Queue;
}

/** One queue of one service, however many replicas have it. */
export interface QueueGroup {
  key: string;
  sum: Queue;
  /** Worst first. */
  replicas: Queue[];
  staleCount: number;
  samples: Sample[];
}

export interface QueueFeed {
  list?: QueueList;
  problem?: Problem;
  readAtMs?: number;
  /** Worst first. */
  groups: QueueGroup[];
}

/** It outlasts the page, so that the plots are still there after a look at a task. */
const samplesByKey = new Map<string, Sample[]>();

export function isTroubled({ status }: Queue): boolean {
  return status === 'full' || status === 'backed_up';
}

/** The first queue must be the worst. */
export function sumOf(queues: Queue[]): Queue {
  const current = queues.filter(({ status }) => status !== 'stale');
  const total = (among: Queue[], read: (queue: Queue) => number) =>
    among.reduce((sum, queue) => sum + (read(queue) || 0), 0);
  return {
    ...(queues[0] as Queue),
    depth: total(queues, (queue) => queue.depth),
    capacity: total(queues, (queue) => queue.capacity ?? 0),
    refused: total(queues, (queue) => queue.refused),
    oldest_age_ms: Math.max(...queues.map((queue) => queue.oldest_age_ms)),
    in_per_second: total(current, (queue) => queue.in_per_second),
    out_per_second: total(current, (queue) => queue.out_per_second),
    refused_per_second: total(current, (queue) => queue.refused_per_second),
  };
}

/** Items that pass within a second do not count, so that rows do not trade places all the time. */
function compareGroups({ sum: left, key }: QueueGroup, { sum: right, key: other }: QueueGroup) {
  const rank = (queue: Queue) => WORST_FIRST.indexOf(queue.status);
  const waitMs = (queue: Queue) => (queue.oldest_age_ms > REST_MS ? queue.oldest_age_ms : 0);
  return rank(left) - rank(right) || waitMs(right) - waitMs(left) || key.localeCompare(other);
}

function groupsOf(queues: Queue[]): QueueGroup[] {
  const byKey = new Map<string, Queue[]>();
  for (const queue of queues) {
    const key = `${queue.service}.${queue.queue}`;
    byKey.set(key, [...(byKey.get(key) ?? []), queue]);
  }
  const groups = [...byKey].map(([key, replicas]) => ({
    key,
    replicas,
    sum: sumOf(replicas),
    staleCount: replicas.filter(({ status }) => status === 'stale').length,
    samples: samplesByKey.get(key) ?? [],
  }));
  return groups.sort(compareGroups);
}

function record(list: QueueList, timeS: number) {
  for (const { key, sum, replicas, staleCount, samples } of groupsOf(list.queues)) {
    const kept = samples.filter((sample) => sample.timeS > timeS - KEPT_S);
    const lastS = kept.at(-1)?.timeS ?? timeS;
    if (timeS - lastS > GAP_S) {
      kept.push({ timeS: lastS + 1 });
    }
    samplesByKey.set(key, [
      ...kept,
      { timeS, sum: staleCount < replicas.length ? sum : undefined },
    ]);
  }
}

async function readQueues(signal: AbortSignal) {
  const list = await call('list_queues', {}, signal);
  const readAtMs = Date.now();
  record(list, readAtMs / 1000);
  return { list, readAtMs };
}

export function useQueueFeed(): QueueFeed {
  const { data, problem } = usePoll(readQueues, [], REST_MS);
  return useMemo(() => {
    const queues = data?.list.queues ?? [];
    const outdated = (queue: Queue): Queue => ({ ...queue, status: 'stale' });
    return { ...data, problem, groups: groupsOf(problem ? queues.map(outdated) : queues) };
  }, [data, problem]);
}

export const QueueContext = createContext<QueueFeed>({ groups: [] });

export function useQueues(): QueueFeed {
  return useContext(QueueContext);
}

/** Whether it is sound, and nothing has lingered in it lately. */
export function isQuiet({ sum, samples }: QueueGroup): boolean {
  const sinceS = Date.now() / 1000 - RECENT_S;
  const holds = (queue?: Queue) => queue && queue.oldest_age_ms > REST_MS;
  return sum.status === 'ok' && !samples.some((one) => one.timeS > sinceS && holds(one.sum));
}
