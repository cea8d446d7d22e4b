export interface Ordered {
  id?: string;
  /** Ids. One that no task has holds nothing up. */
  after: string[];
}

/** The tasks in their given order, but each after those that it depends on. `circle` is told of one that cannot be. */
export function inOrder<Task extends Ordered>(tasks: Task[], circle: (task: Task) => never): Task[] {
  const byId = new Map(tasks.toReversed().map((task) => [task.id, task]));
  const placed = new Set<Task>();
  const waiting = new Set<Task>();
  const place = (task: Task | undefined): void => {
    if (!task || placed.has(task)) return;
    if (waiting.has(task)) circle(task);
    waiting.add(task);
    for (const id of task.after) if (id !== task.id) place(byId.get(id));
    placed.add(task);
  };
  for (const task of tasks) place(task);
  return [...placed];
}

export const CIRCLE = "this task depends on one that depends on it. Take one of these dependencies out.";
