// Keeps the board's columns current. An event only says which columns to read again, so filters,
// counts and places in line are always the server's, and a storm costs a few small reads a second.
import type { Problem, Step, Task, TaskList, Workflow } from '@schema';

import { type Request, call, problemOf } from '../api/client';
import { watch } from '../api/events';
import { byId } from '../state/catalog';
import { Store } from '../state/store';

export const PAGE_SIZE = 30;
const LEAST_REST_MS = 150;
const RETRY_MS = 2000;

export type Filters = Pick<
  Request<'list_tasks'>,
  'search' | 'mine' | 'needs_attention' | 'state' | 'archived'
>;

export interface ColumnPage {
  tasks: Task[];
  total: number;
  /** More tasks may match than `total` says. */
  isLowerBound?: boolean;
  /** Older tasks are still being looked through. */
  scanning?: boolean;
  /** How many of the step's tasks wait for a WIP slot. */
  queued: number;
  /** The cursors that led to this page: none for the newest. */
  trail: string[];
  nextCursor?: string;
}

export interface BoardState {
  pages: Partial<Record<string, ColumnPage>>;
  problem?: Problem;
}

/** The page with the tasks of one more answer. Every earlier page was full. */
function pageWith(list: TaskList, page: ColumnPage): ColumnPage {
  const tasks = [...page.tasks, ...list.tasks];
  const seen = page.trail.length * PAGE_SIZE + tasks.length;
  const uncounted = list.total_is_lower_bound;
  const hasAll = !uncounted && page.trail.length === 0 && seen >= list.total;
  const nextCursor = hasAll ? undefined : list.next_cursor;
  return {
    ...page,
    tasks,
    nextCursor,
    total: uncounted ? seen : list.total,
    isLowerBound: uncounted && Boolean(nextCursor),
    scanning: Boolean(nextCursor) && tasks.length < PAGE_SIZE,
  };
}

export class BoardFeed extends Store<BoardState> {
  readonly steps: Step[];
  readonly #stale = new Set<Step>();
  readonly #trails = new Map<Step, string[]>();
  /** The ids of steps that have come or gone, for which the catalog was asked. */
  readonly #doubted = new Set<string>();
  #filters: Filters = {};
  #reading?: AbortController;
  #rest = 0;
  /** Whether the user waits for the read under way, and so is shown its matches as they are found. */
  #awaited = false;
  #stopped = false;

  constructor(
    readonly workflow: Workflow,
    readonly reloadCatalog: () => void,
  ) {
    super({ pages: {} });
    this.steps = workflow.steps;
  }

  /** Returns the function that stops it. */
  follow(): () => void {
    const stop = watch(
      () => ({}),
      (event, data) => this.#onEvent(event, data),
    );
    return () => {
      this.#stopped = true;
      stop();
      this.#interrupt();
    };
  }

  filter(filters: Filters): void {
    this.#filters = filters;
    this.#trails.clear();
    this.refresh();
  }

  turnPage(step: Step, trail: string[]): void {
    this.#trails.set(step, trail);
    this.refresh();
  }

  /** Reads every column now, which is for what the user did rather than for events. */
  refresh(): void {
    this.#interrupt();
    this.#awaited = true;
    this.#markStale(this.steps);
  }

  #interrupt() {
    clearTimeout(this.#rest);
    this.#reading?.abort();
    this.#reading = undefined;
  }

  #doubt(stepId: string) {
    if (!this.#doubted.has(stepId)) {
      this.#doubted.add(stepId);
      this.reloadCatalog();
    }
  }

  #onEvent(event: string, data: string) {
    const task = JSON.parse(data) as Partial<Task>;
    const stepId = task.workflow_step_id;
    if (stepId && task.workflow_id === this.workflow.id && !byId(this.steps, stepId)) {
      this.#doubt(stepId);
    }
    if (this.#stale.size === this.steps.length) {
      return;
    }
    // Until a read has landed, its column may hold the task without our knowing.
    const mayHold = (page?: ColumnPage) =>
      !page ||
      page.isLowerBound ||
      page.total > page.tasks.length ||
      page.tasks.some(({ id }) => id === task.id);
    const unsure = event === 'reset' || this.#reading;
    this.#markStale(
      this.steps.filter(
        (step) => unsure || step.id === stepId || mayHold(this.value.pages[step.id]),
      ),
    );
  }

  #markStale(steps: Step[]) {
    steps.forEach((step) => this.#stale.add(step));
    if (!this.#stopped && !this.#reading && this.#stale.size > 0) {
      void this.#readStale();
    }
  }

  async #readStale() {
    const { signal } = (this.#reading = new AbortController());
    const steps = [...this.#stale];
    this.#stale.clear();
    const beganMs = performance.now();
    const found: BoardState['pages'] = {};
    const readColumn = async (step: Step) => {
      for await (const page of this.#readColumn(step, signal)) {
        found[step.id] = page;
        // Columns change together, so that no task is shown in two of them.
        if (this.#awaited && !signal.aborted && steps.every(({ id }) => found[id])) {
          this.set({ pages: { ...this.value.pages, ...found } });
        }
      }
    };
    const outcomes = await Promise.allSettled(steps.map(readColumn));
    if (signal.aborted) {
      return;
    }
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    const problem = failure && problemOf(failure.reason);
    this.#awaited = false;
    this.set({ pages: { ...this.value.pages, ...(!problem && found) }, problem });
    // The slower the answers, the longer the rest: a busy server is asked less.
    const restMs = Math.max(LEAST_REST_MS, 2 * (performance.now() - beganMs));
    const resume = () => {
      this.#reading = undefined;
      this.#markStale(problem ? steps : []);
    };
    this.#rest = setTimeout(resume, problem ? RETRY_MS : Math.min(restMs, RETRY_MS));
  }

  /** A step that was deleted is empty until the catalog drops it, and holds up no other. */
  async *#readColumn(step: Step, signal: AbortSignal): AsyncGenerator<ColumnPage> {
    try {
      yield* this.#readPage(step, signal);
    } catch (error) {
      if (problemOf(error).status !== 404) {
        throw error;
      }
      this.#doubt(step.id);
      yield { tasks: [], total: 0, queued: 0, trail: [] };
    }
  }

  /** A request looks through only so many tasks, so a page of rare matches may take several. */
  async *#readPage(step: Step, signal: AbortSignal): AsyncGenerator<ColumnPage> {
    const trail = this.#trails.get(step) ?? [];
    const scope = { workflow_step_id: step.id, brief: true };
    const read = (limit: number, cursor?: string): Promise<TaskList> =>
      call('list_tasks', { ...scope, ...this.#filters, limit, cursor }, signal);
    const [first, line] = await Promise.all([
      read(PAGE_SIZE, trail.at(-1)),
      step.wip_limit > 0
        ? call(
            'list_tasks',
            { ...scope, state: 'queued', waiting_for: 'wip_slot', limit: 1 },
            signal,
          )
        : undefined,
    ]);
    let page = pageWith(first, { tasks: [], total: 0, queued: line?.total ?? 0, trail });
    yield page;
    while (page.scanning) {
      page = pageWith(await read(PAGE_SIZE - page.tasks.length, page.nextCursor), page);
      yield page;
    }
  }
}
