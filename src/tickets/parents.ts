import type { Message } from "../base/message.ts";
import { some } from "../base/text.ts";
import { gitOrNothing } from "../git/git.ts";
import { createCommit, merge, replay } from "../git/merge.ts";
import { isAncestor, type Repository } from "../git/repository.ts";
import { changedPaths } from "../git/trees.ts";
import { baseTipFor, whyNotPulled } from "./base-tip.ts";
import type { Ticket, TicketContext, TicketResult } from "./context.ts";
import { requireBranch } from "./require.ts";
import { undoSetUp } from "./set-up.ts";
import { whyWaiting } from "./standing.ts";
import { parentsOf } from "./store.ts";

// A ticket's parents are the tickets that it comes after.

/** Whether the base has lost all of a landed ticket's work. If it was only amended or rebased, some of that is left. */
async function isTakenOff(
  checkout: Repository,
  { landed, surveyed, merge: merged }: Ticket,
  onto: string,
): Promise<boolean> {
  if (!landed || (await isAncestor(checkout, landed, onto))) return false;
  const to = surveyed?.tip ?? merged?.tip ?? landed;
  const from = surveyed?.foundation ?? merged?.onto ?? `${landed}^`;
  const fork = await gitOrNothing(checkout.root, ["merge-base", from, to]);
  if (!fork) return true;
  const { tree, conflicts } = await replay(checkout, { from: fork, to }, onto);
  const lacking = await changedPaths(checkout, onto, tree);
  return (
    conflicts.length === 0 && lacking.length > 0 && lacking.length >= (await changedPaths(checkout, fork, to)).length
  );
}

/** Why the ticket cannot go on, if the user has turned a parent's work down and nothing has replaced it. */
export async function whyOrphaned(
  checkout: Repository,
  ticket: TicketContext,
  onto: string,
): Promise<Message | string | undefined> {
  for (const parent of parentsOf(checkout, ticket)) {
    const isDropped = parent.state === "dropped";
    if (!isDropped && !(await isTakenOff(checkout, parent, onto))) continue;
    const what = isDropped ? "which was dropped" : `whose work is no longer on ${ticket.base}`;
    const text = `It comes after ${parent.name}, ${what}. Reword that ticket, or take it out of this ticket's "after", and run \`loopcraft queue\` again.`;
    const next = [
      {
        command: "retry",
        loop: parent.name,
        purpose: "do that ticket again as it is, so that this one moves onto the result",
      },
      { command: "drop", loop: ticket.name, purpose: "give this ticket up too" },
    ];
    return { text, next: isDropped ? next : [] };
  }
  return undefined;
}

/** The commit for the ticket's work to go on: `base`, merged with the branches of the parents that have not landed. */
export async function withParents(
  checkout: Repository,
  ticket: TicketContext,
  base: string,
): Promise<{ commit: string } | { why: string; wasNotReady?: boolean }> {
  const waiting = whyWaiting(checkout, ticket);
  if (waiting) return { why: waiting.text, wasNotReady: true };
  let commit = base;
  for (const { name, branch } of parentsOf(checkout, ticket).filter(({ landed }) => !landed)) {
    const tip = await requireBranch(checkout, branch, `Bring it back, or take ${name} out of this ticket's "after".`);
    const { tree, conflicts } = await merge(checkout, commit, tip);
    if (conflicts.length > 0)
      return {
        why: `It cannot start from ${name}, whose merge has conflicts in ${some(conflicts)}. Land ${name} first.`,
      };
    if (await isAncestor(checkout, commit, tip)) commit = tip;
    else if (!(await isAncestor(checkout, tip, commit)))
      commit = await createCommit(checkout, tree, [commit, tip], `Merge branch '${branch}'`);
  }
  return { commit };
}

export async function findStart(
  checkout: Repository,
  ticket: TicketContext,
): Promise<TicketResult<"found" | "set_up" | "merged" | "held">> {
  if (ticket.landed) return { outcome: "merged" };
  if (ticket.setUpAt) return { outcome: "set_up" };
  await undoSetUp(checkout, ticket);
  const base = await baseTipFor(checkout, ticket);
  const why = (await whyNotPulled(checkout, ticket, base)) ?? (await whyOrphaned(checkout, ticket, base));
  if (why) return { outcome: "held", why };
  const start = await withParents(checkout, ticket, ticket.carried?.pushed?.tip ?? base);
  return "why" in start ? { outcome: "held", ...start } : { outcome: "found", patch: { start: { base, ...start } } };
}
