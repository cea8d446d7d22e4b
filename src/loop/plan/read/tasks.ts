import { candidateHeadings } from "./headings.ts";
import type { Fail, Line } from "./lines.ts";
import { boxOf, type Item, itemOf, type List, type Section, withAncestors, withDescendants } from "./outline.ts";
import { isAside, isDone, isPhase, isPutOff, opensWithChapter, roleOfList } from "./sections.ts";
import { statusIn } from "./status.ts";
import { isDropped, isImperative, most, type Title, titlesOf } from "./titles.ts";

// Decides which of a file's list items or headings are its tasks.

export interface Task extends Title {
  line: Line;
  /** The title as it is written in the file. */
  typed: string;
  body: Line[];
  hasBox?: boolean;
  /** The section that the task is in. */
  section?: Section;
  /** All of the checkboxes under the task are ticked, even if the task itself is not. */
  arePartsDone?: boolean;
  /** The task is optional, cancelled, deferred or blocked. */
  isLeftOut: boolean;
}

export const isOpen = ({ isFinished, isLeftOut }: Task): boolean => !isFinished && !isLeftOut;
export const hasId = ({ id, line }: Task): boolean => id !== undefined || line.rowId !== undefined;
export const areInstructions = (tasks: Task[]): boolean => most(tasks, ({ words }) => isImperative(words));

/** Most of the checkboxes that were typed, and not made from a table's rows, have ids. */
export function areNumberedBoxes(tasks: Task[]): boolean {
  const typed = tasks.filter(({ hasBox, line }) => hasBox && line.rowId === undefined);
  return most(typed, hasId);
}

/** Kiro puts a star after the box of a task that may be left out. */
const isOptional = (typed: string): boolean => /^\\?\*\s/.test(typed);

const boxesIn = (lines: Line[]): Item["box"][] =>
  lines.flatMap((line) => {
    const { box, title = "" } = itemOf(line) ?? {};
    return box && !(box === "open" && (isOptional(title) || isDropped(title))) ? box : [];
  });
const allTicked = (boxes: Item["box"][]): boolean => boxes.length > 0 && !boxes.includes("open");
export const hasBoxes = ({ items }: List): boolean => items.some(({ box, body }) => box ?? boxesIn(body).length > 0);

export function tasksOfLists(lists: List[]): Task[] {
  const done = new Set(lists.filter((list) => roleOfList(list) === "done" || isDone(list.section)));
  const putOff = new Set(lists.filter(({ section }) => isPutOff(section)));
  const items = lists.flatMap((list) => list.items);
  return titlesOf(items.map(({ title }) => title)).map((title, index) => {
    const { line, box, body, list, title: typed } = items[index] as Item;
    const parts = boxesIn(body);
    const arePartsDone = allTicked(parts);
    const isTicked = box === "ticked" && (!parts.includes("open") || done.has(list));
    const status = parts.length === 0 ? statusIn(body) : undefined;
    const isFinished = isTicked || title.isFinished || status === "done" || (!box && (arePartsDone || done.has(list)));
    const isLeftOut = isOptional(typed) || isDropped(typed) || status === "dropped" || putOff.has(list);
    const state = { hasBox: box !== undefined, arePartsDone, isFinished, isLeftOut };
    return Object.assign(title, { line, typed, body, section: list.section }, state);
  });
}

/** The lists with checkboxes, except for those under a heading such as "Acceptance criteria". */
export const checklistsOf = (sections: Section[]): List[] =>
  sections.flatMap(({ lists }) => lists).filter((list) => hasBoxes(list) && !isAside(roleOfList(list)));

const haveIds = (lists: List[]): boolean => most(tasksOfLists(lists), ({ id, kind }) => Boolean(id) && kind !== "step");

/** Two mentions of a task share its words or its id. */
export const namesOf = ({ id, kind, words }: Title): string[] => (id ? [words, `${kind} ${id}`] : [words]);

function tasksOfHeadings(headings: Section[]): Task[] {
  const boxed = headings.map(({ title }) => boxOf(title));
  return titlesOf(boxed.map(({ title }) => title)).map((title, index) => {
    const section = headings[index] as Section;
    const [, ...body] = withDescendants(section).flatMap(({ line, lines }) => [line as Line, ...lines]);
    const isFinished =
      title.isFinished ||
      boxed[index]?.box === "ticked" ||
      allTicked(boxesIn(body)) ||
      isDone(section.parent) ||
      statusIn(section.lines) === "done";
    const kept = body.filter(({ kind, indent }) => kind === "code" || (kind !== "rule" && indent >= 0));
    const line = section.line as Line;
    const isLeftOut = isPutOff(section);
    return { ...title, line, typed: section.title, body: kept, section: section.parent, isFinished, isLeftOut };
  });
}

/** The headings that are tasks. "Task 1" always is. Other numbered headings are, unless lists are the tasks. */
function taskHeadings(sections: Section[], isChecklist: boolean, fail: Fail): Section[] {
  const { headings, strength, doubt } = candidateHeadings(sections);
  if (strength === "tasks" || headings.length === 0) return headings;
  const inside = new Set(headings.flatMap(withDescendants));
  const boxed = checklistsOf(sections);
  const apart = boxed.filter(({ section }) => !inside.has(section));
  const isThePlan = (list: List): boolean => roleOfList(list) === "tasks" && !/\bnext\b/i.test(list.section.title);
  if (haveIds(boxed) || apart.some(isThePlan)) return [];
  if (strength === "groups") {
    const haveLists = apart.length < boxed.length || (isChecklist && [...inside].some(({ lists }) => lists[0]));
    if (haveLists) return [];
    if (doubt) fail(doubt.line, doubt.question);
  }
  return headings;
}

/** In a file with no checkboxes, chooses the list that is the plan. Fails if several lists might be. */
function plainLists(lists: List[], fail: Fail): List[] {
  const named = lists.filter((list) => roleOfList(list) === "tasks");
  const numbered = lists.filter(({ items }) => items[0]?.isNumbered);
  const [chosen = []] = [named, numbered, lists].filter(({ length }) => length > 0);
  const other = chosen === named ? undefined : chosen.find(({ section }) => section !== chosen[0]?.section);
  if (other?.items[0])
    fail(
      other.items[0].line,
      `are the steps in this list, or in the one on line ${chosen[0]?.items[0]?.line.number}? Begin each step with "- [ ]".`,
    );
  return chosen;
}

/** In a file of only lists and headings, every list has tasks unless its heading says otherwise. */
export function taskLists(sections: Section[], isChecklist: boolean, fail: Fail): List[] {
  const all = sections.flatMap(({ lists }) => lists).filter((list) => roleOfList(list) !== "excluded");
  const isNumberedToo = (list: List): boolean =>
    list.items.every(({ box, title }) => box && /^\W*(T|Task\s*#?)?\d/i.test(title));
  const fits = (list: List): boolean => {
    const role = roleOfList(list);
    if (role !== "context") return role !== "notes" || hasBoxes(list);
    return isNumberedToo(list) || (hasBoxes(list) && !list.label && isPhase(list.section));
  };
  const lists = all.filter(fits);
  const boxed = lists.filter(hasBoxes);
  // An issue may have no other list than its acceptance criteria.
  if (boxed.length === 0 && !lists.some((list) => isChecklist || roleOfList(list) === "tasks") && all.some(hasBoxes))
    return plainLists(all.filter(hasBoxes), fail);
  const isApart = boxed.length > 0 && (haveIds(boxed) || boxed.some((list) => roleOfList(list) === "tasks"));
  if (isChecklist && !isApart) return lists;
  return boxed.length > 0 ? boxed : plainLists(lists, fail);
}

/** "2.1" is a part of the task "2" above it, though it is not indented. */
function withParts(tasks: Task[]): Task[] {
  const whole: Task[] = [];
  for (const task of tasks) {
    const last = whole.at(-1);
    if (!last?.id || !task.id?.startsWith(`${last.id}.`)) whole.push(task);
    else {
      for (const line of [task.line, ...task.body]) last.body.push(line);
      last.isFinished &&= task.isFinished || isOptional(task.typed);
      last.arePartsDone = task.isFinished && (last.arePartsDone || task.id.endsWith(".1"));
    }
  }
  return whole;
}

/** A careless edit or merge can leave a task in its list twice, once ticked and once open. */
function refuseContradiction(tasks: Task[], fail: Fail): void {
  const seen = new Map<string, Task>();
  for (const task of tasks.filter(({ id }) => id)) {
    // A tracker's key is unique in the file. Other ids may begin again in each section.
    const { rowId = "" } = task.line;
    const key = /^[a-z]+-\d+$/.test(rowId) ? rowId : `${task.section?.line?.number} ${task.id} ${task.words}`;
    const first = seen.get(key) ?? task;
    if (first.isFinished !== task.isFinished)
      fail(
        task.line,
        `this task is also on line ${first.line.number}, and only one of the two is finished. Delete one of them.`,
      );
    seen.set(key, first);
  }
}

const SECTION_NAME = /^[^\p{L}]{0,8}(\p{L}{1,20} \d[\d.-]{0,8}?)\*{0,2}(?=:| [-–—(]|$)/u;
const sectionNameIn = (title: string): string | undefined => SECTION_NAME.exec(title)?.[1]?.toLowerCase();

/** A list of progress, such as "Week 1" and "Week 2", only sums up the sections of those names. */
function withoutSummaries(lists: List[]): List[] {
  const namesAbove = ({ section }: List): string[] =>
    withAncestors(section).flatMap(({ title }) => sectionNameIn(title) ?? []);
  const names = new Set(lists.flatMap(namesAbove));
  return lists.map((list) => {
    const others = list.items.filter(({ title }) => !names.has(sectionNameIn(title) ?? ""));
    const isSummary = list.items.length - others.length > 1 && namesAbove(list).length === 0;
    return isSummary ? { ...list, items: others } : list;
  });
}

/** `doneRows` has the first cells of the finished rows in tables that are not read as tasks. */
export function tasksOf(sections: Section[], isChecklist: boolean, doneRows: string[], fail: Fail): Task[] {
  const headings = taskHeadings(sections.slice(1), isChecklist, fail);
  if (headings.length === 0) {
    const lists = taskLists(sections, isChecklist && !opensWithChapter(sections), fail);
    const tasks = tasksOfLists(withoutSummaries(lists));
    refuseContradiction(tasks, fail);
    return withParts(tasks);
  }
  // A list or a table of progress may stand apart from the tasks that it is about.
  const inside = new Set(headings.flatMap(withDescendants));
  const apart = sections.flatMap((section) => (inside.has(section) ? [] : section.lists));
  const finished = [...tasksOfLists(apart).filter(({ isFinished }) => isFinished), ...titlesOf(doneRows)];
  const ticked = new Set(finished.flatMap(namesOf));
  const isTicked = (task: Task): boolean => namesOf(task).some((name) => ticked.has(name));
  return tasksOfHeadings(headings).map((task) => ({ ...task, isFinished: task.isFinished || isTicked(task) }));
}
