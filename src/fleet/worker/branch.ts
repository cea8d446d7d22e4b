import { Problem } from "../../base/problem.ts";
import { GitProblem, git, gitOrNothing } from "../../git/git.ts";
import { commitAt, type Repository } from "../../git/repository.ts";
import { treeOf } from "../../git/snapshot.ts";
import { branchRef } from "../../git/worktrees.ts";
import { pending, type Step } from "../../loop/plan/steps.ts";
import type { Carried, Progress } from "../../loop/store/carried.ts";

// The remote branch decides which steps are done. Everything else comes from the workflow's checkpoint.

const AGAIN = "The step's uncommitted work was lost with its clone, so the step was done again, and judged afresh.";

const UNKNOWN = {
  rule: "record-lost",
  message: "This step was pushed, and the record of its verdict was lost with its worker. It may have had a flag.",
};

/** The commits on a branch that have this loop's trailers, by step number. */
async function stepsOn({ root }: Repository, tip: string, loop: string): Promise<Map<number, string>> {
  const format = "--format=%H %(trailers:key=Loopcraft-Step,valueonly,separator=%x20)";
  const commits = ["--first-parent", "--reverse", `--grep=^Loopcraft-Loop: ${loop}$`, tip];
  const log = await git(root, ["log", "--no-show-signature", format, ...commits]);
  return new Map([...log.matchAll(/^(\w+) (\d+)$/gm)].map(([, commit = "", step]) => [Number(step), commit]));
}

function stepAfter(step: Step, commit: string | undefined): Step {
  if (commit)
    return step.status === "done" ? { ...step, commit } : { ...step, status: "done", commit, flags: [UNKNOWN] };
  if (step.status === "pending" || step.status === "skipped") return step;
  const { title, details, check, changes_tests, verifies, added, costUsd } = step;
  return pending({ title, details, check, changes_tests, verifies, added, costUsd, caveats: [AGAIN] });
}

/** Corrects the stored progress by the remote branch: a step is done if and only if its commit is on the branch. */
export async function reconcile(
  checkout: Repository,
  branch: string,
  kept: Progress | undefined,
): Promise<Pick<Carried, "progress" | "pushed">> {
  if (!(await commitAt(checkout, "HEAD"))) throw new Problem("The repository has no commit on its default branch.");
  const tip = await commitAt(checkout, `refs/remotes/origin/${branch}`);
  const commits = tip && kept ? await stepsOn(checkout, tip, kept.id) : new Map<number, string>();
  const [first] = commits.values();
  if (tip && !first)
    throw new Problem(`The branch ${branch} exists already, and is not this run's. Remove it, or choose another name.`);
  if (!kept) return {};
  const steps = kept.plan.steps
    .map((step, index) => stepAfter(step, commits.get(index + 1)))
    .filter(({ added, commit }) => commit || !added);
  const progress = {
    ...kept,
    plan: { ...kept.plan, steps },
    oldTests: kept.oldTests.filter(({ step }) => commits.get(step) === kept.plan.steps[step - 1]?.commit),
  };
  if (!tip) return { progress };
  const start = await git(checkout.root, ["rev-parse", `${first}^`]);
  return { progress, pushed: { tip, start, origin: await treeOf(checkout, start) } };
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

/** The remote branch's commit: "" if there is no such branch, and undefined if the remote does not answer. */
export const remoteTip = async ({ root }: Repository, branch: string): Promise<string | undefined> =>
  (await gitOrNothing(root, ["ls-remote", "origin", branchRef(branch)]))?.split("\t")[0];
