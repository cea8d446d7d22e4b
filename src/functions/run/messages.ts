import { unknown } from "../../base/problem.ts";
import type { Ending } from "../../session/host.ts";
import type { Library } from "../load/catalog.ts";
import type { Definition } from "../load/definition.ts";
import { missingEvidence, USER_CONDITIONS } from "./conditions.ts";
import { DEFAULT_CONTINUE_MAX, type Notice } from "./lifecycle.ts";
import type { FunctionRun } from "./run.ts";
import type { Memory } from "./stored.ts";

export const GO_ON = "Write a message to go on.";

export const ENDING_TEXTS: Record<Ending["kind"], string> = {
  finished: "the turn ended",
  aborted: "the turn was interrupted",
  rejected: "a permission or question was rejected",
  rate_limited: "the provider's rate limit was reached",
  overloaded: "the provider was overloaded",
  garbled: "the model's answer was malformed",
  out_of_quota: "the provider's quota is spent",
  failed: "the provider failed",
  repeating: "the agent kept repeating one tool call",
  timeout: "the turn ran longer than turnTimeoutMinutes",
  budget: "the budget is spent (see /loop_budget)",
  deleted: "the session was deleted",
};

function completion(name: string, { evidence, failure }: Memory): string | undefined {
  if (failure) return `${name} is complete by its own condition, but a check failed:\n${failure.text}`;
  const checks = Object.entries(evidence)
    .filter(([, how]) => how !== "observed")
    .map(([tag, how]) => `${tag}: ${how}${how === "passed" ? "" : ", as the project has no such check"}.`);
  return checks.length > 0 ? [`${name} is complete.`, ...checks].join("\n") : undefined;
}

/** The line that the user sees of an automatic prompt. */
export function promptLabel({ name, definition, memory, unmet }: FunctionRun): string {
  const why =
    memory.failure?.headline ?? (unmet.length > 0 ? `waiting for ${unmet.join(", ")}` : "its handler asks for it");
  return `Continuing ${name}, ${memory.prompts} of at most ${definition.continue_max ?? DEFAULT_CONTINUE_MAX}: ${why}`;
}

/** The text for a `tell(notice)` action in a function's chart. */
export function noticeText(notice: Notice, definition: Definition, memory: Memory): string | undefined {
  const { name, continue_max = DEFAULT_CONTINUE_MAX, requires_evidence } = definition;
  if (notice === "complete") return completion(name, memory);
  if (notice === "continue_max")
    return `${name} is not finished, and has used its continue_max of ${continue_max} prompts. ${GO_ON}`;
  if (notice === "same_failure")
    return `${name} is not finished: a check failed in the same way twice in a row. ${GO_ON}\n${memory.failure?.text}`;
  return `${name} does not continue by itself without its requires_evidence: ${missingEvidence(requires_evidence, memory).join(", ")}.`;
}

/** A function's phase, in a few words. */
export function describeRun(run: FunctionRun): string {
  const { name, phase, unmet } = run;
  if (phase !== "gated") return `${name} is ${phase === "inactive" ? "off" : phase}`;
  if (unmet.every((leaf) => USER_CONDITIONS.includes(leaf)))
    return `${name} waits for you: say "yes", or use /loop_approve`;
  return run.is("speaks") ? `${name} is on` : `${name} waits for ${unmet.join(", ")}`;
}

export const whyUnavailable = ({ disabled, entries }: Library, name: string): string =>
  disabled.includes(name) ? "it is in disable_functions." : unknown("function", name, [...entries.keys()]);

export const wasReset = ({ name, state_schema_version }: Definition): string =>
  `${name} now has state_schema_version ${state_schema_version}, so its state was reset. Its artifacts are kept.`;
