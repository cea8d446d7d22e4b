import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { copyAll, removeAll } from "../base/write.ts";
import { git, gitOrNothing, records } from "../git/git.ts";
import { patternFor } from "../git/repository.ts";
import { detachHead, gitInCopy, isSparse, prepareRepository } from "./copy-repository.ts";

// The files of a copy.

export interface FileEntry {
  mode: string;
  id: string;
  path: string;
}

export async function entriesOf(root: string, tree: string): Promise<FileEntry[]> {
  return records(await git(root, ["ls-tree", "-r", "-z", "--full-tree", tree])).map((record) => {
    const [, mode = "", id = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(record) ?? [];
    return { mode, id, path };
  });
}

export const submodulesOf = async (root: string, tree: string): Promise<FileEntry[]> =>
  (await entriesOf(root, tree)).filter(({ mode }) => mode === "160000");

/** Makes `root` hold a tree or commit of the repository at `original`, and no other files but those in `kept`. */
export async function checkOut(original: string, root: string, tree: string, kept: string[]): Promise<void> {
  await prepareRepository(original, root);
  await gitInCopy(root, ["read-tree", "--reset", "-u", "--no-recurse-submodules", tree]);
  if (isSparse(root)) await checkOutBeyondPatterns(original, root);
  await gitInCopy(root, ["clean", "-ffdxq", ...kept.map((path) => `--exclude=${patternFor(path)}`)]);
  await detachHead(original, root, tree);
  if (existsSync(join(root, ".gitmodules"))) await checkOutSubmodules(original, root, tree, kept);
}

/** The agent may have added files that a sparse checkout's patterns leave out. The copy needs them too. */
async function checkOutBeyondPatterns(original: string, root: string): Promise<void> {
  const skipped = records(await gitInCopy(root, ["ls-files", "-t", "-z"])).filter((line) => line.startsWith("S "));
  const paths = skipped.map((line) => line.slice(2)).filter((path) => existsSync(join(original, path)));
  if (paths.length === 0) return;
  await gitInCopy(root, ["update-index", "--no-skip-worktree", "-z", "--stdin"], paths.join("\0"));
  await gitInCopy(root, ["checkout-index", "--force", "-z", "--stdin"], paths.join("\0"));
}

/** Checks out the submodules that the original has. A nested repository that `.gitmodules` lacks stays empty. */
async function checkOutSubmodules(original: string, root: string, tree: string, kept: string[]): Promise<void> {
  const listed = await gitOrNothing(root, ["config", "-z", "--file", ".gitmodules", "--get-regexp", "\\.path$"]);
  const paths = records(listed ?? "").map((record) => record.slice(record.indexOf("\n") + 1));
  for (const { id, path } of await submodulesOf(original, tree)) {
    if (!paths.includes(path) || !existsSync(join(original, path, ".git"))) continue;
    if ((await gitOrNothing(join(original, path), ["cat-file", "-e", id])) === undefined) continue;
    const inside = kept.filter((each) => each.startsWith(`${path}/`)).map((each) => each.slice(path.length + 1));
    await checkOut(join(original, path), join(root, path), id, inside);
  }
}

/** Sets each path to its version in `tree`, and removes the paths that `tree` lacks. */
export async function takeFromTree(root: string, tree: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const args = [
    "restore",
    `--source=${tree}`,
    "--staged",
    "--worktree",
    "--ignore-skip-worktree-bits",
    "--pathspec-from-file=-",
  ];
  await gitInCopy(root, [...args, "--pathspec-file-nul"], paths.join("\0"));
}

/** Removes what is at `path`, or the file or link that stands in the place of one of its folders. */
export async function clearWayTo(root: string, path: string): Promise<void> {
  const parts = path.split("/");
  const folders = parts.slice(0, -1).map((_, index) => join(root, ...parts.slice(0, index + 1)));
  const obstacle = folders.find((folder) => !lstatSync(folder, { throwIfNoEntry: false })?.isDirectory());
  await removeAll(obstacle ?? join(root, path));
}

/** What is in the copy and not in its tree, ignored or not, in its submodules too. A whole folder is one entry. */
export async function untracked(root: string): Promise<string[]> {
  const paths = records(await gitInCopy(root, ["ls-files", "-z", "--others", "--directory"]));
  for (const { path } of await submodulesOf(root, "HEAD")) {
    if (!existsSync(join(root, path, ".git"))) continue;
    paths.push(...(await untracked(join(root, path))).map((each) => `${path}/${each}`));
  }
  return paths;
}

/** Copies the paths that exist. Modes are kept, and links stay links. */
export async function copyPaths(from: string, to: string, paths: string[]): Promise<void> {
  for (const path of paths.filter((each) => existsSync(join(from, each))))
    await copyAll(join(from, path), join(to, path));
}
