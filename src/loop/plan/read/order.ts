export interface Ordered {
  id?: string | null;
  /** The ids of the tasks that must come first. An unknown id is ignored. */
  after: string[];
}

/** Each task that is left waits for another, so following the dependencies leads into a cycle. */
function inCycle<T>(waiting: Map<T, Set<T>>): T {
  const seen = new Set<T>();
  let [task] = waiting.keys();
  while (!seen.has(task as T)) {
    seen.add(task as T);
    [task] = waiting.get(task as T) ?? [];
  }
  return task as T;
}

/** Always takes the first task whose dependencies are placed, as Task Master does. Calls `onCycle` if there is none. */
export function inOrder<T extends Ordered>(tasks: T[], onCycle: (task: T) => never): T[] {
  const byId = new Map(tasks.toReversed().map((task) => [task.id, task]));
  const needsOf = (task: T): T[] => task.after.flatMap((id) => (id !== task.id && byId.get(id)) || []);
  const waiting = new Map(tasks.map((task) => [task, new Set(needsOf(task))]));
  return tasks.map(() => {
    const next = tasks.find((task) => waiting.get(task)?.size === 0) ?? onCycle(inCycle(waiting));
    waiting.delete(next);
    for (const needs of waiting.values()) needs.delete(next);
    return next;
  });
}

export const CYCLE = "this task is in a cycle of dependencies. Remove one of them.";
