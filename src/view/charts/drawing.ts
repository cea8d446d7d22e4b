import { type Chart, initialsOf, type State, statesOf, type Transition } from "../../chart/chart.ts";
import { show } from "../../chart/condition.ts";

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

export interface Member extends Pick<State, "name" | "description"> {
  hasChildren: boolean;
}

/** A group of states. The overview draws it as one box. */
export interface Box {
  id: string;
  title: string;
  description?: string;
  /** `any` is a group of parent states, whose transitions apply to all of their children. */
  kind: "plain" | "waiting" | "end" | "any";
  states: Member[];
}

export interface Arrow {
  from: string;
  to: string;
  label: string;
  guard?: string;
  /** The ids of the edges that the arrow stands for. */
  edges: number[];
}

/** Everything that the page shows of one chart: an overview, and the groups and edges for the tables. */
export interface Atlas {
  /** `grid` has the rows of a CSS `grid-template-areas`, which place the boxes. */
  overview: { boxes: Box[]; arrows: Arrow[]; grid: string[] };
  groups: Box[];
  edges: Edge[];
}

/** The id of each state's group. */
type GroupIds = Map<State, string>;

const EVENT_LABELS: Record<string, string> = {
  always: "at once",
  onDone: "done",
  onError: "error",
  "xstate.error.*": "error",
};

/** A state is in the group that lists it, or else in its parent's group. */
function groupIdsOf({ root, drawing: { boxes } }: Chart): GroupIds {
  const place = (state: State, parentGroup: string): [State, string][] => {
    const group = Object.keys(boxes).find((id) => boxes[id]?.states.includes(state.name)) ?? parentGroup;
    return [[state, group], ...state.states.flatMap((child) => place(child, group))];
  };
  return new Map(place(root, root.name));
}

/** Where a state chooses between guarded transitions by itself, the guard is label enough. */
function labelOf({ transitions }: State, { on, guard }: Transition): string {
  const isChoice = ["always", "onDone"].includes(on) && transitions.some((each) => each.on === on && each.guard);
  if (isChoice) return guard ? "" : "otherwise";
  return (EVENT_LABELS[on] ?? on).replaceAll("_", " ");
}

function edgesOf({ root }: Chart, groupIds: GroupIds): Edge[] {
  const states = statesOf(root);
  const edges = states.flatMap((source) =>
    source.transitions.flatMap((transition) => {
      const { on, guard, label } = transition;
      const target = states.find(({ name }) => name === transition.target);
      if (!target) return [];
      const entered = initialsOf(target).at(-1) ?? target;
      return {
        from: source.name,
        to: target.name,
        enters: entered.name,
        fromGroup: groupIds.get(source) ?? "",
        toGroup: groupIds.get(entered) ?? "",
        on,
        guard: guard ? show(guard) : "",
        label: label ?? labelOf(source, transition),
        isMain: label !== undefined,
      };
    }),
  );
  return edges.map((edge, id) => ({ id, ...edge }));
}

function kindOf(states: State[]): Box["kind"] {
  const tags = states.flatMap((state) => state.tags);
  if (states.every((state) => state.states.length > 0)) return "any";
  return tags.includes("waiting") ? "waiting" : tags.includes("ended") ? "end" : "plain";
}

const boxesOf = ({ drawing }: Chart, groupIds: GroupIds): Box[] =>
  Object.entries(drawing.boxes).map(([id, { title, description, states: listed }]) => {
    const members = [...groupIds.keys()].filter((state) => groupIds.get(state) === id);
    return {
      id,
      title,
      description: description ?? members.find(({ name }) => name === listed[0])?.description,
      kind: kindOf(members),
      states: members.map(({ name, description, states }) => ({ name, description, hasChildren: states.length > 0 })),
    };
  });

/** Only the main edges get an arrow. Edges with the same label between the same two groups share an arrow. */
function arrowsOf(edges: Edge[]): Arrow[] {
  const arrows = new Map<string, Arrow>();
  for (const { id, fromGroup: from, toGroup: to, label } of edges.filter(({ isMain }) => isMain)) {
    const key = `${from} ${to} ${label}`;
    arrows.set(key, { from, to, label, edges: [...(arrows.get(key)?.edges ?? []), id] });
  }
  return [...arrows.values()];
}

export function atlasOf(chart: Chart): Atlas {
  const groupIds = groupIdsOf(chart);
  const edges = edgesOf(chart, groupIds);
  const groups = boxesOf(chart, groupIds);
  return { overview: { grid: chart.drawing.grid, boxes: groups, arrows: arrowsOf(edges) }, groups, edges };
}
