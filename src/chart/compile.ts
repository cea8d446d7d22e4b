import { type AnyEventObject, type AnyStateMachine, assign, createMachine, fromPromise } from "xstate";
import { Problem, unknown } from "../base/problem.ts";
import { type Chart, type State, statesOf, type Transition } from "./chart.ts";
import { type Condition, holds, leaves, type Reference, show } from "./condition.ts";

type ByName<Context, Event, Result> = Record<string, (context: Context, event: Event, arg: string) => Result>;

/** The allowed arguments of each guard, action or actor that accepts only a few. */
type Takes = Record<string, readonly string[]>;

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
  takes?: Takes;
}

const configsByEvent = (transitions: Transition[], prefix: RegExp): Record<string, object[]> => {
  const chosen = transitions.filter(({ on }) => prefix.test(on));
  return Object.fromEntries(chosen.map(({ on }) => [on.replace(/^after /, ""), configsFor(chosen, on)]));
};

const configsFor = (transitions: Transition[], event: string, first: string[] = []): object[] =>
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
export function toConfig(state: State, onDone: string[] = [], input?: unknown): object {
  const { name, transitions, invoke, entry, exit, states, ...plain } = state;
  const actor = invoke && {
    id: name,
    src: show(invoke),
    input,
    onDone: configsFor(transitions, "onDone", onDone),
    onError: configsFor(transitions, "onError"),
  };
  const children = Object.fromEntries(states.map((each) => [each.name, toConfig(each, onDone, input)]));
  return {
    ...plain,
    id: name,
    entry: entry.map(show),
    exit: exit.map(show),
    ...(actor && { invoke: actor }),
    ...(transitions.some(({ on }) => on === "always") && { always: configsFor(transitions, "always") }),
    after: configsByEvent(transitions, /^after /),
    on: configsByEvent(transitions, /^(?!after |always$|onDone$|onError$)/),
    ...(states.length > 0 && { states: children }),
  };
}

/** Finds the code for a name, or says on which line of the chart the name is wrong. */
function lookUp<Code>(kind: string, reference: Reference, known: Record<string, Code> = {}, takes: Takes = {}): Code {
  const { name, arg = "", at } = reference;
  const code = Object.hasOwn(known, name) ? known[name] : undefined;
  if (!code) throw new Problem(`${at}: ${unknown(kind, name, Object.keys(known))}`);
  if (takes[name]?.includes(arg) === false)
    throw new Problem(`${at}: ${name} has an ${unknown("argument", arg, takes[name])}`);
  return code;
}

/** Returns a function that evaluates one leaf of a condition with these guards. */
export const testWith =
  <Context, Event>(guards: ByName<Context, Event, boolean>, context: Context, event: Event) =>
  (reference: Reference): boolean =>
    lookUp("condition", reference, guards)(context, event, reference.arg ?? "");

const byText = <Item extends Condition>(items: Item[], implementation: (item: Item) => unknown): object =>
  Object.fromEntries(items.map((item) => [show(item), implementation(item)]));

/** Compiles a chart to an XState machine. The machine's input is its whole initial context. */
export function compile<Context extends object, Event extends AnyEventObject>(
  chart: Chart,
  { guards, updates, actions, actors, delays = {}, keep, takes = {} }: Implementations<Context, Event>,
): AnyStateMachine {
  type Arguments = { context: Context; event: Event };
  const states = statesOf(chart.root);
  const transitions = states.flatMap((state) => state.transitions);
  const update = (change: (args: Arguments) => Partial<Context>): unknown => assign(change as never);

  const guard = (condition: Condition): unknown => {
    for (const reference of leaves(condition)) lookUp("condition", reference, guards, takes);
    return ({ context, event }: Arguments): boolean => holds(condition, testWith(guards, context, event));
  };
  const action = (reference: Reference): unknown => {
    const implementation = lookUp("action", reference, { ...actions, ...updates }, takes);
    const run = ({ context, event }: Arguments): Partial<Context> =>
      implementation(context, event, reference.arg ?? "") ?? {};
    return Object.hasOwn(updates, reference.name) ? update(run) : run;
  };
  const actor = (reference: Reference): unknown => {
    const implementation = lookUp("actor", reference, actors, takes);
    return fromPromise<unknown, () => Context>(({ input, signal }) =>
      implementation(input(), signal, reference.arg ?? ""),
    );
  };
  for (const { on } of transitions.filter((each) => /^after \D/.test(each.on)))
    lookUp("delay", { name: on.slice("after ".length), at: chart.root.name }, delays);

  const allGuards = transitions.flatMap((each) => each.guard ?? []);
  const ofStates = states.flatMap(({ entry, exit }) => [...entry, ...exit]);
  const allActions = [...ofStates, ...transitions.flatMap((each) => each.actions)];
  const allActors = states.flatMap((each) => each.invoke ?? []);
  const implementations = {
    guards: byText(allGuards, guard),
    actions: { keep: update(({ context, event }) => keep?.(context, event) ?? {}), ...byText(allActions, action) },
    actors: byText(allActors, actor),
    delays: Object.fromEntries(
      Object.entries(delays).map(([name, delay]) => [name, ({ context }: Arguments) => delay(context)]),
    ),
  };
  // An actor gets the context through a function, which keeps a second copy of the context out of every snapshot.
  const config = toConfig(chart.root, keep ? ["keep"] : [], (args: Arguments) => (): Context => args.context);
  const context = ({ input }: { input: Context }): Context => input;
  return createMachine({ ...config, context, options: { maxIterations: 1000 } } as never, implementations as never);
}
