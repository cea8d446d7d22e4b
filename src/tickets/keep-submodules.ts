import { existsSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { copyAll } from "../base/write.ts";
import { isLitter } from "../git/excluded.ts";
import { git, records } from "../git/git.ts";
import { markedFiles } from "../git/index-file.ts";
import type { Repository } from "../git/repository.ts";
import { submodulesOf } from "../workspace/copy-files.ts";

// A worktree has its own clone of each submodule, which is removed with it.

/** The submodules in the index, at any depth. Paths are from `root`. */
async function submodulePaths(root: string): Promise<string[]> {
  const listing = await git(root, ["ls-files", "--stage", "-z"]);
  const paths: string[] = [];
  for (const [, path = ""] of listing.matchAll(/(?<=^|\0)160000 \w+ \d\t([^\0]+)/g)) {
    const inner = existsSync(join(root, path, ".git")) ? await submodulePaths(join(root, path)) : [];
    paths.push(path, ...inner.map((each) => `${path}/${each}`));
  }
  return paths;
}

async function unseenIn(root: string): Promise<string[]> {
  // git does not look into the folder of a submodule that is not checked out.
  if (!existsSync(join(root, ".git"))) return [""];
  const untracked = records(await git(root, ["ls-files", "--others", "--directory", "-z"]));
  const marked = Object.values(await markedFiles({ root })).flat();
  return [...untracked, ...marked].filter((path) => !isLitter(path.replace(/\/$/, "/file")));
}

/** The files in submodules whose changes `git status` does not show, such as ignored files. */
export async function filesInSubmodules(root: string): Promise<string[]> {
  const files: string[][] = [];
  for (const path of await submodulePaths(root))
    files.push((await unseenIn(join(root, path))).map((file) => `${path}/${file}`));
  return files.flat();
}

/** The git folders under `modules/`. A submodule that is no longer checked out still has one. */
function gitDirsIn(folder: string): string[] {
  if (existsSync(join(folder, "HEAD"))) return [folder, ...gitDirsIn(join(folder, "modules"))];
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).flatMap(({ name }) => gitDirsIn(join(folder, name)));
}

/** Whether a clone has a commit or a stash that came neither from its remotes nor with one of the `known` commits. */
async function hasOwnCommits(gitDir: string, known: string[]): Promise<boolean> {
  const own = ["--ignore-missing", "--reflog", "--branches", "HEAD", "--not", "--remotes", ...known, "--"];
  // The work tree that the clone's config names may be gone.
  return (await git(gitDir, ["--git-dir=.", "--work-tree=.", "rev-list", "-1", ...own])) !== "";
}

/** Copies each clone that has commits of its own into `folder`. The worktree began at the commit `start`. */
export async function keepSubmoduleCommits(
  { root, gitDir }: Repository,
  start: string,
  folder: string,
): Promise<string[]> {
  const modules = join(gitDir, "modules");
  const embedded = (await submodulePaths(root)).filter((path) => existsSync(join(root, path, ".git", "HEAD")));
  const clones = [
    ...gitDirsIn(modules).map((clone) => ({ clone, name: relative(modules, clone) })),
    ...embedded.map((name) => ({ clone: join(root, name, ".git"), name })),
  ];
  const known = clones.length > 0 ? (await submodulesOf(root, start)).map(({ id }) => id) : [];
  const notes: string[] = [];
  for (const { clone, name } of clones) {
    if (!(await hasOwnCommits(clone, known))) continue;
    const copy = join(folder, `${name}.git`);
    await copyAll(clone, copy);
    const config = ["config", "--file", join(copy, "config")];
    await git(root, [...config, "--unset", "core.worktree"], { alsoOk: 5 });
    await git(root, [...config, "core.bare", "true"]);
    notes.push(`The submodule ${name} has commits that its remotes lack. Its repository is kept in ${copy}.`);
  }
  return notes;
}
