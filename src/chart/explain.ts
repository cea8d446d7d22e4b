import type { StateValue } from "xstate";
import type { Chart } from "./chart.ts";
import { type Reference, unmet } from "./condition.ts";
import { activeStates } from "./value.ts";

/** A transition out of the current state. */
export interface Exit {
  /** The event's name, or `always` for a transition that needs no event. */
  event: string;
  /** What the user types to send the event. */
  command?: string;
  description?: string;
  target?: string;
  /** The leaves of the guard that block the transition. If there are none, the transition is enabled. */
  unmet: string[];
}

/** Lists the transitions out of a state, and what blocks each. Skips a transition if an earlier one would be taken. */
export function explain(chart: Chart, value: StateValue, test: (leaf: Reference, event: string) => boolean): Exit[] {
  const states = activeStates(chart, value);
  if (states[0]?.type === "final" && states.length === 2) return [];
  const exits: Exit[] = [];
  for (const { on: event, guard, target, description } of states.flatMap((state) => state.transitions)) {
    const taken = exits.some((exit) => exit.event === event && exit.unmet.length === 0);
    if (taken || /^(onDone$|onError$|xstate\.)/.test(event)) continue;
    const missing = guard ? unmet(guard, (leaf) => test(leaf, event)) : [];
    exits.push({ event, command: chart.commands[event], description, target, unmet: missing });
  }
  return exits;
}
