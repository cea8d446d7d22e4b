import { refuseTooManySteps } from "../flaws.ts";
import { type ParsedPlan, type Plan, type PlannedStep, tidy } from "../steps.ts";
import { CONTEXT_HEADING, decode } from "../write.ts";
import { refuseDoubts } from "./doubts.ts";
import { keyOf, type ReadOptions, readBaseline, readBody } from "./keys.ts";
import { failIn, type Line, linesOf } from "./lines.ts";
import { CYCLE, inOrder } from "./order.ts";
import { outlineOf, type Section, withAncestors } from "./outline.ts";
import { isAside, ownRole, roleOf } from "./sections.ts";
import { holdsTasks, refuseUnlikeTables, rowsOf, statusTables, type Table, withTablesAsLists } from "./tables.ts";
import { checklistsOf, type Task, taskLists, tasksOf, tasksOfLists } from "./tasks.ts";
import { type Placed, withTestsJoined } from "./tests-first.ts";
import { dependenciesIn, isCheckpoint } from "./titles.ts";
import { refuseUnreadWork } from "./unread.ts";

// Reads markdown plans: the loop's own file, and the files that users supply.

const FRONTMATTER = /^\s*---[ \t]*\n(?=(?:#.*\n|\n)*[\w-]+:)((?:(?![-*+] +\[|\d+\. ).*\n)*?)(?:---|\.\.\.)[ \t]*$/my;

const LOOSE = 'is this a step or details? Begin a step with "- [ ]", and indent details under it.';
/** No editor wraps a line that is shorter. */
const SHORTEST_WRAPPED = 40;

interface Document extends ReadOptions {
  sections: Section[];
  /** The tables with a status column whose rows are read as tasks, and those whose rows are not. */
  tables: { read: Table[]; unread: Table[] };
  /** The rows of tables that are cancelled or blocked. */
  dropped: number;
}

/** A table is no list of tasks in the loop's own file, or beside checkboxes that are tasks. */
function open(file: string, text: string, whose: "own" | "brought"): Document {
  FRONTMATTER.lastIndex = 0;
  const [head = "", yaml = ""] = FRONTMATTER.exec(text.slice(0, 50_000)) ?? [];
  const fail = failIn(file);
  const typed = linesOf(head.replace(/[^\n]/g, "") + text.slice(head.length), fail);
  const outline = outlineOf(typed);
  const all = statusTables(typed, fail);
  const read = whose === "brought" && checklistsOf(outline).length === 0 ? all.filter(holdsTasks) : [];
  const tables = { read, unread: read.length > 0 ? [] : all };
  const { lines, dropped } = withTablesAsLists(typed, read, fail);
  const sections = read.length > 0 ? outlineOf(lines) : outline;
  const firstItem = sections.find(({ lists }) => lists[0])?.lists[0]?.items[0]?.line.number ?? Infinity;
  const isChecklist =
    read.length === 0 &&
    sections.every(
      (section) =>
        isAside(roleOf(section)) || section.prose.every((line) => line.number < firstItem || keyOf(line) !== undefined),
    );
  const document: Document = { sections, tables, dropped, fail, isChecklist, plan: { baseline: "fix" } };
  for (const line of linesOf(yaml, fail)) readBaseline(line, { ...document, isChecklist: false });
  return document;
}

/** All of the text that is not part of a task, with its headings. */
function contextOf(document: Document, tasks: Task[]): string {
  const used = new Set(tasks.flatMap(({ line, body }) => [line, ...body]));
  const isLeft = (line: Line): boolean => !used.has(line) && line.kind !== "rule" && !readBaseline(line, document);
  const left = new Map(document.sections.map((section) => [section, section.lines.filter(isLeft)]));
  const stray = [...left.values()]
    .flat()
    .find((line) => /^\s*(check:\s*`|changes_tests:)/.test(line.text) && keyOf(line));
  if (stray) document.fail(stray, `"${keyOf(stray)?.key}" belongs under a step.`);
  const filled = [...left].filter(([, lines]) => lines.some(({ indent }) => indent >= 0));
  const shown = new Set(
    filled.flatMap(([section]) => (section.line?.text === CONTEXT_HEADING ? section : withAncestors(section))),
  );
  const textOf = ([{ line }, lines]: [Section, Line[]]): string[] =>
    line?.text === CONTEXT_HEADING
      ? lines.map(({ text }) => text.replace(/^> ?/, ""))
      : [...(line ? [line] : []), ...lines].map(({ text }) => text);
  return [...left]
    .filter(([section]) => shown.has(section))
    .flatMap(textOf)
    .join("\n");
}

/** Reads the loop's own checklist. `finished` has the titles that may be ticked. */
export function parsePlan(file: string, text: string, finished: string[] = []): Plan {
  const document = { ...open(file, text, "own"), isChecklist: true };
  const { sections, fail, plan } = document;
  const lists = taskLists(sections, true, fail);
  const tasks = tasksOfLists(lists);
  const items = lists.flatMap((list) => list.items);
  const first = tasks[0]?.line.number ?? Infinity;
  const loose = [
    ...sections.flatMap((section) => (isAside(roleOf(section)) ? [] : section.prose)),
    ...items.flatMap(({ line, body }) => body.filter(({ indent, kind }) => kind === "text" && indent <= line.indent)),
  ].find((line) => line.number > first && line.kind === "text" && !keyOf(line) && !/^\s*>|:$/.test(line.text));
  if (loose) fail(loose, LOOSE);
  const steps = items.map(({ line, box, title: typed, body }): PlannedStep => {
    const title = decode(typed) ?? (typed || fail(line, "this step has no title."));
    if (box === "ticked" && !finished.includes(title))
      fail(line, "this step is ticked, but the loop has not done it. Untick it, or delete it.");
    return { title, ...readBody(body, document) };
  });
  const context = contextOf(document, tasks);
  return tidy({ steps, context, baseline: plan.baseline });
}

const GENERIC = /^(implementation |task )?(plan|tasks?|to-?dos?|list|steps|checklist)(\.md)?$/i;
const GOAL = /^\W{0,4}goal\W{0,2}:\W{0,2}\s*(\S.*)/i;

function goalOf({ sections: [top, first] }: Document, tasks: Task[]): string | undefined {
  const isTitle = first?.level === 1 && !ownRole(first) && !GENERIC.test(first.title) && tasks[0]?.line !== first.line;
  const [said] = [top, first].flatMap((each) => each?.prose ?? []).flatMap(({ text }) => GOAL.exec(text)?.[1] ?? []);
  if (!isTitle) return said;
  return said ? `# ${first.title}\n\n${said}` : first.title;
}

function stepOf(task: Task, document: Document, isGrouped: boolean): PlannedStep {
  const { words, typed, line, section, arePartsDone } = task;
  const title = decode(typed) ?? (words || document.fail(line, "this step has no title."));
  const { details: written, ...keys } = readBody(task.body, document);
  const details = written?.replace(/^(\s*[-*+] +\[ \])\\?\* /gm, "$1 (optional) ");
  const where = isGrouped && section?.line && `In the plan, this is under "${section.title}".`;
  const verifies =
    arePartsDone ||
    isCheckpoint(words) ||
    (section && /verification|validation$/i.test(section.title) && roleOf(section) === "context");
  return { title, verifies, ...keys, details: [details, where].filter(Boolean).join("\n") };
}

/** An unindented line after a short item cannot be that item's wrapped text. It may be a step that lacks its dash. */
function looseLineOf({ line, body: [next] }: Task): Line | undefined {
  const isAtMargin = !line.heading && next?.kind === "text" && next.indent <= line.indent;
  return isAtMargin && line.text.length < SHORTEST_WRAPPED && /^\s*\p{L}[^:=]*$/u.test(next.text) ? next : undefined;
}

/** A row which shows that a table beside the list is no mere summary of it. Only a list of checkboxes has a summary. */
function rivalRow(tables: Table[], tasks: Task[]): Line | undefined {
  const rows = tables.flatMap(rowsOf);
  if (rows.length > tasks.length || !tasks.some(({ hasBox }) => hasBox)) return rows[0]?.line;
  const lines = tasks.flatMap(({ line, body, section }) => [line, ...body, section?.line ?? line]);
  const tickets = new Set(lines.flatMap(({ text }) => text.match(/\b[A-Z]+-\d+/g) ?? []));
  return rows.find(({ name, status }) => status === "open" && /^[A-Z]+-\d+$/.test(name) && !tickets.has(name))?.line;
}

function refuseDoubtfulTables({ tables, fail }: Document, tasks: Task[]): void {
  const [first] = tasks;
  const [unread] = tables.unread;
  if (!first && unread) fail(unread.header, 'are the steps in this table? Name its column of titles "Task".');
  if (!first || first.line.heading) return;
  refuseUnlikeTables(tables.read, fail);
  const row = rivalRow(tables.unread, tasks);
  const question = `are the steps in this table, or in the list on line ${first.line.number}?`;
  if (row) fail(row, `${question} Write all steps in one way.`);
}

const groupOf = ({ title, prose }: Section): Placed["group"] => ({
  title,
  prose: prose.map(({ text }) => text).join(" "),
});

/** Removes the code fence from a plan that was pasted from a chat. */
const unfenced = (text: string): string => text.replace(/^(```+|~~~+)(markdown|md|plan|text)?[ \t]*$/gim, "");

/** Reads a plan that a person or another tool wrote. */
export function readMarkdown(file: string, text: string): ParsedPlan {
  const document = open(file, text, "brought");
  const done = document.tables.unread.flatMap(rowsOf).flatMap(({ name, status }) => (status === "done" ? name : []));
  const tasks = tasksOf(document.sections, document.isChecklist, done, document.fail);
  if (tasks.length === 0 && unfenced(text) !== text) return readMarkdown(file, unfenced(text));
  refuseDoubtfulTables(document, tasks);
  refuseUnreadWork(document.sections, tasks, document.fail);
  refuseDoubts(document.sections, tasks, document.fail);
  const unfinished = tasks.filter(({ isFinished }) => !isFinished);
  const left = unfinished.filter(({ isLeftOut }) => !isLeftOut);
  refuseTooManySteps(file, left.length);
  const loose = document.isChecklist && left.map(looseLineOf).find(Boolean);
  if (loose) document.fail(loose, LOOSE);
  const todo = left.map((task) => ({
    ...task,
    id: task.line.rowId || task.id,
    after: dependenciesIn([task.line, ...task.body].map(({ text }) => text).join("\n")),
  }));
  const hasIds = tasks.some(({ id }) => id);
  const isGrouped = (hasIds || !document.isChecklist) && new Set(tasks.map(({ section }) => section)).size > 1;
  const groups = new Map(document.sections.map((section) => [section, groupOf(section)]));
  const context = contextOf(document, tasks);
  const steps = withTestsJoined(
    inOrder(todo, ({ line }) => document.fail(line, CYCLE)).map((task) => ({
      step: stepOf(task, document, isGrouped),
      group: task.section && groups.get(task.section),
    })),
    context,
  );
  const dropped = document.dropped + unfinished.length - left.length;
  return {
    goal: goalOf(document, tasks),
    ...tidy({ steps, context, baseline: document.plan.baseline }),
    finished: tasks.length - unfinished.length,
    ...(dropped > 0 && { dropped }),
  };
}

/** The last block in the agent's text that is fenced as `plan`. */
export const fencedPlan = (text: string): string | undefined =>
  [...text.replaceAll("\r\n", "\n").matchAll(/^([ \t]*)(`{3,}|~{3,})[ \t]*plan[ \t]*\n([\s\S]*?)^\1\2[ \t]*$/gim)].at(
    -1,
  )?.[3];
