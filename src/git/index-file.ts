import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GitProblem, git } from "./git.ts";
import type { Repository } from "./repository.ts";
import { zeroed } from "./snapshot.ts";
import { differences, isAbsent } from "./trees.ts";

/** Sets the index to `tree`. An editor may lock the index for a moment, so this waits up to three seconds. */
export async function stage({ root, gitDir }: Repository, tree: string): Promise<void> {
  const lock = join(gitDir, "index.lock");
  for (let waited = 0; existsSync(lock); waited += 100) {
    if (waited >= 3000) throw new GitProblem(`git's index is locked. If no other git is running, delete ${lock}.`);
    await sleep(100);
  }
  await git(root, ["read-tree", "--reset", "-i", "--no-recurse-submodules", tree]);
}

/** Sets the index to HEAD, but leaves out the files that `tree` has stopped tracking. */
export async function unstage(repository: Repository, tree: string): Promise<void> {
  await stage(repository, "HEAD");
  const removed = [...(await differences(repository, "HEAD", tree))].filter(([, [, now]]) => isAbsent(now));
  const untracked = removed.map(([path]) => path).filter((path) => existsSync(join(repository.root, path)));
  await updateIndex(repository, "--force-remove", untracked);
}

async function updateIndex({ root }: Repository, flag: string, paths: string[]): Promise<void> {
  if (paths.length > 0) await git(root, ["update-index", flag, "-z", "--stdin"], { input: zeroed(paths) });
}

/** The files whose changes git has been told to ignore, by the mark that they have in the index. */
type Marked = Record<"assume-unchanged" | "skip-worktree", string[]>;

/** A sparse checkout marks the files that it leaves out. Those do not exist, and are not listed. */
export async function markedFiles({ root }: Pick<Repository, "root">): Promise<Marked> {
  const listing = `\0${await git(root, ["ls-files", "-v", "-z"])}`;
  const tagged = (tag: RegExp): string[] =>
    [...listing.matchAll(tag)].map(([, path = ""]) => path).filter((path) => existsSync(join(root, path)));
  return { "assume-unchanged": tagged(/\0[a-z] ([^\0]+)/g), "skip-worktree": tagged(/\0[Ss] ([^\0]+)/g) };
}

export async function setMarks(repository: Repository, marked: Marked, to: "on" | "off"): Promise<void> {
  for (const [flag, paths] of Object.entries(marked))
    await updateIndex(repository, to === "on" ? `--${flag}` : `--no-${flag}`, paths);
}
