import type { Fail, Line } from "./lines.ts";
import { itemOf, type Section, withAncestors, withDescendants } from "./outline.ts";
import { isAside, isDone, isPhase, isPutOff, roleOf, roleOfList, titleOf } from "./sections.ts";
import { type Task, tasksOfLists } from "./tasks.ts";
import { isImperative, most } from "./titles.ts";

// Compares the tasks that were found with the rest of the file. A line that breaks the file's own pattern is refused.

const isOpen = ({ isFinished, isLeftOut }: Task): boolean => !isFinished && !isLeftOut;
const hasBox = ({ line }: Task): boolean => itemOf(line)?.box !== undefined;
const hasId = ({ id, line }: Task): boolean => id !== undefined || line.rowId !== undefined;
const areInstructions = (tasks: Task[]): boolean => most(tasks, ({ words }) => isImperative(words));
const phaseOf = (section: Section | undefined): Section | undefined => withAncestors(section).find(isPhase);
const numberOf = ({ title }: Section): string | undefined => titleOf(title).id;

/** The unfinished phases that give no task, while the phases beside them do. "Phase 1 summary" is no new phase. */
function emptyPhases(sections: Section[], tasks: Task[]): Section[] {
  const filled = new Set(tasks.flatMap(({ section }) => withAncestors(section).filter(isPhase)));
  const parents = new Set([...filled].map(({ parent }) => parent));
  const numbers = new Set([...filled].map(numberOf));
  const lines = new Set<Line | undefined>(tasks.map(({ line }) => line));
  return sections
    .filter((section) => parents.has(section.parent) && isPhase(section) && !lines.has(section.line))
    .filter((phase) => !filled.has(phase) && !numbers.has(numberOf(phase)))
    .filter((phase) => !isDone(phase) && !isPutOff(phase) && !isAside(roleOf(phase)));
}

/** The first work in a phase with no task. Beside checkboxes with ids, only instructions are taken for work. */
function workIn(phase: Section, areNumbered: boolean): Line | undefined {
  const parts = withDescendants(phase);
  const lists = parts.flatMap((part) => part.lists).filter((list) => !isAside(roleOfList(list)));
  const items = tasksOfLists(lists);
  if (areNumbered && !areInstructions(items)) return undefined;
  if (items.length > 0) return items.find(isOpen)?.line;
  return parts.some(({ prose }) => prose.length > 0) ? phase.line : undefined;
}

/** The first open item under "Steps", if the tasks are headings that only their numbers make look like steps. */
function inRivalList(sections: Section[], tasks: Task[]): Task | undefined {
  const isGuess = ({ line, kind, section }: Task): boolean =>
    line.heading !== undefined && !kind && !phaseOf(section) && roleOf(section) !== "tasks";
  if (!most(tasks, isGuess) || areInstructions(tasks)) return undefined;
  const used = new Set<Line | undefined>(tasks.flatMap(({ line, body }) => [line, ...body]));
  const rivals = sections.filter(
    (section) => !used.has(section.line) && roleOf(section) === "tasks" && !/\bnext\b/i.test(section.title),
  );
  return tasksOfLists(rivals.flatMap(({ lists }) => lists)).find(isOpen);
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

/** An item with no checkbox, no id and no checkboxes under it. */
const isBare = (task: Task): boolean =>
  !hasBox(task) && !hasId(task) && !task.body.some((line) => itemOf(line)?.box !== undefined);

export function refuseDoubts(sections: Section[], tasks: Task[], fail: Fail): void {
  const refuse = (line: Line | undefined, question: string): void => line && fail(line, question);
  const typedBoxes = tasks.filter((task) => hasBox(task) && task.line.rowId === undefined);
  const areNumbered = most(typedBoxes, hasId);
  for (const phase of emptyPhases(sections, tasks))
    refuse(
      workIn(phase, areNumbered),
      'is this a step? Other phases have tasks. Write it as they do, or move it under "Notes".',
    );
  refuse(
    inRivalList(sections, tasks)?.line,
    `are the steps in this list, or the headings from line ${tasks[0]?.line.number}? Write all steps in one way.`,
  );
  const plain = areNumbered ? tasks.filter(isBare).find(isOpen) : firstUnlike(tasks, hasBox);
  refuse(plain?.line, 'is this a step? Other steps have checkboxes. Begin it with "- [ ]", or move it under "Notes".');
  if (most(tasks, hasId))
    refuse(
      firstUnlike(tasks, hasId)?.line,
      'is this a step or a criterion? Other steps have ids. Give it one, or move it under "Acceptance criteria".',
    );
}
