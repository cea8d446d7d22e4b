import { countUpTo } from "../../../base/lists.ts";

interface Ordered {
  id?: string | null;
  /** The ids of the tasks that must come first. An unknown id is ignored. */
  after: string[];
}

/** A task with its place in the list, the tasks that it still waits for, and the tasks that wait for it. */
type Entry<T> = { task: T; index: number; needs: Set<Entry<T>>; dependants: Set<Entry<T>> };

/** Each task that is left waits for another, so following the dependencies leads into a cycle. */
function inCycle<T>(entries: Entry<T>[]): T {
  const seen = new Set<Entry<T> | undefined>();
  let entry = entries.find(({ needs }) => needs.size > 0);
  while (!seen.has(entry)) {
    seen.add(entry);
    [entry] = entry?.needs ?? [];
  }
  return entry?.task as T;
}

/** Always takes the first task whose dependencies are placed, as Task Master does. Calls `onCycle` if there is none. */
export function inOrder<T extends Ordered>(tasks: T[], onCycle: (task: T) => never): T[] {
  const entries = tasks.map((task, index): Entry<T> => ({ task, index, needs: new Set(), dependants: new Set() }));
  const byId = new Map(entries.toReversed().map((entry) => [entry.task.id, entry]));
  for (const entry of entries) {
    entry.needs = new Set(entry.task.after.flatMap((id) => (id !== entry.task.id && byId.get(id)) || []));
    for (const needed of entry.needs) needed.dependants.add(entry);
  }
  // The ready tasks are kept in reverse order, so that the first task is taken from the end in constant time.
  const ready = entries.filter(({ needs }) => needs.size === 0).reverse();
  const rank = ({ index }: Entry<T>): number => -index;
  return tasks.map(() => {
    const next = ready.pop() ?? onCycle(inCycle(entries));
    for (const entry of next.dependants) {
      entry.needs.delete(next);
      if (entry.needs.size === 0) ready.splice(countUpTo(ready, rank(entry), rank), 0, entry);
    }
    return next.task;
  });
}

export const CYCLE = "this task is in a cycle of dependencies. Remove one of them.";
