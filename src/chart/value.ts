import type { StateValue } from "xstate";
import { z } from "zod";
import type { Chart, State } from "./chart.ts";

/** A snapshot's value, as it is stored. */
export const Value: z.ZodType<StateValue> = z.lazy(() => z.union([z.string(), z.record(z.string(), Value)]));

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
