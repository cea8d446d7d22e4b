import { randomUUID } from "node:crypto";
import { without } from "../base/lists.ts";
import { lines, some } from "../base/text.ts";
import { readPrompts } from "../config/prompts.ts";
import type { Repository } from "../git/repository.ts";
import type { AgentCommand } from "../loop/command.ts";
import { titleLike } from "../loop/plan/steps.ts";
import { needsNothingMore, phaseOf } from "../loop/report/status.ts";
import { requireRevisable } from "../loop/revision.ts";
import { stored, type TicketContext, type TicketResult } from "./context.ts";
import { repairLinks } from "./installed.ts";
import { requireLoop, requireWorktree } from "./require.ts";
import { isResumable, whyNotReady } from "./standing.ts";
import { loopOf } from "./store.ts";
import type { World } from "./world.ts";

// The states of a ticket in which its loop runs.

const STRANGERS_ISSUE =
  "The goal is an issue whose author is not known to have write access. Read the issue and the plan before you approve.";

/** Starts the loop, or goes on with one that was cut off or has a plan to approve. Any other pause is the user's to end. */
export async function runLoop(
  { checkout, driver }: World,
  ticket: TicketContext,
  signal: AbortSignal,
): Promise<TicketResult<"finished" | "waits">> {
  await requireWorktree(checkout, ticket);
  repairLinks(checkout, ticket);
  const before = loopOf(checkout, ticket);
  const { dir, goal, plan, checks, carried, issue } = ticket;
  const warning = issue && !issue.isByWriter ? STRANGERS_ISSUE : undefined;
  const place = { dir, snapshot: before };
  if (!before)
    await driver.run(place, { type: "start", goal, plan, checks, carried, isUnattended: true, warning }, signal);
  else if (isResumable(before)) await driver.run(place, { type: "resume" }, signal);
  else if (phaseOf(before.value) === "awaiting_approval") await driver.run(place, undefined, signal);
  const after = loopOf(checkout, ticket);
  return { outcome: after && needsNothingMore(after) ? "finished" : "waits" };
}

type Repaired = TicketResult<"repaired" | "waits">;

/** A repair that the user has paused, skipped or stopped is not tried again until they say so. */
async function runRepair(
  { checkout, driver }: World,
  ticket: TicketContext,
  command: AgentCommand,
  number: number,
  signal: AbortSignal,
): Promise<Repaired> {
  await driver.run({ dir: ticket.dir, snapshot: requireLoop(checkout, ticket) }, command, signal);
  const loop = requireLoop(checkout, ticket);
  if (phaseOf(loop.value) !== "done")
    return { outcome: "waits", why: whyNotReady(checkout, ticket, loop), wasNotReady: true };
  if (loop.context.plan.steps[number - 1]?.commit) return { outcome: "repaired" };
  const { name, base, wants } = ticket;
  const next = [{ command: wants === "land" ? "land" : "sync", loop: name, purpose: "try again" }];
  return {
    outcome: "waits",
    why: { text: `The merge with ${base} was given up${wants === "land" ? ", so nothing has landed" : ""}.`, next },
  };
}

/** Hands the merge to the loop's agent, as its next step. */
export function repair(world: World, ticket: TicketContext, signal: AbortSignal): Promise<Repaired> {
  const { base, branch, obstacle } = ticket;
  const { onto, name = base, failingOnBase = [] } = stored(ticket, "merge");
  const step = {
    // These are git's own words, which linters of commit messages accept.
    title: `Merge branch '${name}' into ${branch}`,
    details: lines(
      obstacle?.message,
      failingOnBase.length > 0 && `Failing on ${name} too, and not yours to fix: ${some(failingOnBase)}`,
    ),
    merges: onto,
    mergeBases: name === base ? stored(ticket, "surveyed").mergeBases : [],
  };
  const number = requireLoop(world.checkout, ticket).context.plan.steps.length + 1;
  return runRepair(world, ticket, { type: "extend", steps: [step], failingOnBase }, number, signal);
}

/** Goes on with a repair that was paused, cut off or stopped. */
export function finishRepair(world: World, ticket: TicketContext, signal: AbortSignal): Promise<Repaired> {
  const loop = requireLoop(world.checkout, ticket);
  const command: AgentCommand = isResumable(loop) ? { type: "resume" } : { type: "extend", steps: [] };
  const number = loop.context.plan.steps.findLastIndex(({ merges }) => merges) + 1;
  return runRepair(world, ticket, command, number, signal);
}

/** The difference between the ticket's text and its loop's goal, as a revision. */
export function readNewGoal(checkout: Repository, ticket: TicketContext): TicketResult {
  const { goal } = ticket;
  const loop = requireLoop(checkout, ticket);
  requireRevisable(loop);
  const linesOf = (text: string): string[] =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  const before = linesOf(loop.context.task.goal);
  const difference = { removed: without(before, linesOf(goal)), added: without(linesOf(goal), before) };
  const details = readPrompts(checkout.dir)("new-goal", difference);
  const title = titleLike(loop.context.plan.steps, "follow the ticket's new text");
  const steps = [{ title, details, revises: true, optional: true }];
  return { outcome: "done", patch: { revision: { steps, revision: details, goal, handles: [randomUUID()] } } };
}

/** Adds the ticket's revision to its loop, or goes on with the one that was halted. */
export async function revise(
  { checkout, driver }: World,
  ticket: TicketContext,
  how: "add" | "finish",
  signal: AbortSignal,
): Promise<TicketResult<"revised" | "waits">> {
  const { dir, revision = { steps: [] }, merge } = ticket;
  const command: AgentCommand =
    how === "add" ? { type: "extend", ...revision, failingOnBase: merge?.failingOnBase } : { type: "resume" };
  await driver.run({ dir, snapshot: requireLoop(checkout, ticket) }, command, signal);
  const isDone = phaseOf(requireLoop(checkout, ticket).value) === "done";
  return { outcome: isDone ? "revised" : "waits", patch: { revision: undefined } };
}
