import { cut } from "../../base/excerpt.ts";
import { without } from "../../base/lists.ts";
import { Problem } from "../../base/problem.ts";
import type { Offer } from "../../loop/context.ts";
import { reportOf } from "../../loop/report/report.ts";
import { type Snapshot, statusOf } from "../../loop/report/status.ts";
import { progressOf } from "../../loop/store/carry.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { bytesOf, type Checkpoint, type Job } from "../protocol.ts";

/** Temporal allows 2 MB for a payload. */
export const MAX_BYTES = 1_500_000;
const MAX_MESSAGE = 20_000;
const MAX_LISTED = 200;

/** Another try would end in the same way, so the repository fails at once. */
export class LastingProblem extends Problem {}

/** Keys for what an approval would accept. They are the same in every clone. */
export const keysOf = (offer: Offer | undefined): string[] | undefined =>
  offer?.of === "baseline" ? ["baseline"] : offer?.faults.map(({ stage, key }) => `${offer.of} ${stage} ${key}`);

/** Whether the user's answer to the last wait has accepted all of these keys. */
export function isApproved({ answer }: Job, keys: string[] | undefined): boolean {
  const accepted = answer?.type === "approve" && answer.offer;
  return Boolean(accepted && keys && without(keys, accepted).length === 0);
}

/** A loop's checkpoint, before its secrets are masked. `pushed` is the last commit on the remote. */
export function checkpointOf(snapshot: Snapshot, workspace: Workspace, pushed: string | undefined): Checkpoint {
  const { context } = snapshot;
  const { phase, reason, steps, flags } = statusOf(snapshot);
  const { actions, costUsd } = context.spending.spent;
  // The logs are removed with the clone, so the message must not point to them.
  const why = reason && (context.pause.withoutLogs ?? reason.message);
  const message = phase === "awaiting_approval" ? context.plan.proposal?.text : why;
  const upTo = steps.slice(0, steps.findIndex(({ commit }) => commit && commit === pushed) + 1);
  const kept: Checkpoint = {
    standing: {
      phase,
      code: reason?.code,
      message: message && cut(message, MAX_MESSAGE),
      steps: {
        pushed: upTo.filter(({ commit }) => commit).length,
        skipped: steps.filter(({ status }) => status === "skipped").length,
        all: steps.length,
      },
      flags: flags.slice(0, MAX_LISTED),
      caveats: reportOf(snapshot).caveats.slice(0, MAX_LISTED),
      spent: { actions, costUsd },
    },
    progress: progressOf(context, workspace),
    offer: keysOf(context.pause.offer),
  };
  if (bytesOf(kept) > MAX_BYTES)
    throw new LastingProblem(
      `The plan, flags, tester's files and ARCHITECTURE.md are over the ${MAX_BYTES} bytes that a run stores for a repository.`,
    );
  return kept;
}
