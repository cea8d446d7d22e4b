import { statesOf } from "../chart/chart.ts";
import { show } from "../chart/condition.ts";
import { escapeLabel, stateId } from "../chart/draw.ts";
import { definitionsOf, type Library } from "./load/catalog.ts";
import type { Definition } from "./load/definition.ts";
import { chartOf } from "./run/lifecycle.ts";

export const FOCUSES = ["dependencies", "state_machine"] as const;
export type Focus = (typeof FOCUSES)[number];

const functionNode = (name: string): string => `f${stateId(name)}["${escapeLabel(name)}"]`;
const artifactNode = (name: string): string => `a${stateId(name)}[/"${escapeLabel(name)}"/]`;

const dependencies = ({ name, requires, produces, consumes }: Definition): string[] => [
  functionNode(name),
  ...requires.map((other) => `${functionNode(name)} -->|requires| ${functionNode(other)}`),
  ...produces.map((artifact) => `${functionNode(name)} -->|produces| ${artifactNode(artifact)}`),
  ...consumes.map((artifact) => `${artifactNode(artifact)} -->|consumes| ${functionNode(name)}`),
];

/** A function's phases, with the guards that its compiled chart has between them. */
function phases(definition: Definition): string[] {
  const all = statesOf(chartOf(definition).root).flatMap(({ transitions }) => transitions);
  const id = (phase: string): string => `${phase}_${stateId(definition.name)}`;
  const arrow = (from: string, on: string, to: string): string[] => {
    const transition = all.find((each) => each.on === on && each.target === to);
    const label = transition?.guard ? `: ${escapeLabel(show(transition.guard))}` : "";
    return transition ? [`state "${to}" as ${id(to)}`, `${id(from)} --> ${id(to)}${label}`] : [];
  };
  const inner = [
    `state "gated" as ${id("gated")}`,
    `[*] --> ${id("gated")}`,
    ...arrow("gated", "evaluate", "active"),
    ...arrow("active", "idle", "complete"),
  ];
  return [
    `state "${escapeLabel(definition.name)}" as ${stateId(definition.name)} {`,
    ...inner.map((line) => `  ${line}`),
    "}",
  ];
}

function handovers({ name, transitions }: Definition, known: Set<string>): string[] {
  return transitions.flatMap(({ when, activate, deactivate }) => {
    const arrow =
      (verb: string) =>
      (other: string): string[] => [
        ...(known.has(other) ? [] : [`state "${escapeLabel(other)} (unknown)" as ${stateId(other)}`]),
        `${stateId(name)} --> ${other === name && verb === "deactivate" ? "[*]" : stateId(other)}: ${verb} when ${escapeLabel(show(when))}`,
      ];
    return [...activate.flatMap(arrow("activate")), ...deactivate.flatMap(arrow("deactivate"))];
  });
}

/** The output of `function_graph`: Mermaid, of every function that the role can see. */
export function graph(library: Library, focus: Focus): string {
  const definitions = definitionsOf(library.entries.values());
  const known = new Set(definitions.map(({ name }) => name));
  const [head, lines] =
    focus === "dependencies"
      ? ["flowchart LR", definitions.flatMap(dependencies)]
      : ["stateDiagram-v2", [...definitions.flatMap(phases), ...definitions.flatMap((each) => handovers(each, known))]];
  return ["```mermaid", head, ...lines.map((line) => `  ${line}`), "```"].join("\n");
}
