import { some } from "../base/text.ts";
import { merge, mergeCommit } from "../git/merge.ts";
import { isAncestor, type Repository } from "../git/repository.ts";
import type { Driver } from "../loop/driver.ts";
import { isClear, phaseOf } from "../loop/report/status.ts";
import type { TicketContext } from "./context.ts";
import { isCutOff, type Outcome, requireBranch, requireWorktree } from "./landing.ts";
import { undoSetUp } from "./set-up.ts";
import { loopOf, readTicket } from "./store.ts";

function isDone(checkout: Repository, name: string): boolean {
  const ticket = readTicket(checkout, name);
  const loop = ticket && ticket.state !== "dropped" ? loopOf(checkout, ticket) : undefined;
  // A flag waits for the morning, and holds up only the landing.
  return Boolean(
    ticket?.landed ||
      (loop && phaseOf(loop.value) === "done" && loop.context.plan.steps.every(({ status }) => status === "done")),
  );
}

/** The commit that the branch begins with: the base's tip, with the work of the tickets that it comes after. */
export async function findStart(
  checkout: Repository,
  ticket: TicketContext,
): Promise<Outcome<"found" | "set_up" | "merged" | "held">> {
  if (ticket.landed) return { outcome: "merged" };
  if (ticket.setUpAt) return { outcome: "set_up" };
  await undoSetUp(checkout, ticket);
  const unfinished = ticket.after.filter((name) => !isDone(checkout, name));
  if (unfinished.length > 0) return { outcome: "held", why: `It waits for ${some(unfinished)}.` };
  const base = await requireBranch(checkout, ticket.base, "Bring it back, or drop this loop.");
  let commit = ticket.carried?.pushed?.tip ?? base;
  for (const { name, branch } of ticket.after
    .flatMap((each) => readTicket(checkout, each) ?? [])
    .filter(({ landed }) => !landed)) {
    const tip = await requireBranch(checkout, branch, `Bring it back, or take ${name} out of this ticket's "after".`);
    const { tree, conflicts } = await merge(checkout, commit, tip);
    if (conflicts.length > 0)
      return {
        outcome: "held",
        why: `It cannot start from ${name}, whose merge has conflicts in ${some(conflicts)}. Land ${name} first.`,
      };
    if (await isAncestor(checkout, commit, tip)) commit = tip;
    else if (!(await isAncestor(checkout, tip, commit)))
      commit = await mergeCommit(checkout, tree, [commit, tip], `Merge branch '${branch}'`);
  }
  return { outcome: "found", patch: { start: { base, commit } } };
}

/** Starts the loop, or goes on with one that was cut off or has a plan to approve. Any other pause is the user's to end. */
export async function runLoop(
  checkout: Repository,
  ticket: TicketContext,
  driver: Driver,
  signal: AbortSignal,
): Promise<Outcome<"finished" | "waits">> {
  await requireWorktree(checkout, ticket);
  const before = loopOf(checkout, ticket);
  const { dir, goal, plan, checks, carried } = ticket;
  const place = { dir, snapshot: before };
  if (!before) await driver.run(place, { type: "start", goal, plan, checks, carried }, signal);
  else if (isCutOff(before)) await driver.run(place, { type: "resume" }, signal);
  else if (phaseOf(before.value) === "awaiting_approval") await driver.run(place, undefined, signal);
  const after = loopOf(checkout, ticket);
  return { outcome: after && isClear(after) ? "finished" : "waits" };
}

/** Hands the merge to the loop's agent, as its next step. */
export async function repair(
  checkout: Repository,
  ticket: TicketContext,
  driver: Driver,
  signal: AbortSignal,
): Promise<Outcome<"tried">> {
  const merge = { commit: ticket.merge?.onto ?? "", why: ticket.obstacle?.message ?? "" };
  await driver.run({ dir: ticket.dir, snapshot: loopOf(checkout, ticket) }, { type: "merge", merge }, signal);
  return { outcome: "tried" };
}
