import { common } from "../base/lists.ts";
import { orProblem, Problem } from "../base/problem.ts";
import { some } from "../base/text.ts";
import type { Forge, PullRequestStatus } from "../forge/forge.ts";
import { createCommit, merge } from "../git/merge.ts";
import { isAncestor, type Repository } from "../git/repository.ts";
import { currentBranch, fastForward, inTheWay } from "../git/worktrees.ts";
import { isResting } from "../loop/store/store.ts";
import { type TicketContext, type TicketResult, withStatus } from "./context.ts";
import { earlierTips, walk } from "./lineage.ts";
import { type Forges, fetchBranches, remoteTips } from "./remote.ts";
import { requireWorktree } from "./require.ts";
import { loopOf } from "./store.ts";
import type { World } from "./world.ts";

// Learning what has happened on the remote, and taking in the commits that others have added to the pushed branch.

export interface Look {
  /** By the address of the pull request. */
  statuses: Map<string, PullRequestStatus>;
  /** Why the forge could not say. */
  problem?: Problem;
}

async function askStatuses(forges: Forges, tickets: TicketContext[]): Promise<Look["statuses"]> {
  const urls = new Map<Forge, string[]>();
  for (const ticket of tickets) {
    const forge = ticket.pullRequest && (await forges.of(ticket));
    if (forge && ticket.pullRequest) urls.set(forge, [...(urls.get(forge) ?? []), ticket.pullRequest.url]);
  }
  const statuses: Look["statuses"] = new Map();
  for (const [forge, all] of urls) for (const [url, status] of await forge.statuses(all)) statuses.set(url, status);
  return statuses;
}

/** The forge is asked first, so that the fetch has the commits that it names. */
export async function lookAtRemotes(
  checkout: Repository,
  tickets: TicketContext[],
  forges: Forges,
  signal?: AbortSignal,
): Promise<Look> {
  const answer = await orProblem(() => askStatuses(forges, tickets));
  await fetchBranches(checkout, tickets, signal);
  return answer instanceof Problem ? { statuses: new Map(), problem: answer } : { statuses: answer };
}

export const statusIn = ({ statuses }: Look, { pullRequest }: TicketContext): PullRequestStatus | undefined =>
  statuses.get(pullRequest?.url ?? "");

export async function fetchTicket(
  { checkout, forges }: World,
  ticket: TicketContext,
  signal: AbortSignal,
): Promise<TicketResult> {
  const needsForge = ticket.wants === "pr" || ticket.fromPr;
  if (needsForge) await (await forges.of(ticket)).requireLogin();
  else if (!ticket.pushed && !(await remoteTips(checkout, ticket)).branch) return { outcome: "done" };
  const look = await lookAtRemotes(checkout, [ticket], forges, signal);
  return { outcome: "done", patch: withStatus(ticket, statusIn(look, ticket)) };
}

/** The commit that has the work of both sides, or the files in which they conflict. */
async function joinOf(checkout: Repository, tip: string, theirs: string, name: string): Promise<string | string[]> {
  if (await isAncestor(checkout, tip, theirs)) return theirs;
  const { tree, conflicts } = await merge(checkout, tip, theirs);
  return conflicts.length > 0 ? conflicts : createCommit(checkout, tree, [tip, theirs], `Merge branch '${name}'`);
}

/** The last commit of the ticket's that the remote's branch has. The user may have pushed that by hand. */
async function lastShared(
  checkout: Repository,
  { branch, start }: TicketContext,
  theirs: string,
): Promise<string | undefined> {
  const onRemote = await walk(checkout, ["rev-list"], [theirs, `^${start?.commit}`]);
  return common(onRemote, await earlierTips(checkout, branch))[0];
}

/** Takes in others' commits from the remote branch, as it was last fetched. The gate judges them afterwards. */
export async function pullCommits(
  checkout: Repository,
  ticket: TicketContext,
): Promise<TicketResult<"current" | "held">> {
  const { branch, root, pushed } = ticket;
  const { push: remote, branch: theirs } = await remoteTips(checkout, ticket);
  const loop = theirs && theirs !== pushed?.commit ? loopOf(checkout, ticket) : undefined;
  if (!remote || !theirs || !loop || !isResting(loop)) return { outcome: "current" };
  const { worktree, tip } = await requireWorktree(checkout, ticket);
  const newest = await lastShared(checkout, ticket, theirs);
  const shared = newest && (!pushed || (await isAncestor(checkout, pushed.commit, newest))) ? newest : pushed?.commit;
  // A branch of this name that is not this ticket's is refused before a push.
  if (!shared) return { outcome: "current" };

  const taken = { outcome: "current", patch: { pushed: { remote, commit: theirs } } } as const;
  const name = `${remote}/${branch}`;
  const held = (why: string): TicketResult<"held"> => ({ outcome: "held", why });
  const hasShared = await isAncestor(checkout, shared, tip);
  const wasRewritten = !(await isAncestor(checkout, shared, theirs));
  // If a reviewer has taken commits off the branch, a push would bring them back.
  const wasCutBack = wasRewritten && hasShared && (await isAncestor(checkout, theirs, shared));
  if (theirs === shared || (!wasCutBack && (await isAncestor(checkout, theirs, tip)))) return taken;
  if (wasRewritten)
    return held(
      `${name} was rewritten, and LoopCraft never pushes with force. To go on from it, run \`git -C ${root} reset --keep ${name}\`. The branch is now at ${tip.slice(0, 7)}. To keep that instead, delete the remote's branch.`,
    );
  const byHand = `Take them in with \`git -C ${root} merge ${name}\`, and try again.`;
  const joined = hasShared && (await currentBranch(root)) === branch && (await joinOf(checkout, tip, theirs, name));
  if (Array.isArray(joined)) return held(`${name} has new commits, which conflict in ${some(joined)}. ${byHand}`);
  if (!joined || (await inTheWay(worktree, tip, joined)).length > 0) return held(`${name} has new commits. ${byHand}`);
  await fastForward(worktree, joined);
  return taken;
}
