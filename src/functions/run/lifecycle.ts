import { type Chart, readChart, type State, type Transition } from "../../chart/chart.ts";
import { type Implementations, testWith } from "../../chart/compile.ts";
import { type Condition, leaves, mapLeaves, type Reference, unmet } from "../../chart/condition.ts";
import { type Definition, type Handover, hasExitGate, mentions } from "../load/definition.ts";
import { CONDITIONS, missingEvidence, USER_CONDITIONS } from "./conditions.ts";
import type { SessionStore } from "./session-store.ts";
import type { Memory, Rules } from "./stored.ts";

export const DEFAULT_CONTINUE_MAX = 5;

const TEMPLATE = readChart("lifecycle");

/** The fields of all events. The chart uses each guard and action only on events that have the fields it reads. */
type Event = { type: string; memory: Memory; change: Partial<Memory> };

const NOTICES = ["complete", "same_failure", "no_evidence", "continue_max"] as const;
export type Notice = (typeof NOTICES)[number];

/** Merges an `all` inside an `all`, which reads better. An empty inner `all` disappears. */
const flat = (condition: Condition): Condition =>
  "all" in condition
    ? { all: condition.all.map(flat).flatMap((part) => ("all" in part ? part.all : [part])) }
    : condition;

/** Replaces a placeholder guard of `machines/lifecycle.md` with the function's own condition. */
function conditionFor(reference: Reference, { requires, gate, continue_until, handlers }: Rules): Condition {
  if (reference.name === "requires") return { all: requires.map((arg) => ({ ...reference, name: "was_active", arg })) };
  if (reference.name === "gate") return gate ?? { all: [] };
  if (reference.name !== "continue_until") return reference;
  return continue_until ?? (handlers ? { ...reference, name: "handler_done" } : { any: [] });
}

const describeHandover = ({ activate, deactivate }: Handover): string =>
  [...activate.map((name) => `activate ${name}`), ...deactivate.map((name) => `deactivate ${name}`)].join(", ");

function forHandover(transition: Transition, guard: Condition, handover: Handover, index: number): Transition {
  const numbered = (reference: Reference): Reference => ({ ...reference, arg: String(index) });
  const when = mapLeaves(handover.when, (reference) =>
    reference.name === "gate" ? { ...reference, name: "gate_opened" } : reference,
  );
  return {
    ...transition,
    guard: flat(mapLeaves(guard, (reference) => (reference.name === "when" ? when : numbered(reference)))),
    actions: transition.actions.map(numbered),
    ...(transition.actions.some(({ name }) => name === "hand_over") && { description: describeHandover(handover) }),
  };
}

function fillTransition(transition: Transition, rules: Rules): Transition[] {
  const { guard: template } = transition;
  if (!template) return [transition];
  if (mentions(template, "when"))
    return rules.transitions.map((handover, index) => forHandover(transition, template, handover, index));
  const guard = flat(mapLeaves(template, (reference) => conditionFor(reference, rules)));
  if ("any" in guard && guard.any.length === 0) return [];
  return [{ ...transition, guard: "all" in guard && guard.all.length === 0 ? undefined : guard }];
}

/** `machines/lifecycle.md` with the function's frontmatter as its guards. */
export function chartOf(rules: Rules): Chart {
  const fillState = (state: State): State => ({
    ...state,
    transitions: state.transitions.flatMap((transition) => fillTransition(transition, rules)),
    states: state.states.map(fillState),
  });
  return { ...TEMPLATE, root: fillState(TEMPLATE.root) };
}

/** One of a function's conditions, under its key in the frontmatter. */
export interface KeyedCondition {
  key: "requires" | "gate" | "continue_until" | "transitions";
  condition: Condition;
  /** What a transition does when it fires. */
  effect?: string;
}

/** A function's conditions, in the order that they apply during a run. */
export function conditionsOf(rules: Rules): KeyedCondition[] {
  const own = (["requires", "gate", "continue_until"] as const)
    .map((key) => ({ key, condition: conditionFor({ name: key, at: "" }, rules) }))
    .filter(({ condition }) => leaves(condition).length > 0);
  const handovers = rules.transitions.map(
    (each): KeyedCondition => ({ key: "transitions", condition: each.when, effect: describeHandover(each) }),
  );
  return [...own, ...handovers];
}

/** What a function's actor may do to the rest of its session. These methods never throw. */
export interface Outlets {
  sessionStore: SessionStore;
  handOver(handover: Handover, from: Definition): void;
  announce(notice: Notice, definition: Definition, memory: Memory): void;
}

export type Guards = Implementations<Memory, Event>["guards"];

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
      return left.length > 0 && left.every((leaf) => USER_CONDITIONS.includes(leaf));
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

/** The guards and actions of one function's chart. */
export const lifecycleImplementations = (definition: Definition, outlets: Outlets): Implementations<Memory, Event> => ({
  guards: guardsOf(definition, outlets.sessionStore),
  updates,
  takes: { tell: NOTICES },
  actions: {
    record_active: () => void outlets.sessionStore.been.add(definition.name),
    hand_over: (_, __, index) => outlets.handOver(definition.transitions[Number(index)] as Handover, definition),
    tell: (memory, _, notice) => outlets.announce(notice as Notice, definition, memory),
  },
});
