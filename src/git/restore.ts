import { lstatSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import type { Repository } from "./repository.ts";
import { withIndex, zeroed } from "./snapshot.ts";
import { differences, isAbsent, type TreeChange, type TreeEntry, withPathsFrom } from "./trees.ts";

const isSubmodule = ({ mode }: TreeEntry): boolean => mode === "160000";

/** Whether writing to this path would replace a file or folder, or a file is where one of its folders must go. */
function isTaken(root: string, path: string): boolean {
  const folder = dirname(path);
  if (folder !== "." && isTaken(root, folder) && !isFolder(root, folder)) return true;
  return lstatSync(join(root, path), { throwIfNoEntry: false }) !== undefined;
}

function isFolder(root: string, path: string): boolean {
  if (path === ".") return true;
  return (
    isFolder(root, dirname(path)) && Boolean(lstatSync(join(root, path), { throwIfNoEntry: false })?.isDirectory())
  );
}

function remove(root: string, path: string): void {
  rmSync(join(root, path), { force: true });
  for (let folder = dirname(path); folder !== "." && isFolder(root, folder); folder = dirname(folder)) {
    if (readdirSync(join(root, folder)).length > 0) return;
    rmdirSync(join(root, folder));
  }
}

/**
 * Changes the files from the tree `from` to the tree `to`. It touches only the paths that differ. It never touches a
 * submodule, or overwrites a file that `from` lacks, such as an ignored file.
 */
export async function updateFiles(repository: Repository, { from, to }: TreeChange): Promise<void> {
  const { root } = repository;
  const changes = [...(await differences(repository, from, to))].filter(([, sides]) => !sides.some(isSubmodule));
  for (const [path, [, wanted]] of changes) if (isAbsent(wanted)) remove(root, path);
  const due = changes.filter(([path, [was, wanted]]) => !isAbsent(wanted) && !(isAbsent(was) && isTaken(root, path)));
  if (due.length === 0) return;
  await withIndex(repository, async (inIndex) => {
    await inIndex(["read-tree", "--reset", "-i", "--no-recurse-submodules", to]);
    await inIndex(["checkout-index", "--force", "-z", "--stdin"], zeroed(due.map(([path]) => path)));
  });
}

/** Sets these paths to their versions in the tree `source`. `now` is the tree that the files have at present. */
export async function restorePaths(
  repository: Repository,
  now: string,
  source: string,
  paths: string[],
): Promise<void> {
  await updateFiles(repository, { from: now, to: await withPathsFrom(repository, now, source, paths) });
}
