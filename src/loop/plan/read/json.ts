import { dirname, join } from "node:path";
import { z } from "zod";
import { readTyped } from "../../../base/files.ts";
import { grouped } from "../../../base/grouped.ts";
import { readJson } from "../../../base/json.ts";
import { Problem } from "../../../base/problem.ts";
import { type Locate, type Path, parseTyped } from "../../../base/schema.ts";
import { lines, some } from "../../../base/text.ts";
import { refuseTooManySteps } from "../flaws.ts";
import { type ParsedPlan, type PlannedStep, tidy } from "../steps.ts";
import { CYCLE, inOrder } from "./order.ts";
import { type Status, statusOf } from "./status.ts";
import { withTestsJoined } from "./tests-first.ts";
import { isCheckpoint } from "./titles.ts";

// Plans in JSON: Ralph's prd.json and Task Master's tasks.json.

const id = z.union([z.string(), z.number()]).transform(String);
const text = z.union([z.string(), z.array(z.string()).transform((each) => each.map((line) => `- ${line}`).join("\n"))]);

/** Task Master's "review" is finished work. */
const stateOf = (status?: string | null): Status | undefined =>
  status === "review" ? "done" : statusOf(status?.replaceAll("_", " "));

const Part = z.looseObject({
  title: z.string().trim().min(1, "expected a title"),
  status: z.string().refine(stateOf, 'expected a status such as "done" or "pending"').nullish(),
});

const JsonTask = Part.extend({
  id: id.nullish(),
  passes: z.boolean().nullish(),
  priority: z.union([z.number(), z.string()]).nullish(),
  dependencies: z.array(id).nullish(),
  dependsOn: z.array(id).nullish(),
  subtasks: z.array(Part).nullish(),
});
type JsonTask = z.output<typeof JsonTask>;

const LISTS = ["userStories", "stories", "tasks"];
const PRIORITIES = ["critical", "high", "medium", "low"];
const Fields = z.record(z.string(), z.unknown()).catch({});

/** A task may give its status as a flag, such as `"completed": true`. */
const statesOf = (part: z.output<typeof Part>): (Status | undefined)[] =>
  [part.status, ...Object.keys(part).filter((key) => part[key] === true)].map(stateOf);
const isDone = (part: z.output<typeof Part>): boolean => part.passes === true || statesOf(part).includes("done");
const isDropped = (part: z.output<typeof Part>): boolean => statesOf(part).includes("dropped");

const dependenciesOf = ({ dependencies, dependsOn }: JsonTask): string[] => dependencies ?? dependsOn ?? [];

/** The tasks that are cancelled, deferred or blocked, and those that depend on one. "1.2" is a part of task 1. */
function leftOutOf(tasks: JsonTask[]): Set<JsonTask> {
  const open = tasks.filter((task) => !isDone(task));
  const edges = open.flatMap((task) => dependenciesOf(task).map((id) => ({ task, on: id.replace(/\.\d+$/, "") })));
  const dependants = grouped(edges, ({ on }) => on);
  const leftOut = new Set(open.filter(isDropped));
  for (const { id } of leftOut) for (const { task } of dependants.get(id ?? "") ?? []) leftOut.add(task);
  return leftOut;
}

function rankOf({ priority }: JsonTask): number {
  const named = PRIORITIES.indexOf(String(priority ?? "medium").toLowerCase());
  if (named >= 0) return named;
  return Number(/\d+(\.\d+)?/.exec(String(priority))?.[0] ?? PRIORITIES.indexOf("medium"));
}

const labelled = (key: string): string =>
  key
    .replace(/_|(?<=[a-z])(?=[A-Z])/g, " ")
    .toLowerCase()
    .replace(/^./, (first) => first.toUpperCase());

/** Each text field with its name as a label. The description and the details come first, with no label. */
const proseOf = (fields: object, skipped: RegExp): string[] =>
  Object.entries({ description: undefined, details: undefined, ...fields }).flatMap(([key, value]) => {
    const said = skipped.test(key) ? undefined : text.safeParse(value).data?.trim();
    if (!said) return [];
    return /^(description|details)$/.test(key) ? said : `${labelled(key)}:${Array.isArray(value) ? "\n" : " "}${said}`;
  });

const BOOKKEEPING =
  /^(id|title|status|priority|dependencies|dependsOn|parent\w*|branchName|expansionPrompt|\w+At|created|updated)$/;

function stepOf(task: JsonTask): PlannedStep {
  const parts = (task.subtasks ?? []).filter((part) => !isDropped(part));
  const describe = (part: z.output<typeof Part>): string =>
    isDone(part)
      ? `- [x] ${part.title}`
      : lines(`- [ ] ${part.title}`, proseOf(part, BOOKKEEPING)).replaceAll("\n", "\n  ");
  return {
    title: task.title,
    details: lines(proseOf(task, BOOKKEEPING), parts.map(describe)),
    verifies: isCheckpoint(task.title) || (parts.length > 0 && parts.every(isDone)),
  };
}

/** The paths of the lists of tasks: at the top level, or under each of Task Master's tags. */
export function taskPaths(data: unknown): string[][] {
  const listIn = (value: unknown): string[] =>
    LISTS.filter((key) => Array.isArray(Fields.parse(value)[key])).slice(0, 1);
  if (Array.isArray(data)) return [[]];
  if (listIn(data).length > 0) return [listIn(data)];
  return Object.entries(Fields.parse(data)).flatMap(([tag, value]) => listIn(value).map((key) => [tag, key]));
}

const valueAt = (data: unknown, path: string[]): unknown => path.reduce((each, key) => Fields.parse(each)[key], data);

/** Task Master stores the current tag in a separate file. */
function currentTag(file: string): unknown {
  const state = join(dirname(file), "..", "state.json");
  return Fields.parse(readJson(state, readTyped(state) ?? "").data).currentTag;
}

interface TaskList {
  path: string[];
  tasks: JsonTask[];
  todo: { task: JsonTask; index: number }[];
}

/** Of several tags, only the current one is read, even if it is finished. Without a current tag, that is "master". */
function chosenOf(lists: TaskList[], file: string, at: Locate): TaskList {
  const open = lists.filter(({ todo }) => todo.length > 0);
  const current = lists.length > 1 ? currentTag(file) : undefined;
  const named = lists.find(({ path }) => path[0] === (current ?? "master"));
  const chosen = named ?? open[0] ?? lists[0];
  if (!chosen) throw new Problem(`${at([])}: a plan in JSON has a list of "userStories" or of "tasks".`);
  const others = open.filter((list) => list !== chosen);
  const isCertain = named && current !== undefined && chosen.todo.length > 0;
  if (others.length === 0 || isCertain) return chosen;
  const tags = some(open.map(({ path }) => `${path[0]}`));
  const cause = chosen.todo.length > 0 ? "several tags have" : `the tag ${chosen.path[0]} is finished, and others have`;
  throw new Problem(
    `${at(others[0]?.path ?? [])}: ${cause} tasks to do: ${tags}. Choose one with \`task-master use-tag\`, or give a file that has only one tag.`,
  );
}

export function readJsonPlan(file: string, source: string): ParsedPlan {
  const { data, at } = readJson(file, source);
  const lists = taskPaths(data).map((path) => {
    const tasks = parseTyped(z.array(JsonTask), valueAt(data, path), (inner: Path) => at([...path, ...inner]));
    const leftOut = leftOutOf(tasks);
    const todo = tasks
      .map((task, index) => ({ task, index }))
      .filter(({ task }) => !isDone(task) && !leftOut.has(task));
    return { path, tasks, todo };
  });
  const { path, tasks, todo } = chosenOf(lists, file, at);
  refuseTooManySteps(file, todo.length);
  const ranked = todo
    .map(({ task, index }) => ({ task, index, id: task.id, after: dependenciesOf(task) }))
    .sort((a, b) => rankOf(a.task) - rankOf(b.task));
  const ordered = inOrder(ranked, ({ index }) => {
    throw new Problem(`${at([...path, index])}: ${CYCLE}`);
  });
  const around = Fields.parse(valueAt(data, path.slice(0, -1)));
  const about = { ...Fields.parse(around.metadata), ...around };
  const goal = [about.description, about.title, about.project, about.projectName].find(
    (each): each is string => typeof each === "string" && !/^(Tasks for \S+ context|Tag created .*|)$/.test(each),
  );
  const context = lines(proseOf({ ...about, description: undefined }, BOOKKEEPING));
  const placed = ordered.map(({ task }) => ({ step: stepOf(task) }));
  return {
    goal,
    ...tidy({ steps: withTestsJoined(placed, context), context, baseline: "fix" }),
    finished: tasks.filter(isDone).length,
    dropped: leftOutOf(tasks).size,
  };
}
