import { ApplicationFailure } from "@temporalio/activity";
import { without } from "../../base/lists.ts";
import { explained, Problem } from "../../base/problem.ts";
import { oneLine } from "../../base/text.ts";
import { GitProblem } from "../../git/git.ts";
import { type Repository, requireGit } from "../../git/repository.ts";
import { reportOf } from "../../loop/report/report.ts";
import { Progress, withFilesStored } from "../../loop/store/carried.ts";
import { createTicket } from "../../tickets/create.ts";
import { contentFor } from "../../tickets/pull-request.ts";
import { Forges } from "../../tickets/remote.ts";
import { type Checkpoint, inPhase, isSpent, type Job, type Order, type RunUpdate } from "../protocol.ts";
import { reconcile, requirePushable } from "./branch.ts";
import { withClone } from "./clone.ts";
import { Lease, type WorkerContext } from "./lease.ts";
import { limitsOf, Visit } from "./visit.ts";

/** If the user answers the agent's plan with a hint, the tester reads the hint, and the agent plans again. */
function progressFor({ job, kept }: Lease, order: Order): Progress | undefined {
  const progress = kept.progress && withFilesStored(Progress.parse(kept.progress));
  const plansAgain = job.answer?.type === "hint" && !order.plan && progress && !progress.plan.approved;
  return plansAgain
    ? { ...progress, plan: { ...progress.plan, steps: [] }, tester: { ...progress.tester, isWritten: false } }
    : progress;
}

async function prepare(lease: Lease, checkout: Repository, order: Order, briefing: RunUpdate): Promise<Visit> {
  const { name } = lease.job;
  const { goal, plan, checks } = order;
  const { hints, others } = briefing;
  const branch = `loopcraft/${name}`;
  await requireGit(checkout.dir).catch((error: Error) => {
    throw new Problem(error.message);
  });
  if (order.pr) await (await new Forges(checkout).of({})).requireLogin();
  const found = await reconcile(checkout, branch, progressFor(lease, order));
  await requirePushable(checkout, branch, found.pushed?.tip ?? "HEAD", lease.signal);
  const carried = { hints, others, limits: limitsOf(briefing), ...found };
  return new Visit(lease, checkout, await createTicket(checkout, { name, goal, plan, checks, carried }));
}

/** The work that the user approved went with the old clone. The approval still applies if no new finding came up. */
function isAccepted({ answer }: Job, { offer }: Checkpoint): boolean {
  const accepted = answer?.type === "approve" && answer.offer;
  return Boolean(accepted && offer && without(offer, accepted).length === 0);
}

async function runLoop(lease: Lease, visit: Visit, order: Order): Promise<Checkpoint> {
  const { job } = lease;
  const isApproved = order.yes || (job.answer?.type === "approve" && job.answer.phase === "awaiting_approval");
  const { model } = order;
  await visit.runTicket({ type: "resume" }, { model, yes: isApproved });
  const isOn = (): boolean => !lease.signal.aborted && !visit.isStopped;
  if (isOn() && visit.rest?.standing.phase === "paused" && isAccepted(job, visit.rest))
    await visit.runTicket({ type: "approve" }, { model });
  const { rest = lease.kept, snapshot, workspace, checkout, ticket } = visit;
  const { phase, code } = rest.standing;
  if (phase !== "done" && visit.isStopped) return inPhase(rest, "stopped");
  if (phase !== "done" && !isOn()) return inPhase(rest, "queued", { message: "The worker has ended." });
  if (!snapshot || code === "restart") throw new Error("The worker's OpenCode ended while the loop ran.");
  if (phase !== "done" || !order.pr || !visit.pushed) return rest;
  const report = await lease.masked(reportOf(snapshot), workspace);
  const content = await contentFor(checkout, ticket, snapshot, report);
  const forge = await new Forges(checkout).of(ticket);
  await lease.confirm();
  return inPhase(rest, "done", { pullRequest: (await forge.publish(content)).url });
}

async function visitRepository(lease: Lease): Promise<Checkpoint> {
  const order = await lease.order();
  const briefing = await lease.briefing();
  const { kept } = lease;
  const { others, limits } = briefing;
  const { actions, costUsd } = kept.standing.spent;
  if (briefing.isStopped) return inPhase(kept, "stopped");
  const hasWorkLeft = !kept.progress?.plan.approved || kept.progress.plan.steps.some(({ commit }) => !commit);
  if (hasWorkLeft && isSpent({ actions: actions + others.actions, costUsd: costUsd + others.costUsd }, limits))
    return inPhase(kept, "paused", { code: "budget", message: "The run's budget is spent." });
  return withClone(lease.job.url, lease.signal, async (checkout) =>
    runLoop(lease, await prepare(lease, checkout, order, briefing), order),
  );
}

/** The activity. Temporal retries it after an error of git, the network or the machine. Other errors need the user. */
export async function advance(job: Job, surroundings: WorkerContext): Promise<Checkpoint> {
  const lease = new Lease(job, surroundings);
  const say = (text: string): void => surroundings.say(`${job.name}: ${job.url}: ${text}`);
  say("taken");
  try {
    const kept = await visitRepository(lease);
    say(kept.standing.phase.replace("_", " "));
    return kept;
  } catch (error) {
    if (lease.signal.aborted) return inPhase(lease.kept, "queued");
    const { message } = await lease.masked({ message: explained(error) });
    const nonRetryable = error instanceof Problem && !(error instanceof GitProblem);
    say(oneLine(message, 400));
    throw ApplicationFailure.create({ message, nonRetryable, details: [lease.kept] });
  } finally {
    lease.end();
  }
}
