import { inStore } from "../base/files.ts";
import { union, without } from "../base/lists.ts";
import { entryFor, holdsSecrets, isGenerated } from "../git/excluded.ts";
import type { Repository } from "../git/repository.ts";
import { restorePaths } from "../git/restore.ts";
import { differences, isAbsent } from "../git/trees.ts";
import { copyPaths } from "./copy-files.ts";
import type { FileRecord } from "./record.ts";
import { isNewer } from "./times.ts";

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
  await restorePaths(repository, now, before, [...blobs.keys()]);
  return Object.fromEntries(blobs);
}

// When a background loop's worktree is removed, the checks' build output is the one thing that is not kept.

interface Files {
  repository: Repository;
  record: FileRecord;
}

/** Notes the ignored paths that checks have made, and the build folders that they have written in since `began`. */
export function noteIgnoredOutput(
  { repository, record }: Files,
  before: string[],
  after: string[],
  began: number,
): void {
  const { ignoredOutput } = record.facts;
  const rebuilt = without(before, ignoredOutput).filter(
    (path) => isGenerated(path.replace(/\/$/, "/file")) && isNewer(repository.root, path, began),
  );
  record.update({ ignoredOutput: union(ignoredOutput, without(after, before), rebuilt) });
}

/** Notes which of the paths that an editing tool writes could pass for build output. */
export function noteAgentsEdits({ record }: Files, paths: string[]): void {
  const { ignoredOutput, checkOutput, editedByHand } = record.facts;
  const output = new Set([...ignoredOutput, ...checkOutput]);
  record.update({
    editedByHand: union(
      editedByHand,
      paths.filter((path) => isGenerated(path) || entryFor(path, output)),
    ),
  });
}

/** Notes the untracked paths that the user has written since they got the files. */
export function noteUsersEdits({ repository, record }: Files, ignored: string[], since: number): void {
  const { checkOutput, editedByHand } = record.facts;
  const edited = union(ignored, checkOutput).filter((path) => isNewer(repository.root, path, since));
  record.update({ editedByHand: union(editedByHand, edited) });
}

/** Whether checks made this file or folder, and nobody has edited it. The user has had the files since `usersSince`. */
export function isOnlyBuildOutput({ repository, record }: Files, path: string, usersSince: number): boolean {
  const { ignoredOutput, checkOutput, editedByHand } = record.facts;
  const isOutput = ignoredOutput.includes(path) || checkOutput.includes(path);
  const isEdited = editedByHand.some((edited) => entryFor(edited, new Set([path])));
  return isOutput && !isEdited && !holdsSecrets(path) && !isNewer(repository.root, path, usersSince);
}
