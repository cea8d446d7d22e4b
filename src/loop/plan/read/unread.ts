import { grouped } from "../../../base/grouped.ts";
import type { Fail } from "./lines.ts";
import { type List, type Section, withAncestors, withDescendants } from "./outline.ts";
import { isAside, isDone, isPhase, isPutOff, phaseOf, roleOf, roleOfList, titleOf } from "./sections.ts";
import { areInstructions, areNumberedBoxes, hasBoxes, isOpen, namesOf, type Task, tasksOfLists } from "./tasks.ts";
import { isImperative, most } from "./titles.ts";

// Looks for work in the parts of a file that gave no task. Such work would be lost, so its line is refused.

/** Fewer numbered headings than this show no pattern. */
const SHORTEST_SERIES = 4;

/** Beside headings, work is a checkbox that does not repeat them. */
function besideHeadings(lists: List[], tasks: Task[]): Task | undefined {
  const names = new Set(tasks.flatMap(namesOf));
  // A table beside headings such as "Task 1" only sums them up.
  const isSummary = ({ line }: Task): boolean => line.rowId !== undefined && tasks[0]?.kind === "task";
  const items = tasksOfLists(lists.filter(hasBoxes));
  return items.find((item) => isOpen(item) && !isSummary(item) && !namesOf(item).some((name) => names.has(name)));
}

/** Beside checkboxes with no ids and no heading such as "Tasks", work is a section of instructions outside the phases. */
function besideBoxes(lists: List[], tasks: Task[], filled: Set<Section>): Task | undefined {
  const isSure = areNumberedBoxes(tasks) || tasks.some(({ section }) => roleOf(section) === "tasks");
  if (isSure || !tasks.some(({ hasBox }) => hasBox)) return undefined;
  const others = lists.filter(({ section }) => !filled.has(section) && !phaseOf(section));
  return others
    .map((list) => tasksOfLists([list]))
    .filter(areInstructions)
    .flat()
    .find(isOpen);
}

const listsIn = (sections: Section[]): List[] =>
  sections.flatMap(({ lists }) => lists).filter((list) => !isAside(roleOfList(list)));

/** Beside checkboxes with ids, only instructions are taken for a phase's work. */
function hasWork(phase: Section, areNumbered: boolean): boolean {
  const parts = withDescendants(phase);
  const items = tasksOfLists(listsIn(parts));
  if (areNumbered && !areInstructions(items)) return false;
  return items.length > 0 ? items.some(isOpen) : parts.some(({ prose }) => prose.length > 0);
}

/** The first heading that goes on with the numbers of the tasks or their sections, or that is a numbered instruction. */
function lostHeading(outside: Section[], tasks: Task[], filled: Set<Section>): Section | undefined {
  const known = [...tasks, ...[...filled].filter(isPhase).map(({ title }) => titleOf(title))];
  const names = new Set(known.flatMap(namesOf));
  const kinds = new Set(known.flatMap(({ kind }) => kind ?? []));
  const areNumbered = areNumberedBoxes(tasks);
  const series = grouped(outside, ({ title, parent }) => titleOf(title).id && `${parent?.line?.number}`);
  const isPattern = (all: Section[]): boolean => all.length >= SHORTEST_SERIES && most(all, (each) => filled.has(each));
  const inSeries = new Set([...series.values()].filter(isPattern).flat());
  return outside.find((section) => {
    const title = titleOf(section.title);
    if (filled.has(section) || isDone(section) || isPutOff(section) || isAside(roleOf(section))) return false;
    if (namesOf(title).some((name) => names.has(name))) return false;
    if (kinds.has(title.kind ?? "") || inSeries.has(section)) return hasWork(section, areNumbered);
    return tasks[0]?.line.heading && isImperative(/\d[.:] (.*)/.exec(section.title)?.[1] ?? "");
  });
}

export function refuseUnreadWork(sections: Section[], tasks: Task[], fail: Fail): void {
  const used = new Set(tasks.flatMap(({ line, body }) => [line, ...body]));
  const filled = new Set(tasks.flatMap(({ section }) => withAncestors(section)));
  const outside = sections.filter(({ line }) => !line || !used.has(line));
  const inLists = tasks[0]?.line.heading ? besideHeadings : besideBoxes;
  const { line } = inLists(listsIn(outside), tasks, filled) ?? lostHeading(outside, tasks, filled) ?? {};
  const advice = 'Write all steps in one way, or move this under "Notes".';
  if (line) fail(line, `is this a step, like line ${tasks[0]?.line.number}? ${advice}`);
}
