import { type AnyEventObject, type AnyStateMachine, assign, createMachine, fromPromise } from "xstate";
import { Problem, unknown } from "../base/problem.ts";
import { type Chart, type State, statesOf, type Transition } from "./chart.ts";
import { type Condition, holds, leaves, type Reference, show } from "./condition.ts";

type ByName<Context, Event, Result> = Record<string, (context: Context, event: Event, arg: string) => Result>;

export type Actor<Context, Output = unknown> = (context: Context, signal: AbortSignal, arg: string) => Promise<Output>;

/** The code behind the names in a chart. */
export interface Implementations<Context, Event> {
  guards: ByName<Context, Event, boolean>;
  /** Actions that change the context, and nothing else. */
  updates: ByName<Context, Event, Partial<Context>>;
  /** Actions with side effects. They must not throw, since that would stop the machine and orphan its actors. */
  actions?: ByName<Context, Event, void>;
  /** What `invoke` may start. The signal fires when the state is left. */
  actors?: Record<string, Actor<Context>>;
  /** Names for `after`, in milliseconds. */
  delays?: Record<string, (context: Context) => number>;
  /** What an actor's result adds to the context, whichever `onDone` is taken. */
  keep?: (context: Context, event: Event) => Partial<Context>;
  /** For each name that takes one of a few arguments, those arguments. */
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

/** XState's own config, as JSON. A guard's type is its whole condition as text, so any viewer can show it. */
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

/** Finds the code for a name, or says on which line of the chart the name is wrong. */
function lookUp<Implementation>(
  kind: string,
  reference: Reference,
  known: Record<string, Implementation> = {},
  takes?: readonly string[],
): Implementation {
  const implementation = Object.hasOwn(known, reference.name) ? known[reference.name] : undefined;
  if (!implementation) throw new Problem(`${reference.at}: ${unknown(kind, reference.name, Object.keys(known))}`);
  if (takes && !takes.includes(reference.arg ?? ""))
    throw new Problem(`${reference.at}: ${reference.name} has an ${unknown("argument", reference.arg ?? "", takes)}`);
  return implementation;
}

/** Answers each leaf of a condition from these guards. */
export const testWith =
  <Context, Event>(guards: ByName<Context, Event, boolean>, context: Context, event: Event) =>
  (reference: Reference): boolean =>
    lookUp("condition", reference, guards)(context, event, reference.arg ?? "");

const byText = <Item extends Condition>(items: Item[], implementation: (item: Item) => unknown): never =>
  Object.fromEntries(items.map((item) => [show(item), implementation(item)])) as never;

/** The machine takes its whole first context as its input. */
export function compile<Context extends object, Event extends AnyEventObject>(
  chart: Chart,
  { guards, updates, actions, actors, delays = {}, keep, takes = {} }: Implementations<Context, Event>,
): AnyStateMachine {
  type Arguments = { context: Context; event: Event };
  const states = statesOf(chart.root);
  const transitions = states.flatMap((state) => state.transitions);
  const update = (change: (args: Arguments) => Partial<Context>): unknown => assign(change as never);

  const guard = (condition: Condition): unknown => {
    for (const reference of leaves(condition)) lookUp("condition", reference, guards, takes[reference.name]);
    return ({ context, event }: Arguments): boolean => holds(condition, testWith(guards, context, event));
  };
  const action = (reference: Reference): unknown => {
    const implementation = lookUp("action", reference, { ...actions, ...updates }, takes[reference.name]);
    const run = ({ context, event }: Arguments): Partial<Context> =>
      implementation(context, event, reference.arg ?? "") ?? {};
    return Object.hasOwn(updates, reference.name) ? update(run) : run;
  };
  const actor = (reference: Reference): unknown => {
    const implementation = lookUp("actor", reference, actors, takes[reference.name]);
    return fromPromise<unknown, () => Context>(({ input, signal }) =>
      implementation(input(), signal, reference.arg ?? ""),
    );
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
