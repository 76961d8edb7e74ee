// Follows one task: its state, and the entries of its transcript.
import type { Message, Operations, Problem, Task, TaskRepository } from '@schema';
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

import { call, problemOf } from '../api/client';
import { watch } from '../api/events';
import { type Catalog, byId, useCatalog } from '../state/catalog';
import { Store } from '../state/store';

export interface TaskState {
  task?: Task;
  problem?: Problem;
  /** Something to tell the user that outlives the control which caused it. */
  notice?: string;
}

export class TaskFeed extends Store<TaskState> {
  readonly entries = new Store<Message | undefined>(undefined);
  #lastSeq = 0;
  #stopWatching?: () => void;
  #stopped = false;

  constructor(readonly id: string) {
    super({});
  }

  /** Reads the task, and follows it from there if that has not begun. Says if it could. */
  async refresh(): Promise<boolean> {
    try {
      const task = await call('get_task', { task_id: this.id });
      this.take(task);
      if (!this.#stopWatching && !this.#stopped) {
        this.#lastSeq = task.last_message_seq;
        this.#stopWatching = watch(
          () => ({ task_id: this.id, after: this.#lastSeq, workspace_id: task.workspace_id }),
          (event, data) => this.#onEvent(event, data),
        );
      }
      return true;
    } catch (error) {
      this.set({ ...this.value, problem: problemOf(error) });
      return false;
    }
  }

  stop(): void {
    this.#stopped = true;
    this.#stopWatching?.();
  }

  /** Replies and events may overtake each other, so the highest revision stays. */
  take(task: Task): void {
    if (task.revision >= (this.value.task?.revision ?? 0)) {
      this.set({ task, notice: this.value.notice });
    }
  }

  tell(notice?: string): void {
    this.set({ ...this.value, notice });
  }

  #onEvent(event: string, data: string) {
    if (event === 'task') {
      this.take(JSON.parse(data) as Task);
    } else if (event === 'message') {
      const entry = JSON.parse(data) as Message;
      this.#lastSeq = entry.seq;
      this.entries.set(entry);
    } else if (event === 'deleted') {
      this.stop();
      this.set({ problem: { status: 404, code: 'not_found' } });
    }
  }
}

interface OpenTask {
  task: Task;
  feed: TaskFeed;
}

export const TaskContext = createContext<OpenTask | undefined>(undefined);

export function useTask(): OpenTask {
  return useContext(TaskContext) as OpenTask;
}

/** Whether to offer an operation that an archived task refuses. */
export function useCanAdvance(operation: keyof Operations): boolean {
  const { task } = useTask();
  return useCatalog().can(operation) && !task.archived_at;
}

export function repositoryName(catalog: Catalog, row: TaskRepository): string {
  return byId(catalog.repositories, row.repository_id)?.name ?? 'Repository';
}
