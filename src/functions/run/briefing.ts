import type { Prompts } from "../../config/prompts.ts";
import { artifactOf, evidenceTags, missingEvidence } from "./conditions.ts";
import { EARNED } from "./evidence.ts";
import { capturedNames } from "./observers.ts";
import { fill } from "./params.ts";
import type { FunctionRun } from "./run.ts";

function section(run: FunctionRun, prompts: Prompts): string[] {
  const { name, definition, memory } = run;
  if (!run.is("speaks")) return run.is("gated") ? [prompts("function-gated", { name, unmet: run.unmet })] : [];
  const artifacts = definition.consumes.flatMap((artifact) => {
    const text = artifactOf(run, artifact);
    return text?.trim() ? [{ name: artifact, text }] : [];
  });
  return [prompts("function", { name, body: fill(definition.body, memory.params), artifacts })];
}

/** The text that the functions add to the system prompt. Text that was injected for this call only comes last. */
export const systemText = (runs: FunctionRun[], prompts: Prompts): string =>
  [
    ...runs.flatMap((run) => section(run, prompts)),
    ...runs.filter((run) => run.is("running") || run.is("speaks")).flatMap(({ memory }) => memory.injects),
  ].join("\n\n");

/** Tells the agent what is still false, and how to make it true. */
export function continuationText(run: FunctionRun, produced: Set<string>, prompts: Prompts): string {
  const { name, definition, memory, unmet } = run;
  const missing = unmet.includes("evidence_met") ? missingEvidence(evidenceTags(definition), memory) : [];
  const isEarned = (tag: string): boolean => Object.hasOwn(EARNED, tag) && definition.requires_evidence.includes(tag);
  const evidence = missing.map((tag) => ({
    tag,
    earned: isEarned(tag),
    tools: definition.observe.filter(({ set_evidence }) => set_evidence.includes(tag)).flatMap(({ tool }) => tool),
  }));
  return prompts("function-continue", {
    name,
    unmet,
    evidence,
    todos: unmet.includes("plan_todos_complete"),
    artifacts: capturedNames(run, produced).filter((artifact) => !artifactOf(run, artifact)?.trim()),
    commands: Object.entries(memory.commands).flatMap(([command, { succeeded, output }]) =>
      succeeded || !unmet.includes(`command_succeeds(${fill(command, memory.params)})`)
        ? []
        : { command: fill(command, memory.params), output },
    ),
    reasons: memory.requests.filter(Boolean),
    failure: memory.failure?.text ?? false,
  });
}
