import { cut } from "../../base/excerpt.ts";
import { oneLine } from "../../base/text.ts";
import { headline } from "../../verify/verdict.ts";
import { type LoopContext, stepNumber } from "../context.ts";
import type { Entry, FailedAttempt } from "./journal.ts";

// Failures, reasons and commits for the journal. The state file keeps only the latest of these.

const MAX_REASON = 4000;

function failureOf(before: LoopContext, now: LoopContext, reason: string | undefined): FailedAttempt | undefined {
  const { verdict, failures } = now.step;
  const attemptsIn = ({ plan }: LoopContext): number => plan.steps[stepNumber(before) - 1]?.attempts ?? 0;
  const attempt = attemptsIn(now);
  if (verdict && failures.length > before.step.failures.length)
    return { attempt, headline: headline(verdict), faults: verdict.faults, count: verdict.count, log: verdict.log };
  // An attempt that waits for the user's judgment has not failed.
  const isCutShort = reason && attempt > attemptsIn(before) && now.pause.reason?.code !== "finding";
  return isCutShort ? { attempt, headline: oneLine(reason, 400), faults: [], count: 0 } : undefined;
}

function commitOf(before: LoopContext, now: LoopContext): Entry["commit"] {
  const { head, backups } = now.workspace;
  const [backup] = backups.slice(before.workspace.backups.length);
  if (backup) return { is: "backup", id: backup };
  const step = stepNumber(before);
  const [was, id] = [before, now].map(({ plan }) => plan.steps[step - 1]?.commit);
  if (id && !was) return { is: "step", id, step };
  const commits = ({ plan }: LoopContext): number => plan.steps.filter(({ commit }) => commit).length;
  return head && commits(now) < commits(before) ? { is: "revert", id: head, step: now.pause.rollbackTo } : undefined;
}

export function milestonesOf(
  before: LoopContext | undefined,
  now: LoopContext,
): Pick<Entry, "failure" | "reason" | "commit"> {
  if (!before) return {};
  const message = now.pause.reason?.message;
  const reason = message && message !== before.pause.reason?.message ? cut(message, MAX_REASON) : undefined;
  return { failure: failureOf(before, now, reason), reason, commit: commitOf(before, now) };
}
