import { cut } from "../../base/excerpt.ts";
import { without } from "../../base/lists.ts";
import { lines, oneLine } from "../../base/text.ts";
import { activeNames } from "../../chart/restore.ts";
import { placeOf } from "../../verify/evidence.ts";
import { headline } from "../../verify/verdict.ts";
import type { LoopContext } from "../context.ts";
import { flagsOf } from "../ending.ts";
import { reasonWithoutLogs, stepNumber } from "../progress.ts";
import { attemptOf, phaseOf, type Snapshot } from "../report/status.ts";
import { describeSpending } from "../spending.ts";
import type { Entry, FailedAttempt } from "./journal.ts";

// What the journal says of an event. The state file keeps only the latest failure, reason and proposal.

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

const flagLines = (context: LoopContext): string[] => flagsOf(context).map((flag) => placeOf(flag) + flag.message);

function approvalOf({ value, context }: Snapshot): Pick<Entry, "approved" | "text"> {
  const { plan, pause } = context;
  if (phaseOf(value) === "awaiting_approval")
    return { approved: plan.approved ? "changes" : "plan", text: plan.proposal?.text };
  if (phaseOf(value) !== "paused" || !pause.offer) return { approved: "flags", text: lines(flagLines(context)) };
  if (pause.offer.of === "baseline") return { approved: "baseline", text: reasonWithoutLogs(context) };
  return { approved: "findings", text: lines(pause.offer.shown) };
}

/** What the user said, or agreed to. */
function commandOf(event: string, before: Snapshot, now: LoopContext): Pick<Entry, "approved" | "text"> {
  if (event === "approve" || event === "approve_plan") return approvalOf(before);
  if (event === "hint") return { text: now.task.hints.at(-1) };
  if (event === "budget") return { text: describeSpending(now) };
  if (event !== "extend") return {};
  const added = now.plan.steps.slice(before.context.plan.steps.length);
  return { text: lines(...added.map(({ title, details }) => lines(title, details))) };
}

export function milestonesOf(event: string, before: Snapshot, now: Snapshot): Partial<Entry> {
  const reason = cut(reasonWithoutLogs(now.context), MAX_REASON) || undefined;
  const isNewReason = now.context.pause.reason?.message !== before.context.pause.reason?.message;
  const hasPaused = phaseOf(now.value) === "paused" && phaseOf(before.value) !== "paused";
  const flags = without(flagLines(now.context), flagLines(before.context));
  return {
    failure: failureOf(before.context, now.context, isNewReason ? reason : undefined),
    commit: commitOf(before.context, now.context),
    ...(reason && (isNewReason || hasPaused) && { reason, log: now.context.pause.log }),
    ...(flags.length > 0 && { flags }),
    ...commandOf(event, before, now.context),
  };
}

/** An entry for an event that has left the loop in this state. */
export const entryOf = (snapshot: Snapshot, event: string): Entry => ({
  at: Date.now(),
  event,
  states: activeNames(snapshot.value),
  moves: [],
  phase: phaseOf(snapshot.value),
  step: Math.max(1, stepNumber(snapshot.context)),
  attempt: attemptOf(snapshot),
  actions: snapshot.context.spending.spent.actions,
  costUsd: snapshot.context.spending.spent.costUsd,
});
