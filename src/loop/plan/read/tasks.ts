import type { Fail, Line } from "./lines.ts";
import { boxOf, type Item, itemOf, type List, type Section, withAncestors, withDescendants } from "./outline.ts";
import { isAside, ownRole, roleOf, roleOfList } from "./sections.ts";
import { isImperative, type Title, titlesOf } from "./titles.ts";

// Decides which of a file's list items or headings are its tasks.

export interface Task extends Title {
  line: Line;
  /** The title as it is written in the file. */
  typed: string;
  body: Line[];
  /** The section that the task is in. */
  section?: Section;
  /** All of the checkboxes under the task are ticked, even if the task itself is not. */
  arePartsDone?: boolean;
}

/** Kiro puts a star after the box of a task that may be left out. */
export const isOptional = (typed: string): boolean => /^\\?\*\s/.test(typed);

const boxesIn = (lines: Line[]): Item["box"][] =>
  lines.flatMap((line) => {
    const { box, title = "" } = itemOf(line) ?? {};
    return box && !(box === "open" && isOptional(title)) ? box : [];
  });
const allTicked = (boxes: Item["box"][]): boolean => boxes.length > 0 && !boxes.includes("open");
const hasBoxes = ({ items }: List): boolean => items.some(({ box, body }) => box ?? boxesIn(body).length > 0);

export function tasksOfLists(lists: List[]): Task[] {
  const done = new Set(lists.filter((list) => roleOfList(list) === "done"));
  const items = lists.flatMap((list) => list.items);
  return titlesOf(items.map(({ title }) => title)).map((title, index) => {
    const { line, box, body, list, title: typed } = items[index] as Item;
    const arePartsDone = allTicked(boxesIn(body));
    const isFinished = box === "ticked" || title.isFinished || (!box && (arePartsDone || done.has(list)));
    return Object.assign(title, { line, typed, body, section: list.section, arePartsDone, isFinished });
  });
}

const most = <T>(all: T[], fits: (each: T) => boolean): boolean => all.filter(fits).length * 2 > all.length;

const haveIds = (lists: List[]): boolean => most(tasksOfLists(lists), ({ id, kind }) => Boolean(id) && kind !== "step");

const STATUS = /^[-*\s>]*status[*:\s]+[^\p{L}]{0,6}(done|completed?|finished)\b/iu;

function tasksOfHeadings(headings: Section[]): Task[] {
  const boxed = headings.map(({ title }) => boxOf(title));
  return titlesOf(boxed.map(({ title }) => title)).map((title, index) => {
    const section = headings[index] as Section;
    const [, ...body] = withDescendants(section).flatMap(({ line, lines }) => [line as Line, ...lines]);
    const isFinished =
      title.isFinished ||
      boxed[index]?.box === "ticked" ||
      allTicked(boxesIn(body)) ||
      roleOf(section.parent) === "done" ||
      body.slice(0, 8).some(({ text }) => STATUS.test(text));
    const kept = body.filter(({ kind, indent }) => kind === "code" || (kind !== "rule" && indent >= 0));
    const line = section.line as Line;
    return { ...title, line, typed: section.title, body: kept, section: section.parent, isFinished };
  });
}

const WHOLE_TASKS = /^(task|story|commit|pr|任务|задача)$/;
const STEPS = /^(step|步骤|шаг)$/;

function outermost(sections: Section[]): Section[] {
  const all = new Set(sections);
  return sections.filter(({ parent }) => !withAncestors(parent).some((each) => all.has(each)));
}

/** The headings that are tasks. "Task 1" always is. Other numbered headings are, unless their lists are the tasks. */
function taskHeadings(sections: Section[], isChecklist: boolean): Section[] {
  const titles = titlesOf(sections.map(({ title }) => boxOf(title).title));
  const read = new Map(sections.map((section, index) => [section, titles[index] as Title]));
  const isNumbered = (section: Section): boolean =>
    Boolean(read.get(section)?.id ?? boxOf(section.title).box) || /^\W*(\d+\.\d+|[A-Z]+-\d+:) /.test(section.title);
  const numbered = sections.filter((section) => isNumbered(section) && roleOf(section.parent) !== "excluded");
  const all = numbered.filter(({ parent }) => !isAside(roleOf(parent)));
  const ofKind = (some: Section[], kind: RegExp): Section[] =>
    outermost(some.filter((section) => kind.test(read.get(section)?.kind ?? "")));
  if (ofKind(numbered, WHOLE_TASKS).length > 0) return ofKind(numbered, WHOLE_TASKS);
  // A document may number all of its chapters, and then the tasks are in one of them.
  const within = all.filter(({ parent }) => roleOf(parent) === "tasks");
  const isChapters = all.some((each) => ownRole(each) === "tasks" || (each === all[0] && isAside(ownRole(each))));
  const phases = outermost(within.length > 0 || isChapters ? within : all);
  const parts = phases.map(({ children }) => children.filter(isNumbered));
  const leaves = parts.every(({ length }) => length > 0) ? parts.flat() : phases;
  const named = sections.filter(({ parent }) => parent && ownRole(parent) === "tasks");
  const areImperative = (some: Section[]): boolean => most(some, (each) => isImperative(read.get(each)?.words ?? ""));
  const steps = ofKind(all, STEPS);
  const found = [steps, leaves, areImperative(named) ? named : []].find(({ length }) => length > 0) ?? [];
  const headings = found.filter((each) => ownRole(each) !== "excluded");
  const inside = new Set(headings.flatMap(withDescendants));
  const boxed = sections.flatMap(({ lists }) => lists).filter((list) => hasBoxes(list) && !isAside(roleOfList(list)));
  if (haveIds(boxed) || boxed.some((list) => !inside.has(list.section) && roleOfList(list) === "tasks")) return [];
  const hasLists =
    boxed.some(({ section }) => inside.has(section)) || (isChecklist && [...inside].some(({ lists }) => lists[0]));
  return found === steps || areImperative(headings) || !hasLists ? headings : [];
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
    return role === "context" ? isNumberedToo(list) : role !== "notes" || hasBoxes(list);
  };
  const lists = all.filter(fits);
  const boxed = lists.filter(hasBoxes);
  // An issue may have no other list than its acceptance criteria.
  if (boxed.length === 0 && !lists.some((list) => isChecklist || roleOfList(list) === "tasks") && all.some(hasBoxes))
    return all.filter(hasBoxes);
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

export function tasksOf(sections: Section[], isChecklist: boolean, fail: Fail): Task[] {
  const headings = taskHeadings(sections.slice(1), isChecklist);
  if (headings.length === 0) return withParts(tasksOfLists(taskLists(sections, isChecklist, fail)));
  // A list or a table of progress may stand apart from the tasks that it is about.
  const inside = new Set(headings.flatMap(withDescendants));
  const apart = sections.flatMap((section) => (inside.has(section) ? [] : section.lists.filter(hasBoxes)));
  const ticked = tasksOfLists(apart).filter(({ isFinished }) => isFinished);
  const isTicked = ({ id, kind, words }: Task): boolean =>
    ticked.some((each) => each.words === words || (id !== undefined && each.id === id && each.kind === kind));
  return tasksOfHeadings(headings).map((task) => ({ ...task, isFinished: task.isFinished || isTicked(task) }));
}
