import { without } from "../../base/lists.ts";
import { nearest, unknown } from "../../base/problem.ts";
import type { Path } from "../../base/schema.ts";
import { type Condition, holds, leaves } from "../../chart/condition.ts";
import { EARNED } from "../run/evidence.ts";
import { handlerPath } from "../run/handlers.ts";
import { TYPEABLE } from "../run/markers.ts";
import { SIGNALS } from "../run/tool-names.ts";
import { type Definition, hasExitGate, usesOf } from "./definition.ts";

type Known = Map<string, Definition>;

/** Calling one of these tools sets the evidence tag that has the tool's name. */
const TOOLS =
  "apply_patch bash edit glob grep patch question read shell skill subagent task todowrite webfetch websearch write signal function_state function_graph".split(
    " ",
  );
const EVENTS = ["tool_after", "message", "activate"];

function unknownNames({ requires, transitions, auto_activate, at }: Definition, known: Known): string[] {
  const uses: [Path, string[]][] = [
    [["requires"], requires],
    [["auto_activate"], Array.isArray(auto_activate) ? auto_activate : []],
    ...transitions.flatMap((each, index) =>
      (["activate", "deactivate"] as const).map((key): [Path, string[]] => [["transitions", index, key], each[key]]),
    ),
  ];
  const all = [...known.keys()];
  return uses.flatMap(([path, names]) =>
    without(names, all).map((name) => `${at(path)}: ${unknown("function", name, all)}`),
  );
}

function unsettableEvidence({ requires_evidence, observe, at }: Definition): string[] {
  const settable = [...observe.flatMap((each) => each.set_evidence), ...Object.keys(EARNED), ...TOOLS];
  return without(requires_evidence, settable).map((tag) => {
    const near = nearest(tag, settable);
    const advice = near ? `Did you mean "${near}"?` : "Add an observer with set_evidence, unless a tool has that name.";
    return `${at(["requires_evidence"])}: nothing sets the evidence "${tag}". ${advice}`;
  });
}

const misspeltEvents = ({ observe, at }: Definition): string[] =>
  observe.flatMap(({ on }, index) => {
    const near = nearest(on, EVENTS);
    return near && near !== on
      ? [`${at(["observe", index, "on"])}: "${on}" is treated as a custom event. Did you mean "${near}"?`]
      : [];
  });

const unknownSignals = (definition: Definition): string[] =>
  usesOf(definition, "signal_observed")
    .filter(({ arg = "" }) => !arg.includes("{") && !SIGNALS.includes(arg.toLowerCase()))
    .map(({ at, arg = "" }) => `${at}: ${unknown("signal", arg, SIGNALS)}`);

/** The artifacts that must exist before the gate can open. */
const neededBy = (gate: Condition): string[] =>
  leaves(gate)
    .filter(
      (leaf) => leaf.name === "artifact_exists" && holds(gate, () => true) && !holds(gate, (other) => other !== leaf),
    )
    .map(({ arg = "" }) => arg.toLowerCase());

/** The functions that must get past their gate before this one can. */
function awaited(definition: Definition, known: Known): string[] {
  const makers = (definition.gate ? neededBy(definition.gate) : []).flatMap((artifact) => {
    const [only, ...more] = [...known.values()].filter(({ produces }) => produces.includes(artifact));
    return only && more.length === 0 && only.name !== definition.name && !hasExitGate(only) ? [only.name] : [];
  });
  return [...definition.requires, ...makers];
}

function deadlock(definition: Definition, known: Known): string[] {
  const paths = new Map(awaited(definition, known).map((name) => [name, [definition.name, name]]));
  for (const [name, path] of paths) {
    const other = known.get(name);
    for (const next of other ? awaited(other, known) : []) if (!paths.has(next)) paths.set(next, [...path, next]);
  }
  const circle = paths.get(definition.name)?.join(" → ");
  const at = definition.at([definition.requires.length > 0 ? "requires" : "gate"]);
  return circle ? [`${at}: these functions wait on each other, so none gets past its gate: ${circle}.`] : [];
}

/** Only a user's message activates a function, and a loop is started by a command or in a session of its own. */
export const NOT_IN_LOOPS =
  "auto_activate has no effect in a loop, unless you wrote a message in that session first. For a rule that every loop must follow, use AGENTS.md or a stage in .opencode/stages/.";

/** Warns only of functions that are meant to be always on. A function that is typed as |name| is meant for a chat. */
function ignoredInLoops({ auto_activate, continue_until, at }: Definition): string[] {
  if (!auto_activate || (Array.isArray(auto_activate) && auto_activate.length === 0)) return [];
  const noPrompts = "continue_until has no effect in a loop, because only the loop prompts the agent there.";
  return [
    `${at(["auto_activate"])}: ${NOT_IN_LOOPS}`,
    ...(auto_activate === true && continue_until ? [`${at(["continue_until"])}: ${noPrompts}`] : []),
  ];
}

/** Warnings for a function that loads, but probably does not do what its author meant. */
export function warningsOf(definition: Definition, known: Known, roleFolder?: string): string[] {
  const { name, handlers, at } = definition;
  const notTypeable = `${JSON.stringify(name)} cannot be typed as |name|. Use letters, digits, - and _.`;
  const lacksHandlers = handlers && !handlerPath(definition, roleFolder);
  return [
    ...definition.warnings,
    ...(TYPEABLE.test(name) ? [] : [`${at(["name"])}: ${notTypeable}`]),
    ...(lacksHandlers ? [`${at(["handlers"])}: there is no file ${handlers} in this function's folder.`] : []),
    ...unknownNames(definition, known),
    ...unsettableEvidence(definition),
    ...misspeltEvents(definition),
    ...unknownSignals(definition),
    ...deadlock(definition, known),
    ...ignoredInLoops(definition),
  ];
}
