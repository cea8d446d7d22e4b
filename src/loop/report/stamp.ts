import { sha256 } from "../../base/hash.ts";
import { Problem } from "../../base/problem.ts";
import { flagsOf } from "../ending.ts";
import { stepNumber } from "../progress.ts";
import { phaseOf, type Snapshot, tagsOf } from "./status.ts";

/**
 * A hash of the state that the user saw on the page. It stays the same during a step, and after a hint or a new budget.
 * So a command is refused only if it would now mean something else.
 */
export function stampOf(snapshot: Snapshot | undefined): string {
  if (!snapshot) return "none";
  const { value, context } = snapshot;
  const { id, plan, pause, workspace } = context;
  const attempts = plan.steps.map((step) => step.attempts);
  const where = tagsOf(value).includes("running")
    ? [plan.approved]
    : [phaseOf(value), plan.proposal, pause.reason?.code, pause.offer, flagsOf(context), attempts, workspace.head];
  const all = JSON.stringify([id, stepNumber(context), plan.rollbacks, where], sorted);
  return sha256(all, 16);
}

/** A context in memory and one that was read from its file have their keys in different orders. */
const sorted = (_: string, value: unknown): unknown =>
  value && typeof value === "object" && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

export class MovedOn extends Problem {}

export function requireShown(snapshot: Snapshot | undefined, shown: string | undefined): void {
  if (shown !== undefined && shown !== stampOf(snapshot))
    throw new MovedOn("The loop has moved on since the page showed it, so nothing was done. Look again.");
}
