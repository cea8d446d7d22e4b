import type { Entry } from "../../loop/store/journal.ts";

/** A transition that has a target, as the page shows it. */
export interface Edge {
  id: number;
  from: string;
  to: string;
  /** The innermost state that the transition enters. */
  enters: string;
  fromGroup: string;
  toGroup: string;
  on: string;
  /** The guard as text, or "" if there is none. */
  guard: string;
  label: string;
  /** Whether the overview draws an arrow for the transition. */
  isMain: boolean;
}

/** A transition that the journal recorded. It has no edge if the chart has changed since. */
export interface Move {
  from: string;
  to: string;
  edge?: Edge;
}

/** Whether a transition on `on` is triggered by this XState event. */
function isTriggeredBy(on: string, event: string): boolean {
  if (on === "always") return true;
  if (event.startsWith("xstate.done.")) return on === "onDone";
  if (event.startsWith("xstate.error.")) return on === "onError" || on.startsWith("xstate.error.");
  return event.startsWith("xstate.after.") ? on.startsWith("after ") : on === event;
}

export const movesOf = (edges: Edge[], { event, moves, guards }: Entry): Move[] =>
  moves.map(([from, to], index) => ({
    from,
    to,
    edge: edges.find(
      (edge) => edge.from === from && edge.to === to && edge.guard === guards?.[index] && isTriggeredBy(edge.on, event),
    ),
  }));
