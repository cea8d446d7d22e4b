import { type Chart, readChart, type State, type Transition } from "../../chart/chart.ts";
import { type Implementations, testWith } from "../../chart/compile.ts";
import { type Condition, leaves, mapLeaves, type Reference, unmet } from "../../chart/condition.ts";
import { type Definition, type Handover, hasExitGate, mentions } from "../load/definition.ts";
import { ANSWERS, CONDITIONS, missingEvidence } from "./conditions.ts";
import type { SessionStore } from "./session-store.ts";
import type { Memory, Rules } from "./stored.ts";

export const DEFAULT_CONTINUE_MAX = 5;

const TEMPLATE = readChart("lifecycle");

export type LifecycleEvent =
  | { type: "activate"; memory: Memory }
  | { type: "learn"; change: Partial<Memory> }
  | { type: "deactivate" | "finish" | "evaluate" | "idle" | "user_message" | "prompted" };

/** Each word is used only on the events whose fields it reads. */
export type Event = { type: string; memory: Memory; change: Partial<Memory> };

const NEWS = ["complete", "same_failure", "no_evidence", "continue_max"] as const;
export type News = (typeof NEWS)[number];

/** `all` inside `all` reads better as one, and an empty one vanishes. */
const flat = (condition: Condition): Condition =>
  "all" in condition
    ? { all: condition.all.map(flat).flatMap((part) => ("all" in part ? part.all : [part])) }
    : condition;

/** The function's own condition in place of one of the template's words. */
function meaningOf(word: Reference, { requires, gate, continue_until, handlers }: Rules): Condition {
  if (word.name === "requires") return { all: requires.map((arg) => ({ ...word, name: "was_active", arg })) };
  if (word.name === "gate") return gate ?? { all: [] };
  if (word.name !== "continue_until") return word;
  return continue_until ?? (handlers ? { ...word, name: "handler_done" } : { any: [] });
}

const describeHandover = ({ activate, deactivate }: Handover): string =>
  [...activate.map((name) => `activate ${name}`), ...deactivate.map((name) => `deactivate ${name}`)].join(", ");

function forHandover(line: Transition, guard: Condition, handover: Handover, index: number): Transition {
  const numbered = (word: Reference): Reference => ({ ...word, arg: String(index) });
  const when = mapLeaves(handover.when, (word) => (word.name === "gate" ? { ...word, name: "gate_opened" } : word));
  return {
    ...line,
    guard: flat(mapLeaves(guard, (word) => (word.name === "when" ? when : numbered(word)))),
    actions: line.actions.map(numbered),
    ...(line.actions.some(({ name }) => name === "hand_over") && { description: describeHandover(handover) }),
  };
}

function fillLine(line: Transition, rules: Rules): Transition[] {
  const { guard: template } = line;
  if (!template) return [line];
  if (mentions(template, "when"))
    return rules.transitions.map((handover, index) => forHandover(line, template, handover, index));
  const guard = flat(mapLeaves(template, (word) => meaningOf(word, rules)));
  if ("any" in guard && guard.any.length === 0) return [];
  return [{ ...line, guard: "all" in guard && guard.all.length === 0 ? undefined : guard }];
}

/** `machines/lifecycle.md` with the function's frontmatter as its guards. */
export function chartOf(rules: Rules): Chart {
  const fillState = (state: State): State => ({
    ...state,
    transitions: state.transitions.flatMap((line) => fillLine(line, rules)),
    states: state.states.map(fillState),
  });
  return { ...TEMPLATE, root: fillState(TEMPLATE.root) };
}

/** One of a function's conditions, under its key in the frontmatter. */
export interface Keyed {
  key: "requires" | "gate" | "continue_until" | "transitions";
  condition: Condition;
  /** What a transition does when it fires. */
  effect?: string;
}

/** Those that the function has, in the order in which it meets them. */
export function conditionsOf(rules: Rules): Keyed[] {
  const own = (["requires", "gate", "continue_until"] as const)
    .map((key) => ({ key, condition: meaningOf({ name: key, at: "" }, rules) }))
    .filter(({ condition }) => leaves(condition).length > 0);
  const handovers = rules.transitions.map(
    (each): Keyed => ({ key: "transitions", condition: each.when, effect: describeHandover(each) }),
  );
  return [...own, ...handovers];
}

/** What a function's actor may do to the rest of its session. None of it throws. */
export interface Surroundings {
  sessionStore: SessionStore;
  handOver(handover: Handover, from: Definition): void;
  announce(news: News, definition: Definition, memory: Memory): void;
}

type Guards = Implementations<Memory, Event>["guards"];

function guardsOf(definition: Definition, sessionStore: SessionStore): Guards {
  const { continue_until, continue_max = DEFAULT_CONTINUE_MAX, requires_evidence } = definition;
  const conditions: Guards = {};
  for (const [name, test] of Object.entries(CONDITIONS))
    conditions[name] = (memory, _, arg) => test({ definition, memory, sessionStore }, arg);
  return {
    ...conditions,
    was_active: (_, __, name) => sessionStore.been.has(name),
    gate_opened: ({ opened }) => opened,
    exit_gate: () => hasExitGate(definition),
    fired: ({ fired }, _, index) => fired.includes(index),
    locked: ({ locked }) => locked,
    auto_activated: ({ auto }) => auto,
    handler_done: ({ shouldContinue }) => shouldContinue === false,
    requested: ({ requests }) => requests.length > 0,
    continues: ({ shouldContinue }) => continue_until !== undefined || shouldContinue === true,
    waits_for_user(memory, event): boolean {
      const left = unmet(continue_until ?? { all: [] }, testWith(conditions, memory, event));
      return left.length > 0 && left.every((leaf) => ANSWERS.includes(leaf));
    },
    evidence_missing: (memory) => missingEvidence(requires_evidence, memory).length > 0,
    waits_for_evidence: () => mentions(continue_until, "evidence_met"),
    same_failure: ({ failure }) => (failure?.times ?? 0) >= 2,
    prompts_spent: ({ prompts }) => prompts >= continue_max,
  };
}

const updates: Implementations<Memory, Event>["updates"] = {
  begin: (_, { memory }) => ({ role: undefined, shouldContinue: undefined, failure: undefined, ...memory }),
  learn: (_, { change }) => change,
  open_gate: () => ({ opened: true }),
  mark_fired: ({ fired }, _, index) => ({ fired: [...fired, index] }),
  rearm: ({ fired }, _, index) => ({ fired: fired.filter((each) => each !== index) }),
  reset_limits: () => ({ prompts: 0, failure: undefined, requests: [] }),
  count_prompt: ({ prompts }) => ({ prompts: prompts + 1, requests: [] }),
};

/** The words of one function's chart. */
export const lifecycleWords = (definition: Definition, around: Surroundings): Implementations<Memory, Event> => ({
  guards: guardsOf(definition, around.sessionStore),
  updates,
  takes: { tell: NEWS },
  actions: {
    record_active: () => void around.sessionStore.been.add(definition.name),
    hand_over: (_, __, index) => around.handOver(definition.transitions[Number(index)] as Handover, definition),
    tell: (memory, _, news) => around.announce(news as News, definition, memory),
  },
});
