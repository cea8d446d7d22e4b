import { lines, some } from "../base/text.ts";
import { keepInRef } from "../git/commits.ts";
import { commitLike, createCommit, replay } from "../git/merge.ts";
import { commitAt, type Repository } from "../git/repository.ts";
import { treeOf } from "../git/snapshot.ts";
import { branchRef, inTheWay, resetTo } from "../git/worktrees.ts";
import type { LoopContext } from "../loop/context.ts";
import { hasEnded, phaseOf } from "../loop/report/status.ts";
import { isLanding, stored, type TicketContext, type TicketResult } from "./context.ts";
import { type Lineage, lineageOf, type OwnCommit } from "./lineage.ts";
import { withParents } from "./parents.ts";
import { requireLoop, requireWorktree } from "./require.ts";

// Moving a ticket's own work off commits that the user has turned down. `git rebase` would lose what a merge repaired.

function firstParentChain({ own }: Lineage, tip: string | undefined): OwnCommit[] {
  const byId = new Map(own.map((commit) => [commit.id, commit]));
  const chain: OwnCommit[] = [];
  for (let commit = byId.get(tip ?? ""); commit; commit = byId.get(commit.parents[0] ?? "")) chain.unshift(commit);
  return chain;
}

/**
 * Makes the ticket's commits again on `onto`. Each gets all of the ticket's own work up to it. A commit whose work
 * conflicts with `onto` is folded into the next, which may be the repair of that conflict.
 */
async function rebuild(
  checkout: Repository,
  ticket: TicketContext,
  context: LoopContext,
  chain: OwnCommit[],
  onto: string,
): Promise<{ tip: string; conflicts: string[] }> {
  let result = { tip: onto, conflicts: [] as string[] };
  for (const { id, parents } of chain) {
    const { foundation } = await lineageOf(checkout, ticket, context, id);
    const { tree, conflicts } = await replay(checkout, { from: foundation, to: id }, onto);
    const isEmptyMerge = parents.length > 1 && tree === (await treeOf(checkout, result.tip));
    const tip = conflicts.length > 0 || isEmptyMerge ? result.tip : await commitLike(checkout, id, tree, result.tip);
    result = { tip, conflicts };
  }
  return result;
}

const CAUSE = "Its branch is built on commits that have since been squashed, rewritten, rolled back or dropped.";

export async function rebase(
  checkout: Repository,
  ticket: TicketContext,
): Promise<TicketResult<"rebased" | "stale" | "held">> {
  const { name, root, branch, base, pushed, wants } = ticket;
  const { tip, onto, foundation } = stored(ticket, "surveyed");
  const { value, context } = requireLoop(checkout, ticket);
  const held = (...why: string[]): TicketResult<"held"> => ({ outcome: "held", why: lines(CAUSE, why) });
  if (!hasEnded(phaseOf(value)))
    return held("It can be moved once the loop has ended. Resume the loop, or skip its merge.");
  const start = await withParents(checkout, ticket, onto);
  if ("why" in start) return held(start.why);

  const lineage = await lineageOf(checkout, ticket, context, tip);
  const moved = await rebuild(checkout, ticket, context, firstParentChain(lineage, tip), start.commit);
  // From this ref it is known later that the commit is others' work.
  const target = await keepInRef(checkout, `${name}/onto`, start.commit);
  const before = await keepInRef(checkout, `${name}/before-move`, tip);
  const again = `Then run \`loopcraft ${wants === "run" ? "sync" : wants} --loop ${name}\` again. The old commits are kept in ${before}.`;
  if (moved.conflicts.length > 0) {
    const work = await createCommit(checkout, await treeOf(checkout, tip), [foundation], context.task.title);
    const command = `git -C ${root} reset --keep ${target} && git -C ${root} cherry-pick ${await keepInRef(checkout, `${name}/work`, work)}`;
    return held(
      `Its own work conflicts with what replaced them, in ${some(moved.conflicts)}. Run \`${command}\`, and resolve that.`,
      again,
    );
  }
  const { worktree } = await requireWorktree(checkout, ticket);
  const blocked = await inTheWay(worktree, tip, moved.tip);
  const whyNot =
    (lineage.own.some(({ isLoops }) => !isLoops) && "It has commits of yours, so it was not moved.") ||
    (!isLanding(ticket) && pushed && "It has been pushed, so it was not moved. LoopCraft never pushes with force.") ||
    (blocked.length > 0 && `Uncommitted files in its worktree are in the way: ${some(blocked)}.`);
  if (whyNot) {
    const command = `git -C ${root} reset --keep ${await keepInRef(checkout, `${name}/moved`, moved.tip)}`;
    return held(`${whyNot} To move it, run \`${command}\`.`, again);
  }
  // A commit that the user has made since the survey would be left behind.
  if ((await commitAt(checkout, branchRef(branch))) !== tip) return { outcome: "stale" };
  await resetTo(worktree, moved.tip);
  const remark = `${CAUSE} So ${branch} was moved onto ${base} as it is now. The old commits are kept in ${before}.`;
  return { outcome: "rebased", patch: { remarks: [...ticket.remarks, remark] } };
}
