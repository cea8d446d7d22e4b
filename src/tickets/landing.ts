import { messageOf } from "../base/problem.ts";
import { some } from "../base/text.ts";
import { git } from "../git/git.ts";
import { readHooks, touchesHooks } from "../git/hooks.ts";
import { commitAt, findRepository, isAncestor, type Repository, underWay } from "../git/repository.ts";
import { treeOf } from "../git/snapshot.ts";
import { changedPaths } from "../git/trees.ts";
import { branchRef, checkoutOf, FETCH, fastForward, inTheWay } from "../git/worktrees.ts";
import { judgedTipOf } from "../loop/ending.ts";
import { isLocked } from "../workspace/lock.ts";
import { stored, type TicketContext, type TicketResult } from "./context.ts";
import { requireLoop } from "./require.ts";
import { whyNotReady } from "./standing.ts";

// Moving the base to a merge that has passed the gate.

const HOOKS_SKIPPED =
  "The work changes what your git hooks run, so no hook was run in your checkout. Read that change.";

async function whyNotMovable(holder: Repository, onto: string, commit: string): Promise<string | undefined> {
  const what = await underWay(holder);
  if (what) return `A ${what} is under way in ${holder.root}. Finish it, and land again.`;
  if (isLocked(holder)) return `A loop is running in ${holder.root}. Let it finish or pause it, and land again.`;
  const paths = await inTheWay(holder, onto, commit);
  return paths.length > 0
    ? `Your uncommitted files are in the way: ${some(paths, 20)}. Commit or move them, and land again.`
    : undefined;
}

/** Unlike a plain change of the ref, a fetch refuses a branch that is being rebased or bisected. */
const moveUncheckedOut = ({ root }: Repository, branch: string, commit: string): Promise<string> =>
  git(root, [...FETCH, ".", `${commit}:${branchRef(branch)}`]);

/** Whether the branch and its loop are still as they were when the merge was judged. */
async function isAsJudged(checkout: Repository, ticket: TicketContext, tip: string): Promise<boolean> {
  const loop = requireLoop(checkout, ticket);
  const isSameTip = (await commitAt(checkout, branchRef(ticket.branch))) === tip && judgedTipOf(loop.context) === tip;
  return isSameTip && !whyNotReady(checkout, ticket, loop);
}

export async function moveBase(
  checkout: Repository,
  ticket: TicketContext,
): Promise<TicketResult<"landed" | "stale" | "held">> {
  const { base, branch, passed } = ticket;
  const { onto, tip, commit = "" } = stored(ticket, "merge");
  if (passed?.tree !== (await treeOf(checkout, commit))) throw new Error(`the merge ${commit} has not passed the gate`);
  const stale = {
    outcome: "stale",
    why: `${base} or ${branch} keeps moving while the merge is checked. Land again.`,
  } as const;
  const hasBaseMoved = async (): Promise<boolean> => (await commitAt(checkout, branchRef(base))) !== onto;
  const root = await checkoutOf(checkout, base);
  const holder = root && (await findRepository(root));
  const why = holder && (await whyNotMovable(holder, onto, commit));
  // A hook in the user's checkout runs with all of their rights, so it must not be one that the agent has written.
  const changesHooks =
    holder && touchesHooks(holder, await readHooks(holder), await changedPaths(holder, onto, commit));
  if (!(await isAsJudged(checkout, ticket, tip)) || (await hasBaseMoved())) return stale;
  if (why) return { outcome: "held", why };
  try {
    await (holder
      ? fastForward(holder, commit, { runsHooks: !changesHooks })
      : moveUncheckedOut(checkout, base, commit));
  } catch (error) {
    return (await hasBaseMoved()) ? stale : { outcome: "held", why: messageOf(error) };
  }
  const remarks = [...ticket.remarks, ...(changesHooks ? [HOOKS_SKIPPED] : [])];
  return (await isAncestor(checkout, commit, branchRef(base)))
    ? { outcome: "landed", patch: { landed: commit, remarks } }
    : stale;
}
