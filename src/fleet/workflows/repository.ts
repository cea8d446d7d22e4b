import {
  ActivityCancellationType,
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  getExternalWorkflowHandle,
  proxyActivities,
  setHandler,
  TimeoutFailure,
  upsertMemo,
  workflowInfo,
} from "@temporalio/workflow";
import {
  type Activities,
  type Answer,
  type Checkpoint,
  inPhase,
  type Job,
  type News,
  needsUser,
  runId,
  timingOf,
} from "../protocol.ts";

/** A retry of the first call would queue behind every new repository. So only later calls retry, with priority. */
function activitiesFor(job: Job, isFirst: boolean): Activities {
  const { heartbeatTimeoutMs, retryMs } = timingOf(job);
  return proxyActivities<Activities>({
    startToCloseTimeout: "30 days",
    heartbeatTimeout: heartbeatTimeoutMs,
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry: { maximumAttempts: isFirst ? 1 : 4, initialInterval: retryMs },
    ...(!isFirst && { priority: { priorityKey: 1 } }),
  });
}

/** The last checkpoint of a failed activity. Its phase is `queued` if another call may help, or else `failed`. */
function afterFailure(error: unknown, job: Job, isLast: boolean): Checkpoint {
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (cause instanceof ApplicationFailure) {
    const kept = (cause.details?.[0] as Checkpoint | undefined) ?? job.kept;
    return inPhase(kept, isLast || cause.nonRetryable ? "failed" : "queued", { message: cause.message });
  }
  if (!(cause instanceof TimeoutFailure)) return inPhase(job.kept, "queued");
  const kept = (cause.lastHeartbeatDetails as Checkpoint | undefined) ?? job.kept;
  return inPhase(kept, isLast ? "failed" : "queued", {
    message: `The worker was lost${isLast ? ", again and again" : ""}.`,
  });
}

/** The flags become caveats, as in a loop. */
const withFlagsAccepted = (kept: Checkpoint): Checkpoint => {
  const { flags, caveats } = kept.standing;
  const accepted = flags.map(({ step, message }) => `Step ${step}: Accepted by you: ${message.slice(0, 200)}`);
  return inPhase(kept, "done", { flags: [], caveats: [...caveats, ...accepted] });
};

/** One repository's loop. It uses a worker while it runs, and frees the worker while it waits for the user. */
export async function loopcraftRepository(job: Job): Promise<void> {
  const stopping = new CancellationScope();
  const tell = async (is: News["is"]): Promise<void> => {
    upsertMemo({ standing: job.kept.standing, waits: job.waits });
    const news: News = { index: job.index, is, spent: job.kept.standing.spent };
    // The signal fails if the run was terminated. This repository's work goes on anyway.
    await getExternalWorkflowHandle(runId(job.name))
      .signal("news", news)
      .catch(() => {});
  };
  setHandler(defineSignal<[Answer]>("answer"), ({ type, waits }) => {
    const { standing, offer } = job.kept;
    if (type === "stop") stopping.cancel();
    else if (waits !== job.waits || !needsUser(standing)) return;
    else if (standing.phase !== "done")
      Object.assign(job, { answer: { type, phase: standing.phase, offer }, kept: inPhase(job.kept, "queued") });
    else if (type === "approve") job.kept = withFlagsAccepted(job.kept);
  });
  for (let isFirst = job.waits === 0 && !job.kept.progress; job.kept.standing.phase === "queued"; isFirst = false) {
    if (workflowInfo().continueAsNewSuggested && !stopping.consideredCancelled)
      return continueAsNew<typeof loopcraftRepository>(job);
    if (!isFirst && !stopping.consideredCancelled) await tell("active");
    job.kept = await stopping
      .run(() => activitiesFor(job, isFirst).advance(job))
      .catch((error: unknown) => afterFailure(error, job, !isFirst));
    if (needsUser(job.kept.standing) && !stopping.consideredCancelled) {
      Object.assign(job, { waits: job.waits + 1, answer: undefined });
      await tell("waits");
      await condition(() => !needsUser(job.kept.standing) || stopping.consideredCancelled);
    }
    // A stop does not change a repository that is done, and its flags are kept.
    if (stopping.consideredCancelled && job.kept.standing.phase !== "done") job.kept = inPhase(job.kept, "stopped");
  }
  await tell(job.kept.standing.phase === "done" ? "ended" : "stopped");
}
