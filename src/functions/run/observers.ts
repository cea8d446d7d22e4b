import { isDeepStrictEqual } from "node:util";
import { type Observer, usesOf } from "../load/definition.ts";
import { ARTIFACT_NAME } from "../load/schema.ts";
import { findBlock } from "./blocks.ts";
import { fill } from "./params.ts";
import type { FunctionRun } from "./run.ts";
import { toolNamed } from "./tool-names.ts";

/** Something that observers can react to. */
export interface ObservedEvent {
  on: string;
  tool?: string;
  args?: Record<string, unknown>;
  output?: string;
  /** The event came from a subagent's session, which has a todo list of its own. */
  inChild?: boolean;
}

function passes({ on, tool, when_output, when_args }: Observer, event: ObservedEvent): boolean {
  const { args = {}, output = "" } = event;
  const same = ([key, value]: [string, unknown]): boolean => isDeepStrictEqual(args[key], value);
  const inOutput = (text: string): boolean => output.includes(text);
  return (
    on === event.on &&
    (tool.length === 0 || tool.map(toolNamed).includes(event.tool ?? "")) &&
    (!when_output || (when_output.contains.every(inOutput) && !when_output.not_contains.some(inOutput))) &&
    (!when_args || (Object.entries(when_args.match).every(same) && !Object.entries(when_args.not_match).some(same)))
  );
}

const keep = ({ sessionStore, name, memory }: FunctionRun, artifact: string, text: string | undefined): void =>
  text === undefined ? undefined : sessionStore.write(artifact, text, name, memory.since);

/** A fence with no tag counts only if the observer asks for that tool's text, because any README has such a fence. */
function blockOf(name: string, observer: Observer, event: ObservedEvent, said: string): string | undefined {
  const { tool, args, output = "" } = event;
  const written = tool === "write" && typeof args?.content === "string" ? args.content : "";
  const shown = tool === "read" ? output.replace(/^ *\d+[:|] ?/gm, "") : output;
  return (
    findBlock(said, name) ??
    findBlock(written, name, observer.tool.includes("write")) ??
    (observer.when_output && findBlock(shown, name, true))
  );
}

const setEvidence = (run: FunctionRun, tag: string): void =>
  run.learn({ evidence: { ...run.memory.evidence, [tag]: "observed" } });

function react(run: FunctionRun, observer: Observer, event: ObservedEvent): void {
  const { inject, set_evidence, capture_artifact, capture_payload_as, sync_todos } = observer;
  const { payload, todos } = event.args ?? {};
  if (inject) run.note("injects", fill(inject, run.memory.params));
  for (const tag of set_evidence) setEvidence(run, tag);
  if (capture_artifact)
    keep(run, capture_artifact, blockOf(capture_artifact, observer, event, run.sessionStore.said.join("\n\n")));
  if (capture_payload_as) keep(run, capture_payload_as, JSON.stringify(payload));
  if (sync_todos && Array.isArray(todos) && !event.inChild)
    run.learn({ openTodos: todos.map((todo) => !["completed", "cancelled"].includes(todo?.status)) });
}

export function observe(run: FunctionRun, event: ObservedEvent): void {
  for (const observer of run.definition.observe)
    if (passes(observer, event) && (!observer.when || run.holds(observer.when))) react(run, observer, event);
}

/** Records a tool call in the function's memory, before its observers run. */
export function recordTool(run: FunctionRun, { tool = "", args }: ObservedEvent): void {
  const { requires_evidence, observe } = run.definition;
  const filtered = observe.some((each) => each.when_output && each.tool.map(toolNamed).includes(tool));
  run.note("tools", tool);
  if (tool === "signal") run.note("signals", String(args?.type));
  for (const tag of requires_evidence) if (toolNamed(tag) === tool && !filtered) setEvidence(run, tag);
}

/** The artifacts that a function takes from the agent's text at the end of a turn. */
export function capturedNames(run: FunctionRun, produced: Set<string>): string[] {
  const { definition, memory } = run;
  const asked = usesOf(definition, "artifact_exists").map(({ arg = "" }) => fill(arg, memory.params).toLowerCase());
  const mentioned = [...asked, ...memory.wanted].filter((name) => !produced.has(name) && ARTIFACT_NAME.test(name));
  const observed = definition.observe.flatMap(({ capture_artifact, when }) =>
    capture_artifact && (!when || run.holds(when)) ? [capture_artifact] : [],
  );
  return [...new Set([...definition.produces, ...observed, ...mentioned])];
}

export function captureFromText(run: FunctionRun, names: string[]): void {
  for (const name of names) keep(run, name, findBlock(run.sessionStore.said.join("\n\n"), name));
}
