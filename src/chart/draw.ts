import type { Chart, State, Transition } from "./chart.ts";
import { show } from "./condition.ts";

/** Escapes text for a Mermaid label. Each character that Mermaid might interpret becomes an entity code. */
export const escapeLabel = (text: string): string =>
  text
    .replace(/\s+/g, " ")
    .replace(
      /[^\p{L}\p{N} ,./?!=+()_-]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|(?<=direction) /giu,
      (char) => `#${char.codePointAt(0)};`,
    );

/** A state's id in a diagram. Different names get different ids, and no id is a Mermaid keyword. */
export const stateId = (name: string): string => `s_${name.replace(/\W/gu, (char) => `_${char.codePointAt(0)}_`)}`;

const indent = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

const moves = (state: State): Transition[] => state.transitions.filter(({ target }) => target);

const contains = (state: State, name?: string): boolean =>
  state.states.some((child) => child.name === name || contains(child, name));

/** Mermaid cannot draw an arrow from a state to its own child, so such an arrow starts at a stand-in. */
const standIn = (state: State): string => `any_${stateId(state.name)}`;

function inside(state: State): string[] {
  return [
    ...state.states.flatMap(declare),
    ...(moves(state).some(({ target }) => contains(state, target)) ? [`state "(any state)" as ${standIn(state)}`] : []),
    ...(state.initial ? [`[*] --> ${stateId(state.initial)}`] : []),
    ...state.states.filter(({ type }) => type === "final").map(({ name }) => `${stateId(name)} --> [*]`),
  ];
}

function declare(state: State): string[] {
  const head = `state "${escapeLabel(state.name)}" as ${stateId(state.name)}`;
  return state.states.length > 0 ? [`${head} {`, ...indent(inside(state)), "}"] : [head];
}

const labelOf = ({ on, guard }: Transition): string =>
  escapeLabel(`${on === "always" ? "" : on} ${guard ? `[${show(guard)}]` : ""}`.trim());

function arrows(state: State): string[] {
  const own = state.transitions.flatMap((transition) => {
    const { target, description } = transition;
    const label = labelOf(transition);
    const source = contains(state, target) ? standIn(state) : stateId(state.name);
    if (target) return `${source} --> ${stateId(target)}${label && `: ${label}`}`;
    return description ? `note right of ${source} : ${label} / ${escapeLabel(description)}` : [];
  });
  return [...own, ...state.states.flatMap(arrows)];
}

/** Draws a chart in Mermaid. A transition with a description and no target is drawn as a note. */
export const draw = ({ root }: Chart): string =>
  ["stateDiagram-v2", ...indent([...inside(root), ...arrows(root)])].join("\n");
