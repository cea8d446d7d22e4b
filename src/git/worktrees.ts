import { lstatSync } from "node:fs";
import { join } from "node:path";
import { requireLock } from "../base/fence.ts";
import { orNothing } from "../base/problem.ts";
import { variables } from "../base/variables.ts";
import { confining, GitProblem, git, gitOrNothing, NO_HOOKS, records } from "./git.ts";
import { errorOfHook, readHooks, withConfinedHooks } from "./hooks.ts";
import type { Repository } from "./repository.ts";
import { differences, isAbsent } from "./trees.ts";

// Branches, and the work trees that have them checked out.

export const branchRef = (branch: string): string => `refs/heads/${branch}`;

/** Returns undefined when HEAD is detached. */
export const currentBranch = async (dir: string): Promise<string | undefined> =>
  (await gitOrNothing(dir, ["branch", "--show-current"])) || undefined;

/** The top of the work tree that is on this branch, if one is. */
export const checkoutOf = async ({ root }: Repository, branch: string): Promise<string | undefined> =>
  (await git(root, ["for-each-ref", "--format=%(worktreepath)", branchRef(branch)])) || undefined;

/** The changed, untracked and ignored files that a move from one commit to another would overwrite. */
export async function inTheWay(repository: Repository, from: string, to: string): Promise<string[]> {
  const { root } = repository;
  const status = records(await git(root, ["status", "--porcelain", "-z", "--no-renames", "-uno"]));
  const changed = new Set(status.map((record) => record.slice(3)));
  const isFile = (path: string): boolean => orNothing(() => !lstatSync(join(root, path)).isDirectory()) ?? false;
  return [...(await differences(repository, from, to))]
    .filter(([path, [old]]) => changed.has(path) || (isAbsent(old) && isFile(path)))
    .map(([path]) => path);
}

/** git runs detached from this process, so that no kill leaves the files half moved. */
async function moveFiles({ root }: Repository, args: string[], hooks?: string[]): Promise<void> {
  const { execa } = await import("execa");
  requireLock();
  const { failed, stderr } = await execa("git", [...confining(root, hooks), ...args], {
    cwd: root,
    env: { ...variables(), GIT_REFLOG_ACTION: "loopcraft land" },
    extendEnv: false,
    detached: true,
    stdin: "ignore",
    reject: false,
  });
  if (failed) throw new GitProblem(`git ${args[0]} failed: ${stderr.trim()}`);
}

const FAST_FORWARD = ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash"];

/** Moves the work tree's branch and files forward to this commit. */
export const fastForward = (repository: Repository, commit: string, { runsHooks = true } = {}): Promise<void> =>
  moveFiles(repository, [...FAST_FORWARD, commit], runsHooks ? undefined : NO_HOOKS);

/** Moves the work tree's branch and files to any commit. Uncommitted changes stay. */
export async function resetTo(repository: Repository, commit: string): Promise<void> {
  // `reset --keep` takes a file that was only touched for a changed one.
  await git(repository.root, ["update-index", "-q", "--refresh"]);
  await moveFiles(repository, ["reset", "--quiet", "--keep", "--no-recurse-submodules", commit]);
}

/** Fetches the refs that follow, and nothing else. */
export const FETCH: string[] = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];

/** Pushes one branch, without force. A pre-push hook may explain itself on stdout. */
export async function push(repository: Repository, remote: string, branch: string, commit: string): Promise<void> {
  const args = ["--no-follow-tags", "--recurse-submodules=no", "--", remote, `${commit}:${branchRef(branch)}`];
  const { execa } = await import("execa");
  requireLock();
  const options = {
    cwd: repository.root,
    env: variables(),
    extendEnv: false,
    stdin: "ignore",
    all: true,
    reject: false,
  } as const;
  const { failed, all } = await withConfinedHooks(await readHooks(repository), (settings) =>
    execa("git", [...settings, "push", ...args], options),
  );
  if (failed) throw new GitProblem(`git push failed: ${errorOfHook(all).slice(-2000)}`);
}
