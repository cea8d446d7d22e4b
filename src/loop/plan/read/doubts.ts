import { grouped } from "../../../base/grouped.ts";
import type { Fail } from "./lines.ts";
import { itemOf, type Section, withAncestors } from "./outline.ts";
import { isDone, isFileTitle, phaseOf, roleOf, titleOf } from "./sections.ts";
import { signIn } from "./status.ts";
import { areInstructions, areNumberedBoxes, hasId, isOpen, namesOf, type Task, tasksOfLists } from "./tasks.ts";
import { isStatement, most } from "./titles.ts";

// Looks for signs that a task which was found is no task to do now. The line with the sign is refused.

const bySection = (tasks: Task[]): Task[][] => [
  ...grouped(tasks, ({ section }) => `${section?.line?.number}`).values(),
];
const isInPhase = ({ section }: Task): boolean => phaseOf(section) !== undefined;

/** No phase and no heading such as "Tasks" says that the item is a task. */
const isUnplaced = (task: Task): boolean => !isInPhase(task) && roleOf(task.section) !== "tasks";

/** The first open task of an unplaced section whose items lack the mark of the others, and are no instructions. */
function firstUnlike(tasks: Task[], hasMark: (task: Task) => boolean | undefined): Task | undefined {
  const marked = new Set(tasks.filter(hasMark).map(({ section }) => section));
  const others = tasks.filter((task) => !marked.has(task.section) && isUnplaced(task));
  return marked.size === 0 || areInstructions(others) ? undefined : others.find(isOpen);
}

/** An item with no checkbox, no id and no checkboxes under it. */
const isBare = (task: Task): boolean =>
  !task.hasBox && !hasId(task) && !task.body.some((line) => itemOf(line)?.box !== undefined);

const GOALS = /\b(criteria|metrics|kpis?|gates?|outcomes|targets|questions|principles|rules|guidelines|done when)\b/i;

/** The heading or most of the items say what must be true, and not what to do. */
function areCriteria(items: Task[]): boolean {
  const areStatements = items.length > 1 && most(items, ({ words }) => isStatement(words));
  return areStatements || (GOALS.test(items[0]?.section?.title ?? "") && !areInstructions(items));
}

function firstCriterion(tasks: Task[]): Task | undefined {
  const groups = bySection(tasks.filter((task) => !hasId(task) && isUnplaced(task)));
  return (
    (most(tasks, hasId) ? firstUnlike(tasks, hasId) : undefined) ??
    (most(tasks, isInPhase) && tasks.every(isBare) ? firstUnlike(tasks, isInPhase) : undefined) ??
    groups.find((items) => items.length < tasks.length && items.some(isOpen) && areCriteria(items))?.find(isOpen) ??
    tasks.find((task) => isOpen(task) && task.line.heading && /^\w+ criteria\b/i.test(task.words))
  );
}

/** An open task, or a heading above it, may have a status that the reader did not understand. */
function refuseSigns(open: Task[], fail: Fail): void {
  const above = [...new Set(open.flatMap(({ section }) => withAncestors(section)))];
  const headings = above.filter((each) => !isFileTitle(each) && !isDone(each));
  const advice = 'End the line with "(done)" or "(deferred)", or reword it.';
  for (const { line, typed } of [...headings.map(({ line, title }) => ({ line, typed: title })), ...open]) {
    const sign = signIn(typed);
    if (line && sign) fail(line, `is this still to do? It says "${sign}". ${advice}`);
  }
}

const ORDER = /^(?!.*dependenc).*\b(implementation|execution|recommended|suggested|task|build) (order|sequence)\b/i;

/** A numbered list under a heading such as "Implementation order" must name the tasks or phases in the file's order. */
function refuseOtherOrder(sections: Section[], open: Task[], fail: Fail): void {
  const namesAt = (task: Task): string[] => [task, titleOf(phaseOf(task.section)?.title ?? "")].flatMap(namesOf);
  const places = new Map(open.flatMap((task, at) => namesAt(task).map((name) => [name, at] as const)).reverse());
  const lists = sections.filter(({ title }) => ORDER.test(title)).flatMap((section) => section.lists);
  let last = 0;
  for (const item of tasksOfLists(lists.filter(({ items }) => items[0]?.isNumbered))) {
    const [at = last] = namesOf(item).flatMap((name) => places.get(name) ?? []);
    if (at < last) fail(item.line, "this is not the order of the steps. Move the steps, or delete this list.");
    last = at;
  }
}

export function refuseDoubts(sections: Section[], tasks: Task[], fail: Fail): void {
  const refuse = (task: Task | undefined, question: string): void => task && fail(task.line, question);
  const open = tasks.filter(isOpen);
  const numbered = [tasks, ...bySection(tasks)].filter(areNumberedBoxes).flat();
  const plain = numbered.filter(isBare).find(isOpen) ?? firstUnlike(tasks, ({ hasBox }) => hasBox);
  refuse(plain, 'is this a step? Other steps have checkboxes. Begin it with "- [ ]", or move it under "Notes".');
  refuse(firstCriterion(tasks), 'is this a step or a criterion? Move it under "Tasks" or "Acceptance criteria".');
  refuseSigns(open, fail);
  refuseOtherOrder(sections, open, fail);
}
