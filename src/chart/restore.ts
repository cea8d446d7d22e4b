import { type AnyActorRef, type AnyStateMachine, createActor, type StateValue } from "xstate";
import type { Chart, State } from "./chart.ts";

/** The names of the states that a snapshot's value is in, outermost first. */
export const activeNames = (value: StateValue): string[] =>
  typeof value === "string"
    ? [value]
    : Object.entries(value).flatMap(([name, inner]) => [name, ...activeNames(inner ?? {})]);

/** The active states, innermost first: the order in which they are offered an event. */
export function activeStates(chart: Chart, value: StateValue): State[] {
  const names = activeNames(value);
  const inside = (state: State): State[] => [
    ...state.states.filter(({ name }) => names.includes(name)).flatMap(inside),
    state,
  ];
  return inside(chart.root);
}

/**
 * An unstarted actor in the stored state. Its actors and timers do not come back, so that nothing runs unasked:
 * a chart that wants them again takes an event for that. Throws if the machine has no such state.
 */
export function restore(machine: AnyStateMachine, value: StateValue, context: object): AnyActorRef {
  const snapshot = machine.getPersistedSnapshot(machine.resolveState({ value, context }));
  return createActor(machine, { snapshot, input: context });
}
