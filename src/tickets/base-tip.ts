import { gitOrNothing } from "../git/git.ts";
import { isAncestor, type Repository } from "../git/repository.ts";
import { branchRef } from "../git/worktrees.ts";
import type { TicketContext } from "./context.ts";
import { earlierTips, excluding, walk } from "./lineage.ts";
import { remoteTips } from "./remote.ts";
import { requireBase } from "./require.ts";
import { parentsOf } from "./store.ts";

// The base has two tips: the user's own branch, and the remote's. LoopCraft never moves the first to the second.

async function hasLandedParents(checkout: Repository, ticket: TicketContext, tip: string): Promise<boolean> {
  for (const { landed } of parentsOf(checkout, ticket))
    if (landed && !(await isAncestor(checkout, landed, tip))) return false;
  return true;
}

/**
 * The tip for the ticket's work to go on. It is the one that has the parents that have landed. If both have them, it is
 * the user's, unless the ticket is to be brought up to date and the remote is ahead or has the ticket's branch.
 */
export async function baseTipFor(checkout: Repository, ticket: TicketContext): Promise<string> {
  const local = await requireBase(checkout, ticket);
  const { base: remote = local } = await remoteTips(checkout, ticket);
  if (remote === local) return local;
  const isUpdate = ticket.wants === "sync" || ticket.wants === "watch" || (ticket.wants === "pr" && ticket.pushed);
  const prefersRemote = isUpdate && (ticket.pushed || (await isAncestor(checkout, local, remote)));
  for (const tip of prefersRemote ? [remote, local] : [local, remote])
    if (await hasLandedParents(checkout, ticket, tip)) return tip;
  return local;
}

/** Says so if `onto` lacks what the ticket has from the remote's base: a parent's work, or commits in its branch. */
export async function whyNotPulled(
  checkout: Repository,
  ticket: TicketContext,
  onto: string,
  tip?: string,
): Promise<string | undefined> {
  const { base } = ticket;
  const { upstream, base: remote } = await remoteTips(checkout, ticket);
  if (!remote || (await isAncestor(checkout, remote, onto))) return undefined;
  const pull = `Pull ${base}, and try again.`;
  for (const { name, landed, landedOn } of parentsOf(checkout, ticket))
    if (
      landed &&
      landedOn &&
      (await isAncestor(checkout, landed, remote)) &&
      !(await isAncestor(checkout, landed, onto))
    )
      return `It comes after ${name}, which has landed on ${upstream}/${base} and is not in your ${base} yet. ${pull}`;
  const shared = tip && (await gitOrNothing(checkout.root, ["merge-base", tip, remote]));
  if (!shared) return undefined;
  // What the user's branch once had is not new to them. They have taken it off.
  const seen = [branchRef(base), ...(await earlierTips(checkout, base))];
  const unseen = await walk(checkout, ["rev-list", "--max-count=1"], [shared, ...excluding(seen)]);
  return unseen.length > 0
    ? `Its branch has commits of ${upstream}/${base} that your ${base} lacks. ${pull}`
    : undefined;
}
