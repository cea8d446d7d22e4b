import type { Fail } from "./lines.ts";
import { itemOf, type List, type Section, withAncestors } from "./outline.ts";
import { isAside, isPhase, roleOf, roleOfList } from "./sections.ts";
import { type Task, tasksOfLists } from "./tasks.ts";
import { isImperative, most } from "./titles.ts";

// Compares the tasks that were found with the rest of the file. A list that breaks the file's own pattern is refused.

const isOpen = ({ isFinished, isLeftOut }: Task): boolean => !isFinished && !isLeftOut;
const hasBox = ({ line }: Task): boolean => itemOf(line)?.box !== undefined;
const areInstructions = (tasks: Task[]): boolean => most(tasks, ({ words }) => isImperative(words));
const phaseOf = (section: Section | undefined): Section | undefined => withAncestors(section).find(isPhase);

/** The first open item of a phase that gives no task, while the phases beside it do. */
function inEmptyPhase(unread: List[], tasks: Task[]): Task | undefined {
  const filled = new Set(tasks.flatMap(({ section }) => withAncestors(section).filter(isPhase)));
  const parents = new Set([...filled].map(({ parent }) => parent));
  // Beside checkboxes that a tool has numbered, a plain list is a remark unless it gives instructions.
  const areTyped = most(tasks, (task) => hasBox(task) && task.line.rowId === undefined);
  return unread
    .filter(({ section }) =>
      withAncestors(section).some((each) => parents.has(each.parent) && isPhase(each) && !filled.has(each)),
    )
    .map((list) => tasksOfLists([list]))
    .filter((items) => !areTyped || areInstructions(items))
    .flat()
    .find(isOpen);
}

/** The first open item under "Steps", if the tasks are headings that only their numbers make look like steps. */
function inRivalList(unread: List[], tasks: Task[]): Task | undefined {
  const isGuess = ({ line, kind, section }: Task): boolean => !!line.heading && !kind && roleOf(section) !== "tasks";
  if (!most(tasks, isGuess) || areInstructions(tasks)) return undefined;
  const isPlan = (list: List): boolean => roleOf(list.section) === "tasks" && !/\bnext\b/i.test(list.section.title);
  return tasksOfLists(unread.filter(isPlan)).find(isOpen);
}

/**
 * The first open task of a section whose items lack the mark that most tasks have. Such a section holds tasks only if
 * its heading says so, or if its items are instructions.
 */
function firstUnlike(tasks: Task[], hasMark: (task: Task) => boolean): Task | undefined {
  const marked = new Set(tasks.filter(hasMark).map(({ section }) => section));
  const others = tasks.filter(
    ({ section }) => !marked.has(section) && !phaseOf(section) && roleOf(section) !== "tasks",
  );
  return marked.size === 0 || areInstructions(others) ? undefined : others.find(isOpen);
}

export function refuseDoubts(sections: Section[], tasks: Task[], fail: Fail): void {
  const used = new Set(tasks.flatMap(({ line, body }) => [line, ...body]));
  const unread = sections
    .flatMap(({ lists }) => lists)
    .filter((list) => !isAside(roleOfList(list)) && !list.items.some(({ line }) => used.has(line)));
  const refuse = (task: Task | undefined, question: string): void => task && fail(task.line, question);
  refuse(
    inEmptyPhase(unread, tasks),
    'is this a step? Other phases have tasks. Write it as they do, or move it under "Notes".',
  );
  refuse(
    inRivalList(unread, tasks),
    `are the steps in this list, or the headings from line ${tasks[0]?.line.number}? Write all steps in one way.`,
  );
  refuse(
    firstUnlike(tasks, hasBox),
    'is this a step? Other steps have checkboxes. Begin it with "- [ ]", or move it under "Notes".',
  );
  const hasId = ({ id, line }: Task): boolean => id !== undefined || line.rowId !== undefined;
  if (most(tasks, hasId))
    refuse(
      firstUnlike(tasks, hasId),
      'is this a step or a criterion? Other steps have ids. Give it one, or move it under "Acceptance criteria".',
    );
}
