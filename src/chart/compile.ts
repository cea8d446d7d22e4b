import { type AnyEventObject, type AnyStateMachine, assign, createMachine, fromPromise } from "xstate";
import { Problem, unknown } from "../base/problem.ts";
import { type Chart, type State, statesOf, type Transition } from "./chart.ts";
import { type Condition, holds, leaves, type Reference, show } from "./condition.ts";

type Words<Context, Event, Result> = Record<string, (context: Context, event: Event, arg: string) => Result>;

export type Actor<Context, Output = unknown> = (context: Context, signal: AbortSignal, arg: string) => Promise<Output>;

/** What the names in a chart mean. */
export interface Implementations<Context, Event> {
  guards: Words<Context, Event, boolean>;
  /** Actions that change the context, and nothing else. */
  updates: Words<Context, Event, Partial<Context>>;
  /** Actions that tell the world. They must not throw: that would end the actor and orphan its actors. */
  actions?: Words<Context, Event, void>;
  /** What `invoke` may start. The signal fires when the state is left. */
  actors?: Record<string, Actor<Context>>;
  /** Names for `after`, in milliseconds. */
  delays?: Record<string, (context: Context) => number>;
  /** What an actor's result adds to the context, whichever `onDone` is taken. */
  keep?: (context: Context, event: Event) => Partial<Context>;
  /** For a word that takes one of a few arguments, those arguments. */
  takes?: Record<string, readonly string[]>;
}

const grouped = (transitions: Transition[], prefix: RegExp): Record<string, object[]> => {
  const chosen = transitions.filter(({ on }) => prefix.test(on));
  return Object.fromEntries(chosen.map(({ on }) => [on.replace(/^after /, ""), configs(chosen, on)]));
};

const configs = (transitions: Transition[], event: string, first: string[] = []): object[] =>
  transitions
    .filter(({ on }) => on === event)
    .map(({ guard, target, actions, reenter, description }) => ({
      ...(guard && { guard: { type: show(guard) } }),
      ...(target && { target: `#${target}` }),
      actions: [...first, ...actions.map(show)],
      reenter,
      description,
    }));

/** XState's own config, as JSON. A guard's type is its whole condition in words, so any viewer can show it. */
export function toConfig(state: State, onDone: string[] = []): object {
  const { name, transitions, invoke, entry, exit, states, ...plain } = state;
  const actor = invoke && {
    id: name,
    src: show(invoke),
    onDone: configs(transitions, "onDone", onDone),
    onError: configs(transitions, "onError"),
  };
  return {
    ...plain,
    id: name,
    entry: entry.map(show),
    exit: exit.map(show),
    ...(actor && { invoke: actor }),
    ...(transitions.some(({ on }) => on === "always") && { always: configs(transitions, "always") }),
    after: grouped(transitions, /^after /),
    on: grouped(transitions, /^(?!after |always$|onDone$|onError$)/),
    ...(states.length > 0 && { states: Object.fromEntries(states.map((each) => [each.name, toConfig(each, onDone)])) }),
  };
}

/** Finds a word's meaning, or says on which line the chart went wrong. */
function lookUp<Meaning>(
  kind: string,
  word: Reference,
  known: Record<string, Meaning> = {},
  takes?: readonly string[],
): Meaning {
  const meaning = Object.hasOwn(known, word.name) ? known[word.name] : undefined;
  if (!meaning) throw new Problem(`${word.at}: ${unknown(kind, word.name, Object.keys(known))}`);
  if (takes && !takes.includes(word.arg ?? ""))
    throw new Problem(`${word.at}: ${word.name} has an ${unknown("argument", word.arg ?? "", takes)}`);
  return meaning;
}

/** Answers each leaf of a condition from the vocabulary's guards. */
export const testWith =
  <Context, Event>(guards: Words<Context, Event, boolean>, context: Context, event: Event) =>
  (word: Reference): boolean =>
    lookUp("condition", word, guards)(context, event, word.arg ?? "");

const byText = <Item extends Condition>(items: Item[], meaning: (item: Item) => unknown): never =>
  Object.fromEntries(items.map((item) => [show(item), meaning(item)])) as never;

/** An actor of the machine takes its whole first context as its input. */
export function compile<Context extends object, Event extends AnyEventObject>(
  chart: Chart,
  { guards, updates, actions, actors, delays = {}, keep, takes = {} }: Implementations<Context, Event>,
): AnyStateMachine {
  type Arguments = { context: Context; event: Event };
  const states = statesOf(chart.root);
  const transitions = states.flatMap((state) => state.transitions);
  const update = (change: (args: Arguments) => Partial<Context>): unknown => assign(change as never);

  const guard = (condition: Condition): unknown => {
    for (const word of leaves(condition)) lookUp("condition", word, guards, takes[word.name]);
    return ({ context, event }: Arguments): boolean => holds(condition, testWith(guards, context, event));
  };
  const action = (word: Reference): unknown => {
    const meaning = lookUp("action", word, { ...actions, ...updates }, takes[word.name]);
    const run = ({ context, event }: Arguments): Partial<Context> => meaning(context, event, word.arg ?? "") ?? {};
    return Object.hasOwn(updates, word.name) ? update(run) : run;
  };
  const actor = (word: Reference): unknown => {
    const meaning = lookUp("actor", word, actors, takes[word.name]);
    return fromPromise<unknown, () => Context>(({ input, signal }) => meaning(input(), signal, word.arg ?? ""));
  };
  for (const { on } of transitions.filter((each) => /^after \D/.test(each.on)))
    lookUp("delay", { name: on.slice("after ".length), at: chart.root.name }, delays);

  const implementations = {
    guards: byText(
      transitions.flatMap((each) => each.guard ?? []),
      guard,
    ),
    actions: Object.assign(
      { keep: update(({ context, event }) => keep?.(context, event) ?? {}) },
      byText(
        [...states.flatMap((each) => [...each.entry, ...each.exit]), ...transitions.flatMap((each) => each.actions)],
        action,
      ),
    ),
    actors: byText(
      states.flatMap((each) => each.invoke ?? []),
      actor,
    ),
    delays: Object.fromEntries(
      Object.entries(delays).map(([name, delay]) => [name, ({ context }: Arguments) => delay(context)]),
    ),
  };
  const config = withInputs(toConfig(chart.root, keep ? ["keep"] : []));
  const context = ({ input }: { input: Context }): Context => input;
  return createMachine({ ...config, context, options: { maxIterations: 1000 } } as never, implementations as never);
}

interface Invoking {
  invoke?: { input?: unknown };
  states?: Record<string, Invoking>;
}

/** An actor gets the context through a function, which keeps a second copy of it out of every snapshot. */
function withInputs(config: Invoking): Invoking {
  if (config.invoke)
    config.invoke.input =
      ({ context }: { context: unknown }) =>
      (): unknown =>
        context;
  for (const state of Object.values(config.states ?? {})) withInputs(state);
  return config;
}
