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
 * Returns an unstarted actor in the stored state, or throws if the machine has no such state. Child actors and timers
 * are not restored, so nothing runs unasked. A chart that needs them again must have an event for that.
 */
export function restore(machine: AnyStateMachine, value: StateValue, context: object): AnyActorRef {
  const snapshot = machine.getPersistedSnapshot(machine.resolveState({ value, context }));
  return createActor(machine, { snapshot, input: context });
}
