import type { Ending } from "../session/host.ts";
import { ANSWERS, missingEvidence } from "./conditions.ts";
import type { Definition } from "./definition.ts";
import { DEFAULT_CONTINUE_MAX, type News } from "./lifecycle.ts";
import type { Run } from "./run.ts";
import type { Memory } from "./stored.ts";

export const GO_ON = "Write a message to go on.";

export const ENDED: Record<Ending["kind"], string> = {
  finished: "the turn ended",
  aborted: "the turn was interrupted",
  rejected: "a permission or question was rejected",
  rate_limited: "the provider's rate limit was reached",
  failed: "the provider failed",
  repeating: "the agent kept repeating one tool call",
  timeout: "the turn outlasted turnTimeoutMinutes",
  budget: "the budget is spent (see /loop_budget)",
  deleted: "the session was deleted",
};

function completion(name: string, { evidence, failure }: Memory): string | undefined {
  const unchecked = Object.keys(evidence).filter((tag) => evidence[tag] === "not checked");
  if (failure) return `${name} is complete by its own condition, but a check failed:\n${failure.text}`;
  if (unchecked.length === 0) return undefined;
  return `${name} is complete. Evidence not checked, as the project has no such check: ${unchecked.join(", ")}.`;
}

/** What the user is told when a function's chart says `tell(news)`. */
export function wordsFor(news: News, definition: Definition, memory: Memory): string | undefined {
  const { name, continue_max = DEFAULT_CONTINUE_MAX, requires_evidence } = definition;
  if (news === "complete") return completion(name, memory);
  if (news === "continue_max")
    return `${name} is not finished, and has used its continue_max of ${continue_max} prompts. ${GO_ON}`;
  if (news === "same_failure")
    return `${name} is not finished: a check failed in the same way twice running. ${GO_ON}\n${memory.failure?.text}`;
  return `${name} does not continue by itself without its requires_evidence: ${missingEvidence(requires_evidence, memory).join(", ")}.`;
}

/** Where a function stands, in a few words. */
export function standing(run: Run): string {
  const { name, phase, unmet } = run;
  if (phase !== "gated") return `${name} is ${phase === "inactive" ? "off" : phase}`;
  if (unmet.every((leaf) => ANSWERS.includes(leaf))) return `${name} waits for you: say "yes", or use /loop_approve`;
  return run.is("speaks") ? `${name} is on` : `${name} waits for ${unmet.join(", ")}`;
}
