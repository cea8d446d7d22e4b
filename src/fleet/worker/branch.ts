import { GitProblem, git, gitOrNothing, records } from "../../git/git.ts";
import { replay } from "../../git/merge.ts";
import { commitAt, isAncestor, type Repository } from "../../git/repository.ts";
import { treeOf } from "../../git/snapshot.ts";
import type { TreeChange } from "../../git/trees.ts";
import { branchRef } from "../../git/worktrees.ts";
import { NO_WORK } from "../../loop/context.ts";
import { isFinished, pending, type Step } from "../../loop/plan/steps.ts";
import { type Carried, type Progress, Unfinished } from "../../loop/store/carried.ts";
import { trackingRef } from "../../tickets/remote.ts";
import type { Unpushed } from "../protocol.ts";
import { unpack } from "./bundle.ts";
import { LastingProblem } from "./checkpoint.ts";

// The branch decides which steps are done. Everything else comes from the workflow's checkpoint.

const DONE_AGAIN =
  "The step's uncommitted work was lost with its clone, so the step was done again, and judged afresh.";

const RECORD_LOST = {
  rule: "record-lost",
  message: "This step was pushed, and the record of its verdict was lost with its worker. It may have had a flag.",
};

/**
 * The loop's commits on a branch, by their steps' indexes. A hook may have added text after a message's trailers, so
 * the whole message is searched. A hook may also have removed the trailers, so the stored commit ids are tried too.
 */
async function stepsOn(checkout: Repository, tip?: string, progress?: Progress): Promise<(string | undefined)[]> {
  if (!tip || !progress) return [];
  const options = ["-z", "--format=%H%n%B", "--first-parent", "--reverse", `--grep=^Loopcraft-Loop: ${progress.id}$`];
  const commits: (string | undefined)[] = [];
  for (const record of records(await git(checkout.root, ["log", ...options, tip]))) {
    const [, commit, step] = /^(\w+)\n.*?^Loopcraft-Step: (\d+)$/ms.exec(record) ?? [];
    if (step) commits[Number(step) - 1] = commit;
  }
  for (const [index, { commit }] of progress.plan.steps.entries())
    if (commit && !commits[index] && (await isAncestor(checkout, commit, tip))) commits[index] = commit;
  return commits;
}

function stepAfter(step: Step, commit: string | undefined): Step {
  if (commit)
    return step.status === "done" ? { ...step, commit } : { ...step, status: "done", commit, flags: [RECORD_LOST] };
  if (step.status === "pending" || step.status === "skipped") return step;
  const { title, details, check, changes_tests, verifies, added, costUsd } = step;
  return pending({ title, details, check, changes_tests, verifies, added, costUsd, caveats: [DONE_AGAIN] });
}

/** The tree of `onto`, with the change. A conflict leaves its markers, and the agent is asked to resolve those. */
async function moved(checkout: Repository, change: TreeChange, onto: string): Promise<string> {
  return change.from === onto ? treeOf(checkout, change.to) : (await replay(checkout, change, onto)).tree;
}

/** The work on the first step that the branch lacks, if the bundle that ends in `last` has any. */
async function workOn(
  checkout: Repository,
  { step, index, onto }: { step?: Step; index: number; onto: string },
  { head, unfinished }: Unpushed,
  last: string,
): Promise<Carried["unfinished"]> {
  // Someone else has moved the branch, so this step's commit cannot be pushed. Its change is judged again.
  if (step?.commit && (await isAncestor(checkout, step.commit, last))) {
    const tree = await moved(checkout, { from: `${step.commit}^`, to: step.commit }, onto);
    return { tree, work: { ...NO_WORK, progress: "unjudged", summary: step.summary ?? "" } };
  }
  if (unfinished?.index !== index) return undefined;
  return { ...Unfinished.parse(unfinished), tree: await moved(checkout, { from: head, to: last }, onto) };
}

/** The run's branch on the remote, as this clone last saw it. */
export const knownTip = (checkout: Repository, branch: string): Promise<string | undefined> =>
  commitAt(checkout, trackingRef("origin", branch));

/** Corrects the stored progress by the branch: a step is done if and only if its commit is on the branch. */
export async function reconcile(
  checkout: Repository,
  branch: string,
  kept: Progress | undefined,
  unpushed: Unpushed | undefined,
): Promise<Pick<Carried, "progress" | "pushed" | "unfinished"> & { head: string; lastPushed?: string }> {
  const base = await commitAt(checkout, "HEAD");
  if (!base) throw new LastingProblem("The repository has no commit on its default branch.");
  const remote = await knownTip(checkout, branch);
  const onRemote = await stepsOn(checkout, remote, kept);
  if (remote && onRemote.length === 0)
    throw new LastingProblem(
      `The branch ${branch} exists already, and is not this run's. Remove it, or choose another name.`,
    );
  if (!kept) return { head: base };

  const last = unpushed && (await unpack(checkout, unpushed.bundle));
  const inBundle = last && unpushed.remote === remote ? await stepsOn(checkout, unpushed.head, kept) : [];
  const isAhead = unpushed && inBundle.length > 0;
  const commits = isAhead ? inBundle : onRemote;
  const head = isAhead ? unpushed.head : (remote ?? base);

  const steps = kept.plan.steps.map((step, index) => stepAfter(step, commits[index]));
  const index = steps.findIndex((step) => !isFinished(step));
  const step = kept.plan.steps[index];
  const unfinished = last ? await workOn(checkout, { step, index, onto: head }, unpushed, last) : undefined;
  if (unfinished && step)
    steps[index] = step.commit ? { ...step, status: "active", commit: undefined, flags: [] } : step;
  const progress = {
    ...kept,
    plan: { ...kept.plan, steps: steps.filter(({ added, status }) => !added || status !== "pending") },
    oldTests: kept.oldTests.filter(({ step }) => commits[step - 1] === kept.plan.steps[step - 1]?.commit),
  };
  const first = commits.find(Boolean);
  const start = first && (await git(checkout.root, ["rev-parse", `${first}^`]));
  const pushed = start ? { tip: head, start, origin: await treeOf(checkout, start) } : undefined;
  return { progress, pushed, unfinished, head, lastPushed: onRemote.at(-1) };
}

/** Throws if the repository refuses a push, before any money is spent on it. */
export async function requirePushable(
  { root }: Repository,
  branch: string,
  from: string,
  signal: AbortSignal,
): Promise<void> {
  const args = ["push", "--dry-run", "--no-verify", "--no-follow-tags", "origin", `${from}:${branchRef(branch)}`];
  await git(root, args, { signal }).catch((error: Error) => {
    throw new GitProblem(`The repository cannot be pushed to. ${error.message}`);
  });
}

/** Whether the remote says that its branch is neither at `commit` nor where this clone last saw it. */
export async function isMovedByOthers(checkout: Repository, branch: string, commit: string): Promise<boolean> {
  const tip = (await gitOrNothing(checkout.root, ["ls-remote", "origin", branchRef(branch)]))?.split("\t")[0];
  return tip !== undefined && tip !== commit && tip !== ((await knownTip(checkout, branch)) ?? "");
}
