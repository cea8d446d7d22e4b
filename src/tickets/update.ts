import { some } from "../base/text.ts";
import { commitAt, isAncestor, type Repository } from "../git/repository.ts";
import { treeOf } from "../git/snapshot.ts";
import { branchRef, currentBranch, fastForward, inTheWay } from "../git/worktrees.ts";
import { endOf, judgedTipOf, laterVerdictsOf } from "../loop/ending.ts";
import { phaseOf } from "../loop/report/status.ts";
import { changedProtected, readProtected } from "../workspace/protected.ts";
import { isOver, type Source, stored, type TicketContext, type TicketResult } from "./context.ts";
import { storeVerdicts, type TicketGate } from "./gate.ts";
import { isDone } from "./standing.ts";
import { loopOf, parentsOf } from "./store.ts";

// Bringing the base into a ticket's branch. That is always a merge, so a pushed branch needs no force.

/**
 * What `sync` brings in. A ticket with an open parent takes that parent's branch, since its pull request is aimed there.
 * The base then comes with the parent.
 */
export async function sourcesFor(
  checkout: Repository,
  ticket: TicketContext,
  tip: string,
  onto: string,
): Promise<Source[]> {
  const parents = parentsOf(checkout, ticket);
  const sources: Source[] = [];
  let needsBase = parents.every(isOver);
  for (const parent of parents) {
    const { name, branch, landed } = parent;
    const loop = !landed && isDone(checkout, name) && loopOf(checkout, parent);
    const commit = await commitAt(checkout, branchRef(branch));
    // A parent's commits count as others' work here, so they must have passed the parent's own gate.
    if (loop && commit && commit === judgedTipOf(loop.context)) sources.push({ name: branch, commit });
    if (landed && !(await isAncestor(checkout, landed, tip))) needsBase = true;
  }
  return needsBase ? [{ name: ticket.base, commit: onto }, ...sources] : sources;
}

export async function firstLacking(checkout: Repository, sources: Source[], tip: string): Promise<Source | undefined> {
  for (const source of sources) if (!(await isAncestor(checkout, source.commit, tip))) return source;
  return undefined;
}

/** Moves the branch to a merge that has passed the gate. */
export async function moveBranch(gate: TicketGate): Promise<TicketResult<"moved" | "stale" | "held">> {
  const { checkout, ticket, context, loop } = gate;
  const { branch, root, dir, passed } = ticket;
  const { tip, name, commit = "" } = stored(ticket, "merge");
  const { repository: worktree } = gate.tools.workspace;
  if (passed?.tree !== (await treeOf(checkout, commit))) throw new Error(`the merge ${commit} has not passed the gate`);
  const isSameTip = (await commitAt(checkout, branchRef(branch))) === tip && judgedTipOf(context) === tip;
  if (!isSameTip || phaseOf(loop.value) !== "done")
    return { outcome: "stale", why: `${branch} keeps moving while the merge is checked. Try again.` };
  if ((await currentBranch(root)) !== branch)
    return { outcome: "held", why: `The worktree ${root} is not on ${branch}. Switch back, and try again.` };
  const blocked = await inTheWay(worktree, tip, commit);
  if (blocked.length > 0)
    return {
      outcome: "held",
      why: `Uncommitted files in ${root} are in the way: ${some(blocked)}. Commit or move them.`,
    };

  // The verdict is stored first. If the branch then does not move, the next command drops that verdict again.
  const { caveats, results = {} } = passed;
  const { requirements } = laterVerdictsOf(context).at(-1) ?? {};
  const verdict = { end: endOf(context) ?? tip, tip: commit, commits: [], flags: [], caveats, results, requirements };
  const earlier = context.later.verdicts.filter((each) => !each.isUpdate || each.tip === tip);
  const verdicts = [...earlier, { ...verdict, isUpdate: true }];
  const editedFiles = (): string[] => changedProtected(dir, context.workspace.protectedFiles);
  const wasAsApproved = editedFiles().length === 0;
  await storeVerdicts(gate, verdicts);
  await fastForward(worktree, commit, { runsHooks: false });
  // What the base has changed, such as ARCHITECTURE.md, needs no approval before a revision.
  if (wasAsApproved && editedFiles().length > 0) await storeVerdicts(gate, verdicts, readProtected(dir));
  return { outcome: "moved", patch: { remarks: [...ticket.remarks, `${name} was merged into ${branch}.`] } };
}
