import type { StateValue } from "xstate";
import type { Chart } from "./chart.ts";
import { type Reference, unmet } from "./condition.ts";
import { activeStates } from "./restore.ts";

/** A way out of the present state. */
export interface Exit {
  /** An event's name; `always` for a way that opens by itself. */
  event: string;
  /** What the user types to send the event. */
  command?: string;
  description?: string;
  target?: string;
  /** The leaves of the guard that are in the way. With none, the way is open. */
  unmet: string[];
}

/** Why is it waiting? Every way out of a snapshot, read from the chart; of those behind an open one, none. */
export function explain(chart: Chart, value: StateValue, test: (word: Reference, event: string) => boolean): Exit[] {
  const states = activeStates(chart, value);
  if (states[0]?.type === "final" && states.length === 2) return [];
  const exits: Exit[] = [];
  for (const { on: event, guard, target, description } of states.flatMap((state) => state.transitions)) {
    const taken = exits.some((exit) => exit.event === event && exit.unmet.length === 0);
    if (taken || /^(onDone$|onError$|xstate\.)/.test(event)) continue;
    const missing = guard ? unmet(guard, (word) => test(word, event)) : [];
    exits.push({ event, command: chart.commands[event], description, target, unmet: missing });
  }
  return exits;
}
