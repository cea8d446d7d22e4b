import { lstatSync } from "node:fs";
import { join } from "node:path";
import { variables } from "../base/variables.ts";
import { GitProblem, git, gitOrNothing, records } from "./git.ts";
import { errorOfHook } from "./hooks.ts";
import type { Repository } from "./repository.ts";
import { differences, isAbsent } from "./trees.ts";

// Branches, and the work trees that have them checked out.

export const headOf = (branch: string): string => `refs/heads/${branch}`;

/** Nothing when HEAD is detached. */
export const currentBranch = async (dir: string): Promise<string | undefined> =>
  (await gitOrNothing(dir, ["branch", "--show-current"])) || undefined;

/** The top of the work tree that is on this branch, if one is. */
export const checkoutOf = async ({ root }: Repository, branch: string): Promise<string | undefined> =>
  (await git(root, ["for-each-ref", "--format=%(worktreepath)", headOf(branch)])) || undefined;

/** What a move of the work tree from one commit to another would write over: changed files, and ignored ones too. */
export async function inTheWay(repository: Repository, from: string, to: string): Promise<string[]> {
  const { root } = repository;
  const status = records(await git(root, ["status", "--porcelain", "-z", "--no-renames", "-uno"]));
  const changed = new Set(status.map((record) => record.slice(3)));
  const isFile = (path: string): boolean => {
    try {
      return !lstatSync(join(root, path)).isDirectory();
    } catch {
      return false;
    }
  };
  return [...(await differences(repository, from, to))]
    .filter(([path, [old]]) => changed.has(path) || (isAbsent(old) && isFile(path)))
    .map(([path]) => path);
}

/** Moves the work tree's branch and files on. git runs apart from this process, so that no kill leaves half of that done. */
export async function fastForward({ root }: Repository, commit: string): Promise<void> {
  const options = ["--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash"];
  const { execa } = await import("execa");
  const { failed, stderr } = await execa("git", ["merge", ...options, commit], {
    cwd: root,
    env: { ...variables(), GIT_REFLOG_ACTION: "loopcraft land" },
    extendEnv: false,
    detached: true,
    stdin: "ignore",
    reject: false,
  });
  if (failed) throw new GitProblem(`git merge failed: ${stderr.trim()}`);
}

/** Pushes one branch, without force. A pre-push hook gets the user's own environment, and may explain itself on stdout. */
export async function push(
  { root }: Repository,
  remote: string,
  branch: string,
  commit = headOf(branch),
): Promise<void> {
  const args = ["--no-follow-tags", "--recurse-submodules=no", "--", remote, `${commit}:${headOf(branch)}`];
  const { execa } = await import("execa");
  const { failed, all } = await execa("git", ["push", ...args], {
    cwd: root,
    stdin: "ignore",
    all: true,
    reject: false,
  });
  if (failed) throw new GitProblem(`git push failed: ${errorOfHook(all).slice(-2000)}`);
}
