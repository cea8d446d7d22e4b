import { readFileSync } from "node:fs";
import { z } from "zod";
import { sha256 } from "../base/hash.ts";
import { shipped } from "../base/package.ts";
import { Problem, unknown } from "../base/problem.ts";
import { type Locate, type Path, parseTyped } from "../base/schema.ts";
import { type Condition, parseCondition, parseReference, type Reference } from "./condition.ts";
import { childrenOf, Fragments, type Insertion } from "./fragments.ts";
import type { Frontmatter } from "./frontmatter.ts";

export interface Transition {
  /** An event's name, or `always`, `onDone`, `onError`, or `after <milliseconds or the name of a delay>`. */
  on: string;
  guard?: Condition;
  /** A state's name. Names are unique in a chart, and serve as ids. */
  target?: string;
  actions: Reference[];
  reenter?: boolean;
  description?: string;
  /** A short label for its arrow. The overview draws only the transitions that have a label. */
  label?: string;
}

export interface State {
  name: string;
  type?: "final";
  initial?: string;
  description?: string;
  tags: string[];
  entry: Reference[];
  exit: Reference[];
  invoke?: Reference;
  transitions: Transition[];
  states: State[];
}

/** A chart as plain data: what is compiled, explained and drawn. */
export interface Chart {
  root: State;
  /** What a user types to send an event. */
  commands: Record<string, string>;
  /** Changes when the chart changes, which shows whether a stored snapshot belongs to this chart. */
  hash: string;
  drawing: z.output<typeof Hints>;
}

const list = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z.preprocess((value) => (value === undefined ? [] : [value].flat()), z.array(item));

const Transitions = list(
  z.preprocess(
    (value) => (typeof value === "string" ? { target: value } : value),
    z.strictObject({
      guard: z.unknown().optional(),
      target: z.string().optional(),
      actions: list(z.string()),
      reenter: z.boolean().optional(),
      description: z.string().optional(),
      label: z.string().optional(),
    }),
  ),
);

const Source = z.strictObject({
  type: z.literal("final").optional(),
  initial: z.string().optional(),
  description: z.string().optional(),
  tags: list(z.string()),
  entry: list(z.string()),
  exit: list(z.string()),
  invoke: z.strictObject({ src: z.string(), onDone: Transitions, onError: Transitions }).optional(),
  on: z.record(z.string(), Transitions).default({}),
  after: z.record(z.string(), Transitions).default({}),
  always: Transitions,
  states: z.record(z.string(), z.unknown()).default({}),
});

/** The boxes that the page groups the states into, and their places, row by row. */
const Hints = z.strictObject({
  grid: list(z.string()),
  boxes: z
    .record(
      z.string(),
      z.strictObject({ title: z.string(), description: z.string().optional(), states: list(z.string()) }),
    )
    .default({}),
});

const Head = z.looseObject({
  id: z.string(),
  commands: z.record(z.string(), z.string()).default({}),
  fragments: Fragments.default({}),
  drawing: Hints.default({ grid: [], boxes: {} }),
});

/** What is shared while one chart's states are read. */
interface Reading {
  at: Locate;
  /** The names of the states that have been read so far. */
  names: string[];
  /** The `#name` targets. They are checked once all names are known. */
  absolute: Reference[];
  fragments: z.output<typeof Fragments>;
  insertions: Insertion[];
}

function readState(name: string, raw: unknown, path: Path, siblings: string[], reading: Reading): State {
  const at: Locate = (inner) => reading.at([...path, ...inner]);
  const { invoke, on, after, always, states: own, entry, exit, ...plain } = parseTyped(Source, raw ?? {}, at);
  const inserted = reading.insertions.find(({ parent }) => parent === name);
  const states = childrenOf({ ...inserted?.states, ...own }, reading.fragments, path, reading.at);
  const children = Object.keys(states);
  if (reading.names.includes(name)) throw new Problem(`${at([])}: another state is named "${name}". Rename one.`);
  reading.names.push(name);

  const among = (known: string[], target: string, where: Path): string => {
    if (known.includes(target)) return target;
    throw new Problem(`${at(where)}: ${unknown("state", target, known)}`);
  };
  const resolve = (target: string, where: Path): string => {
    if (target.startsWith(".")) return among(children, target.slice(1), where);
    if (!target.startsWith("#")) return among(siblings, target, where);
    reading.absolute.push({ name: target.slice(1), at: at(where) });
    return target.slice(1);
  };
  const references = (texts: string[], where: Path): Reference[] =>
    texts.map((text, index) => parseReference(text, at([...where, index])));
  const read = (event: string, sources: z.output<typeof Transitions> = [], where: Path = [event]): Transition[] =>
    sources.map(({ guard, target, actions, ...rest }, index) => ({
      ...rest,
      on: event,
      ...(guard !== undefined && { guard: parseCondition(guard, at, [...where, index, "guard"]) }),
      ...(target && { target: resolve(target, [...where, index, "target"]) }),
      actions: references(actions, [...where, index, "actions"]),
    }));

  if (children.length > 0) among(children, plain.initial ?? "initial", ["initial"]);
  return {
    ...plain,
    ...(inserted && { initial: inserted.initial }),
    name,
    entry: references(entry, ["entry"]),
    exit: references(exit, ["exit"]),
    ...(invoke && { invoke: parseReference(invoke.src, at(["invoke", "src"])) }),
    transitions: [
      ...read("always", always),
      ...read("onDone", invoke?.onDone, ["invoke", "onDone"]),
      ...read("onError", invoke?.onError, ["invoke", "onError"]),
      ...Object.entries(after).flatMap(([delay, sources]) => read(`after ${delay}`, sources, ["after", delay])),
      ...Object.entries(on).flatMap(([event, sources]) => read(event, sources, ["on", event])),
    ],
    states: children.map((child) => readState(child, states[child], [...path, "states", child], children, reading)),
  };
}

/** The chart that a file's frontmatter describes. */
export function chartOf({ data, at }: Pick<Frontmatter, "data" | "at">, insertions: Insertion[] = []): Chart {
  const { id, commands, fragments, drawing, ...source } = parseTyped(Head, data, at);
  const reading: Reading = { at, names: [], absolute: [], fragments, insertions };
  const root = readState(id, source, [], [], reading);
  for (const [box, { states }] of Object.entries(drawing.boxes))
    reading.absolute.push(...states.map((name) => ({ name, at: at(["drawing", "boxes", box, "states"]) })));
  const stray = reading.absolute.find((target) => !reading.names.includes(target.name));
  if (stray) throw new Problem(`${stray.at}: ${unknown("state", stray.name, reading.names)}`);
  return { root, commands, drawing, hash: sha256(JSON.stringify([data, insertions]), 16) };
}

/** One of the charts in `machines/`. The build has parsed it, since reading the YAML would delay every command. */
export function readChart(name: string, insertions: Insertion[] = []): Chart {
  const { data, chart } = JSON.parse(readFileSync(shipped("dist", "charts", `${name}.json`), "utf8"));
  return insertions.length > 0 ? chartOf({ data, at: () => `machines/${name}.md` }, insertions) : chart;
}

/** The state, its initial child, and so on. */
export function initialsOf(state: State): State[] {
  const child = state.states.find(({ name }) => name === state.initial);
  return [state, ...(child ? initialsOf(child) : [])];
}

/** A state and all that it contains, parents first. */
export const statesOf = (state: State): State[] => [state, ...state.states.flatMap(statesOf)];
