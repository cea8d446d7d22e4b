import {
  ActivityCancellationType,
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  getExternalWorkflowHandle,
  patched,
  proxyActivities,
  setHandler,
  TimeoutFailure,
  upsertMemo,
  workflowInfo,
} from "@temporalio/workflow";
import { withFlagsAccepted } from "../../verify/flags.ts";
import {
  type Activities,
  type Answer,
  bytesOf,
  type Checkpoint,
  inPhase,
  type Job,
  MAX_RETRY_MS,
  type News,
  needsUser,
  type Outcome,
  type RepositoryMemo,
  type RepositoryStatus,
  runId,
  type Share,
  timingOf,
} from "../protocol.ts";

/** With the default timing, the waits between these add up to ten minutes. */
const ATTEMPTS = 8;

/** Temporal Cloud ends a workflow whose memo is over 40 kB. */
const MAX_MEMO_BYTES = 16_000;
const CUT_MESSAGE = 2000;

/** Without this patch, a repository that is cancelled in Temporal does not tell its run. */
const PATCH = "reports-cancellation";

/** A retry of the first call would queue behind every new repository. So only later calls retry, with priority. */
function activitiesFor(job: Job, isFirst: boolean): Activities {
  const { heartbeatTimeoutMs, retryMs } = timingOf(job);
  return proxyActivities<Activities>({
    startToCloseTimeout: "30 days",
    heartbeatTimeout: heartbeatTimeoutMs,
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry: { maximumAttempts: isFirst ? 1 : ATTEMPTS, initialInterval: retryMs, maximumInterval: MAX_RETRY_MS },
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

function memoOf({ kept: { standing }, waits }: Job): RepositoryMemo {
  if (bytesOf(standing) <= MAX_MEMO_BYTES) return { standing, waits, cut: undefined };
  const short = { ...standing, flags: [], caveats: [], message: standing.message?.slice(0, CUT_MESSAGE) };
  return { standing: short, waits, cut: { openFlags: standing.flags.length } };
}

const outcomeOf = ({ phase, steps, flags, pullRequest = "" }: RepositoryStatus): Outcome => [
  phase === "done",
  steps.pushed,
  steps.skipped,
  steps.all,
  flags.length,
  pullRequest,
];

/** One repository's loop. It uses a worker while it runs, and frees the worker while it waits for the user. */
export async function loopcraftRepository(job: Job): Promise<void> {
  const whole = CancellationScope.current();
  const stopping = new CancellationScope();
  const tell = async (is: News["is"]): Promise<void> => {
    const { standing } = job.kept;
    upsertMemo({ ...memoOf(job) });
    const news: News = { index: job.index, is, spent: standing.spent, outcome: outcomeOf(standing) };
    // The signal fails if the run has closed. The run's watch then stops this repository.
    await getExternalWorkflowHandle(runId(job.name))
      .signal("news", news)
      .catch(() => {});
  };
  setHandler(defineSignal<[Share]>("share"), (share) => upsertMemo({ share }));
  setHandler(defineSignal<[Answer]>("answer"), ({ type, waits }) => {
    const { standing, offer } = job.kept;
    if (type === "stop") stopping.cancel();
    else if (waits !== job.waits || !needsUser(standing)) return;
    else if (standing.phase !== "done")
      Object.assign(job, { answer: { type, phase: standing.phase, offer }, kept: inPhase(job.kept, "queued") });
    else if (type === "approve") job.kept = { ...job.kept, standing: withFlagsAccepted(standing) };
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
      await condition(() => !needsUser(job.kept.standing) || stopping.consideredCancelled).catch((cancelled) => {
        if (!patched(PATCH)) throw cancelled;
      });
    }
    // A stop does not change a repository that is done, and its flags are kept.
    if (stopping.consideredCancelled && job.kept.standing.phase !== "done") job.kept = inPhase(job.kept, "stopped");
  }
  const tellEnd = (): Promise<void> => tell(job.kept.standing.phase === "done" ? "ended" : "stopped");
  await (whole.consideredCancelled && patched(PATCH) ? CancellationScope.nonCancellable(tellEnd) : tellEnd());
}
