export interface Ordered {
  id?: string | null;
  /** The ids of the tasks that must come first. An unknown id is ignored. */
  after: string[];
}

/** Keeps the given order, but moves each task after its dependencies. Calls `onCycle` if that is impossible. */
export function inOrder<T extends Ordered>(tasks: T[], onCycle: (task: T) => never): T[] {
  const byId = new Map(tasks.toReversed().map((task) => [task.id, task]));
  const placed = new Set<T>();
  const waiting = new Set<T>();
  const place = (task: T | undefined): void => {
    if (!task || placed.has(task)) return;
    if (waiting.has(task)) onCycle(task);
    waiting.add(task);
    for (const id of task.after) if (id !== task.id) place(byId.get(id));
    placed.add(task);
  };
  for (const task of tasks) place(task);
  return [...placed];
}

export const CYCLE = "this task is in a cycle of dependencies. Remove one of them.";
