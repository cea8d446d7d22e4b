import type { Entry } from "../../../loop/store/journal.ts";
import type { Box, Edge, Member } from "../../charts/drawing.ts";

/** A transition that the journal recorded. It has no edge if the chart has changed since. */
export interface Move {
  from: string;
  to: string;
  edge?: Edge;
}

/** Which state an actor is in, and how it got there. */
export interface Marks {
  /** The innermost active state. */
  here?: string;
  /** The moves into the present group, and the moves inside that group since. */
  last: Move[];
  /** Each distinct move so far. */
  earlier: Move[];
}

/** The user may chat any number of times during a pause, and each chat moves the loop inside one group. */
const MAX_LAST_ENTRIES = 6;

/** Whether a transition on `on` is triggered by this XState event. */
function isTriggeredBy(on: string, event: string): boolean {
  if (on === "always") return true;
  if (event.startsWith("xstate.done.")) return on === "onDone";
  if (event.startsWith("xstate.error.")) return on === "onError" || on.startsWith("xstate.error.");
  return event.startsWith("xstate.after.") ? on.startsWith("after ") : on === event;
}

const movesOf = (edges: Edge[], { event, moves, guards }: Entry): Move[] =>
  moves.map(([from, to], index) => {
    const between = edges.filter((edge) => edge.from === from && edge.to === to);
    return { from, to, edge: between.find(({ guard, on }) => guard === guards?.[index] && isTriggeredBy(on, event)) };
  });

export function marksOf(edges: Edge[], states: string[], entries: Entry[]): Marks {
  const moving = entries.filter(({ moves }) => moves.length > 0);
  // The journal may be behind the state. Its last moves would then point at a state that the loop has left.
  const isCurrent = entries.at(-1)?.states.at(-1) === states.at(-1);
  const recent = isCurrent ? moving.slice(-MAX_LAST_ENTRIES).map((entry) => movesOf(edges, entry)) : [];
  const changesGroup = ({ edge }: Move): boolean => edge?.fromGroup !== edge?.toGroup;
  const distinct = new Map(moving.map((entry) => [`${entry.event} ${entry.moves} ${entry.guards}`, entry]));
  return {
    here: states.at(-1),
    last: recent.slice(recent.findLastIndex((moves) => moves.some(changesGroup))).flat(),
    earlier: [...distinct.values()].flatMap((entry) => movesOf(edges, entry)),
  };
}

export function markOfEdges(ids: number[], { last, earlier }: Marks): "last" | "earlier" | undefined {
  const isOneOfThem = ({ edge }: Move): boolean => edge !== undefined && ids.includes(edge.id);
  return last.some(isOneOfThem) ? "last" : earlier.some(isOneOfThem) ? "earlier" : undefined;
}

export function markOfStates(states: Member[], { here, earlier }: Marks): "here" | "earlier" | undefined {
  if (states.some(({ name }) => name === here)) return "here";
  const wasLeft = ({ name, hasChildren }: Member): boolean => !hasChildren && earlier.some(({ from }) => from === name);
  return states.some(wasLeft) ? "earlier" : undefined;
}

/** The group that the last moves went to from this box, if the overview has no arrow for that transition. */
export const sideExitOf = ({ id }: Box, { last }: Marks): string | undefined =>
  last.findLast(({ edge }) => edge?.fromGroup === id && edge.toGroup !== id && !edge.isMain)?.edge?.toGroup;
