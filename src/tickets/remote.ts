import { Problem } from "../base/problem.ts";
import { lines, oneLine, some } from "../base/text.ts";
import { git, gitOrNothing } from "../git/git.ts";
import { commitAt, isAncestor, type Repository } from "../git/repository.ts";
import { branchRef, currentBranch, fastForward, inTheWay } from "../git/worktrees.ts";
import { isResting } from "../loop/store/store.ts";
import { isOver, stored, type TicketContext, type TicketResult } from "./context.ts";
import { excluding, walk } from "./lineage.ts";
import { parentsOf } from "./parents.ts";
import { requireWorktree } from "./require.ts";
import { loopOf } from "./store.ts";

// What a ticket's remote has, and what a push would add to it.

const trackingRef = (remote: string, branch: string): string => `refs/remotes/${remote}/${branch}`;

export async function requireRemote({ root }: Repository, base: string): Promise<string> {
  const remotes = (await git(root, ["remote"])).split("\n").filter(Boolean);
  const own = await gitOrNothing(root, ["config", `branch.${base}.remote`]);
  const remote = [own, "origin", remotes.length === 1 && remotes[0]].find((each) => each && remotes.includes(each));
  if (remote) return remote;
  throw new Problem(
    remotes.length === 0
      ? "The repository has no remote. Add one with `git remote add origin <url>`."
      : `${base} follows none of the remotes. Choose one with \`git branch --set-upstream-to <remote>/${base} ${base}\`.`,
  );
}

/** Brings the tracking refs of the base, the branch and the parents' branches up to date, and no others. */
export async function fetchBranches(checkout: Repository, ticket: TicketContext, signal: AbortSignal): Promise<void> {
  const { root } = checkout;
  const remote = await requireRemote(checkout, ticket.base);
  const branches = [ticket.base, ticket.branch, ...parentsOf(checkout, ticket).map(({ branch }) => branch)];
  const listed = await git(root, ["ls-remote", "--", remote, ...branches.map(branchRef)], { signal });
  const present = branches.filter((branch) =>
    listed.split("\n").some((line) => line.endsWith(`\t${branchRef(branch)}`)),
  );
  for (const gone of branches.filter((branch) => !present.includes(branch)))
    await git(root, ["update-ref", "-d", trackingRef(remote, gone)]);
  if (present.length === 0) return;
  const refspecs = present.map((branch) => `+${branchRef(branch)}:${trackingRef(remote, branch)}`);
  await git(
    root,
    ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", remote, ...refspecs],
    { signal },
  );
}

/** Takes in the commits that a reviewer has added to the pushed branch, as far as they have been fetched. */
export async function pullCommits(
  checkout: Repository,
  ticket: TicketContext,
): Promise<TicketResult<"current" | "held">> {
  const { base, branch, root, start, pushed, wants } = ticket;
  const remote = pushed?.remote ?? (wants === "pr" ? await requireRemote(checkout, base) : undefined);
  const theirs = remote && !ticket.landed && (await commitAt(checkout, trackingRef(remote, branch)));
  const loop = theirs && theirs !== pushed?.commit ? loopOf(checkout, ticket) : undefined;
  if (!remote || !theirs || !loop || !isResting(loop)) return { outcome: "current" };
  const { worktree, tip } = await requireWorktree(checkout, ticket);
  const patch = { pushed: { remote, commit: theirs } };
  if (tip === start?.commit) return { outcome: "current" };
  if (await isAncestor(checkout, theirs, tip)) return { outcome: "current", patch };
  const isBehind =
    (await isAncestor(checkout, tip, theirs)) && (await isAncestor(checkout, pushed?.commit ?? tip, tip));
  if (isBehind && (await currentBranch(root)) === branch && (await inTheWay(worktree, tip, theirs)).length === 0) {
    await fastForward(worktree, theirs);
    return { outcome: "current", patch };
  }
  // A branch of this name that this ticket never pushed is refused before the push.
  if (!pushed) return { outcome: "current" };
  return {
    outcome: "held",
    why: `${remote} has new commits on ${branch}. Take them in with \`git -C ${root} merge ${remote}/${branch}\`, and try again.`,
  };
}

/** The branch of the last parent, until that parent has landed or its pull request is merged. */
export async function targetOf(
  checkout: Repository,
  ticket: TicketContext,
  remote: string,
): Promise<{ name: string; branch: string } | undefined> {
  for (const parent of parentsOf(checkout, ticket).toReversed())
    if (!isOver(parent) && !(await isAncestor(checkout, branchRef(parent.branch), trackingRef(remote, ticket.base))))
      return parent;
  return undefined;
}

/** A push must publish the loop's work and nothing else, and must not need force. */
export async function checkPush(checkout: Repository, ticket: TicketContext): Promise<TicketResult<"clear" | "held">> {
  const { name: loop, base, branch, root, includeBase } = ticket;
  const { tip, foundation } = stored(ticket, "surveyed");
  const remote = await requireRemote(checkout, base);
  const theirs = await commitAt(checkout, trackingRef(remote, branch));
  if (theirs && !(await isAncestor(checkout, theirs, tip)))
    return {
      outcome: "held",
      why: `${branch} on ${remote} has commits that this branch lacks, and LoopCraft never pushes with force. Merge them in ${root}, or delete that branch.`,
    };
  const log = ["log", "--no-show-signature", "--no-merges", "--format=%h %s", "--not", `--remotes=${remote}`, "--not"];
  const unpublished = await walk(checkout, log, [foundation]);
  const ofParents = await walk(checkout, log, [foundation, ...excluding([branchRef(base)])]);
  const parent = await targetOf(checkout, ticket, remote);
  if (ofParents.length > 0 || (parent && !(await commitAt(checkout, trackingRef(remote, parent.branch))))) {
    const open = parentsOf(checkout, ticket).filter((each) => !isOver(each));
    const next = open.map(({ name }) => ({ command: "pr", loop: name, purpose: "push that first" }));
    return {
      outcome: "held",
      why: { text: `It comes after ${some(open.map(({ name }) => name))}, whose work is not on ${remote}.`, next },
    };
  }
  if (unpublished.length === 0 || includeBase) return { outcome: "clear" };
  const text = lines(
    `Nothing was pushed, since the branch holds commits of ${base} that ${remote} lacks. Push ${base} first.`,
    unpublished.slice(0, 20).map((line) => `- ${oneLine(line, 100)}`),
    unpublished.length > 20 && `… and ${unpublished.length - 20} more.`,
  );
  return {
    outcome: "held",
    why: { text, next: [{ command: "pr", args: "--include-base", loop, purpose: "publish them with the branch" }] },
  };
}
