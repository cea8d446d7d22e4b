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
  at,
  type Job,
  type Kept,
  type News,
  needsUser,
  runId,
  timingOf,
} from "../protocol.ts";

/** A retry would wait behind every repository that has not begun. So only the second call is retried, and goes first. */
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

/** What an activity that has failed had kept by then, and whether another call may help. */
function afterFailure(error: unknown, job: Job, isLast: boolean): Kept {
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (cause instanceof ApplicationFailure) {
    const kept = (cause.details?.[0] as Kept | undefined) ?? job.kept;
    return at(kept, isLast || cause.nonRetryable ? "failed" : "queued", { message: cause.message });
  }
  if (!(cause instanceof TimeoutFailure)) return at(job.kept, "queued");
  const kept = (cause.lastHeartbeatDetails as Kept | undefined) ?? job.kept;
  return at(kept, isLast ? "failed" : "queued", {
    message: `Its worker was lost${isLast ? ", again and again" : ""}.`,
  });
}

/** The flags become caveats, as in a loop. */
const withFlagsAccepted = (kept: Kept): Kept => {
  const { flags, caveats } = kept.standing;
  const accepted = flags.map(({ step, message }) => `Step ${step}: Accepted by you: ${message.slice(0, 200)}`);
  return at(kept, "done", { flags: [], caveats: [...caveats, ...accepted] });
};

/** One repository's loop: on a worker while it runs, and on none while it waits for the user. */
export async function loopcraftRepository(job: Job): Promise<void> {
  const stopping = new CancellationScope();
  const tell = async (is: News["is"]): Promise<void> => {
    upsertMemo({ standing: job.kept.standing, waits: job.waits });
    const news: News = { index: job.index, is, spent: job.kept.standing.spent };
    // A run that was terminated hears nothing, and that is no reason to lose the work.
    await getExternalWorkflowHandle(runId(job.name))
      .signal("news", news)
      .catch(() => {});
  };
  setHandler(defineSignal<[Answer]>("answer"), ({ type, waits }) => {
    const { standing, offer } = job.kept;
    if (type === "stop") stopping.cancel();
    else if (waits !== job.waits || !needsUser(standing)) return;
    else if (standing.phase !== "done")
      Object.assign(job, { answer: { type, phase: standing.phase, offer }, kept: at(job.kept, "queued") });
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
    // What is done stays so, with its flags.
    if (stopping.consideredCancelled && job.kept.standing.phase !== "done") job.kept = at(job.kept, "stopped");
  }
  await tell(job.kept.standing.phase === "done" ? "ended" : "stopped");
}
