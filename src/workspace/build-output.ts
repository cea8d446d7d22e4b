import { inStore } from "../base/files.ts";
import type { Repository } from "../git/repository.ts";
import { updateFiles } from "../git/restore.ts";
import { carry, differences, isAbsent } from "../git/trees.ts";
import { copyPaths } from "./copy-files.ts";

/**
 * Puts back files of the tree `before` that have changed or gone in the tree `now`, if `isBuildOutput` says so.
 * A person may have made the change, so each file is first copied to the loop's store. Returns the new blobs by path.
 */
export async function restoreTrackedFiles(
  { repository, loop }: { repository: Repository; loop: string },
  { before, now }: { before: string; now: string },
  isBuildOutput: (path: string, blob: string) => boolean,
): Promise<Record<string, string>> {
  const blobs = new Map<string, string>();
  for (const [path, [old, changed]] of await differences(repository, before, now))
    if (!isAbsent(old) && isBuildOutput(path, changed.blob)) blobs.set(path, changed.blob);
  if (blobs.size === 0) return {};
  for (const [path, blob] of blobs)
    await copyPaths(repository.root, inStore(repository.dir, "loops", loop, "undone", blob.slice(0, 12)), [path]);
  const undo = { from: now, to: before, only: (path: string): boolean => blobs.has(path) };
  await updateFiles(repository, { from: now, to: await carry(repository, undo, now, "change") });
  return Object.fromEntries(blobs);
}
