import { ApplicationFailure } from "@temporalio/activity";
import { explained, Problem } from "../../base/problem.ts";
import { oneLine } from "../../base/text.ts";
import { RateLimited } from "../../forge/forge.ts";
import type { Repository } from "../../git/repository.ts";
import { reportOf } from "../../loop/report/report.ts";
import { Progress } from "../../loop/store/carried.ts";
import { withFilesStored } from "../../loop/store/carry.ts";
import { withCliDriver } from "../../opencode/cli-driver.ts";
import type { Ticket } from "../../tickets/context.ts";
import { createTicket } from "../../tickets/create.ts";
import { contentFor } from "../../tickets/pull-request.ts";
import { Forges } from "../../tickets/remote.ts";
import { type Checkpoint, inPhase, type Job, type Order } from "../protocol.ts";
import { knownTip, reconcile, requirePushable } from "./branch.ts";
import { isApproved, keysOf, LastingProblem } from "./checkpoint.ts";
import { withClone } from "./clone.ts";
import { Lease, type WorkerContext } from "./lease.ts";
import { type Recorded, Recorder } from "./recorder.ts";
import { RunLink } from "./run-link.ts";
import { Visit } from "./visit.ts";

const BUDGET_SPENT = { code: "budget", message: "The run's budget is spent." };

/** If the user answers the agent's plan with a hint, the tester reads the hint, and the agent plans again. */
function progressFor({ job, kept }: Lease, order: Order): Progress | undefined {
  const progress = kept.progress && withFilesStored(Progress.parse(kept.progress));
  const plansAgain = job.answer?.type === "hint" && !order.plan && progress && !progress.plan.approved;
  return plansAgain
    ? { ...progress, plan: { ...progress.plan, steps: [] }, tester: { ...progress.tester, isWritten: false } }
    : progress;
}

async function prepare(lease: Lease, run: RunLink, checkout: Repository): Promise<[Ticket, Recorder]> {
  const { job, kept } = lease;
  const { order } = run.briefing;
  const { goal, plan, checks } = order;
  const branch = `loopcraft/${job.name}`;
  if (order.pr) await (await new Forges(checkout).of({})).requireLogin();
  const { head, lastPushed, ...found } = await reconcile(checkout, branch, progressFor(lease, order), kept.unpushed);
  await requirePushable(checkout, branch, head, lease.signal);
  if (found.unfinished && !isApproved(job, keysOf(found.unfinished.offer))) found.unfinished.offer = undefined;
  const carried = { ...run.forLoop, ...found };
  const ticket = await createTicket(checkout, { name: job.name, goal, plan, checks, carried });
  return [ticket, new Recorder(lease, checkout, ticket, head, lastPushed)];
}

async function openPullRequest(lease: Lease, checkout: Repository, ticket: Ticket, loop: Recorded): Promise<string> {
  const report = await lease.masked(reportOf(loop.snapshot), loop.workspace);
  const content = await contentFor(checkout, ticket, loop.snapshot, report);
  const forge = await new Forges(checkout).of(ticket);
  return lease.withRetries(async () => {
    await lease.confirm();
    const { url, failure } = await forge.publish(content);
    if (failure) throw new Problem(`gh could not bring ${url} up to date: ${failure}`);
    return url;
  });
}

async function runLoop(lease: Lease, run: RunLink, checkout: Repository): Promise<Checkpoint> {
  const { answer } = lease.job;
  const { model, yes, pr } = run.briefing.order;
  const [ticket, recorder] = await prepare(lease, run, checkout);
  const approvesPlan = yes || (answer?.type === "approve" && answer.phase === "awaiting_approval");
  await recorder.during(() =>
    withCliDriver({ checkout: checkout.dir, isDisposable: true, model, yes: approvesPlan }, (driver) =>
      new Visit(lease, run, recorder, ticket, driver).drive(),
    ),
  );
  const { last } = recorder;
  const rest = last?.checkpoint ?? lease.kept;
  const { phase, code, message } = rest.standing;
  if (phase !== "done" && run.briefing.isStopped) return inPhase(rest, "stopped");
  if (phase !== "done" && lease.signal.aborted) return inPhase(rest, "queued", { message: "The worker has ended." });
  if (!last || code === "restart") throw new Error("The worker's OpenCode ended while the loop ran.");
  // The key and the quota are this worker's, so another worker may get an answer.
  if (code === "provider") throw new Error(message);
  if (phase !== "done" || !pr || !(await knownTip(checkout, ticket.branch))) return rest;
  return inPhase(rest, "done", { pullRequest: await openPullRequest(lease, checkout, ticket, last) });
}

async function visitRepository(lease: Lease, run: RunLink): Promise<Checkpoint> {
  const { plan } = lease.kept.progress ?? {};
  const hasWorkLeft = !plan?.approved || plan.steps.some(({ commit }) => !commit);
  const lacksBudget = run.briefing.limits && !(await run.awaitShare());
  if (run.briefing.isStopped) return inPhase(lease.kept, "stopped");
  if (hasWorkLeft && lacksBudget) return inPhase(lease.kept, "paused", BUDGET_SPENT);
  return withClone(lease.job.url, lease.signal, (checkout) => runLoop(lease, run, checkout));
}

async function failureOf(lease: Lease, error: unknown): Promise<ApplicationFailure> {
  const { message } = await lease.masked({ message: explained(error) });
  return ApplicationFailure.create({
    message,
    details: [lease.kept],
    nonRetryable: error instanceof LastingProblem,
    ...(error instanceof RateLimited && { nextRetryDelay: Math.max(1, error.until - Date.now()) }),
  });
}

/** The activity. After an error Temporal retries it, on any worker, and it goes on from the last heartbeat. */
export async function advance(job: Job, worker: WorkerContext): Promise<Checkpoint> {
  const lease = new Lease(job, worker);
  const say = (text: string): void => worker.say(`${job.name}: ${job.url}: ${text}`);
  let run: RunLink | undefined;
  say("taken");
  try {
    run = await lease.withRetries(() => RunLink.open(lease));
    const kept = run && !run.briefing.isStopped ? await visitRepository(lease, run) : inPhase(lease.kept, "stopped");
    say(kept.standing.phase.replace("_", " "));
    return kept;
  } catch (error) {
    if (lease.signal.aborted) return inPhase(lease.kept, "queued");
    // If the lease is lost, the share now belongs to the worker that has the repository.
    await lease
      .confirm()
      .then(() => run?.returnShare())
      .catch(() => {});
    const failure = await failureOf(lease, error);
    say(oneLine(failure.message, 400));
    throw failure;
  } finally {
    lease.end();
  }
}
