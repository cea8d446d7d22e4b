import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { requireLock } from "../base/fence.ts";
import { union } from "../base/lists.ts";
import { GitProblem, git, gitOrNothing, records } from "./git.ts";
import { type Repository, requireMerging } from "./repository.ts";
import { carry, type TreeChange, withPathsFrom } from "./trees.ts";

export interface Merge {
  /** The merged tree. Files with conflicts have conflict markers. */
  tree: string;
  conflicts: string[];
}

/** Merges two commits without touching any work tree. */
export async function merge({ root }: Repository, ours: string, theirs: string): Promise<Merge> {
  await requireMerging(root);
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
  const [tree, ...conflicts] = records(await git(root, args, { alsoOk: 1 }));
  if (!tree) throw new GitProblem(`git could not merge ${ours} and ${theirs}.`);
  return { tree, conflicts: union(conflicts) };
}

/** Two versions of the merged tree: one with our lines in each conflict, and one with theirs. */
export async function sidesOf(
  repository: Repository,
  [ours, theirs]: [string, string],
  { tree, conflicts }: Merge,
): Promise<{ ours: string; theirs: string }> {
  const change = { from: await git(repository.root, ["merge-base", ours, theirs]), to: theirs };
  const only = (path: string): boolean => conflicts.includes(path);
  const side = async (winner: "onto" | "change"): Promise<string> =>
    withPathsFrom(repository, tree, await carry(repository, { ...change, only }, ours, winner), conflicts);
  return { ours: await side("onto"), theirs: await side("change") };
}

const asParents = (commits: string[]): string[] => commits.flatMap((each) => ["-p", each]);

/** A commit on no branch, for git's commands that take commits and not trees. */
export function scratchCommit({ root }: Repository, tree: string, parents: string[], title = "Merge"): Promise<string> {
  return git(root, ["commit-tree", "--no-gpg-sign", ...asParents(parents), "-m", title, `${tree}^{tree}`]);
}

/** A commit like `commit` that also has `mergeBases` as parents. git cannot see by itself that a squash has them. */
export const withMergeBases = async (
  repository: Repository,
  commit: string,
  mergeBases: string[] = [],
): Promise<string> => (mergeBases.length > 0 ? scratchCommit(repository, commit, [commit, ...mergeBases]) : commit);

/** Applies the change between two commits to `onto`, like a cherry-pick, whatever their histories are. */
export async function replay(
  repository: Repository,
  { from, to }: TreeChange,
  onto: string,
): Promise<Merge & { parents: [string, string] }> {
  const parents: [string, string] = [
    await scratchCommit(repository, to, [from]),
    await scratchCommit(repository, onto, [from]),
  ];
  return { ...(await merge(repository, ...parents)), parents };
}

/** A commit on no branch. It is signed if the user's commits are. */
export async function createCommit(
  { root }: Repository,
  tree: string,
  parents: string[],
  message: string,
  env?: Record<string, string>,
): Promise<string> {
  const signs = (await gitOrNothing(root, ["config", "--bool", "commit.gpgSign"])) === "true";
  const input = `${message.trimEnd()}\n`;
  return git(root, ["commit-tree", ...(signs ? ["-S"] : []), ...asParents(parents), tree], { input, env });
}

/** A commit with this tree and parent, and the message and author of `like`. */
export async function commitLike(repository: Repository, like: string, tree: string, parent: string): Promise<string> {
  const format = "--format=%an%x00%ae%x00%aI%x00%B";
  const shown = await git(repository.root, ["show", "--no-patch", format, like]);
  const [GIT_AUTHOR_NAME = "", GIT_AUTHOR_EMAIL = "", GIT_AUTHOR_DATE = "", message = ""] = shown.split("\0");
  return createCommit(repository, tree, [parent], message, { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE });
}

/** While MERGE_HEAD is set, `git commit` makes a merge commit, and the user's hooks see it as one. */
export function setMergeHead({ gitDir }: Repository, commit: string | undefined): void {
  requireLock();
  const file = join(gitDir, "MERGE_HEAD");
  if (commit) writeFileSync(file, `${commit}\n`);
  else rmSync(file, { force: true });
}
