import { rmSync } from "node:fs";
import { join } from "node:path";
import { common, union, without } from "../base/lists.ts";
import { shelve } from "../git/commits.ts";
import { merge, sidesOf } from "../git/merge.ts";
import { updateFiles } from "../git/restore.ts";
import { treeOf } from "../git/snapshot.ts";
import { changedPaths } from "../git/trees.ts";
import { requireSameLine } from "./history.ts";
import { readProtected } from "./protected.ts";
import { treesOf, type WorkspaceState } from "./state.ts";
import type { Workspace } from "./workspace.ts";

export interface Merging {
  state: WorkspaceState;
  conflicts: string[];
  /** The same tree as the base, but with the other parent's lines in each conflict. */
  other: string;
}

/**
 * Merges a commit into the files, without committing. What git merges by itself is added to the base. So only the
 * agent's resolution of the conflicts is judged.
 */
export async function mergeInto(workspace: Workspace, state: WorkspaceState, commit: string): Promise<Merging> {
  const { repository, record, loop } = workspace;
  const now = await workspace.snapshot();
  await requireSameLine(workspace, state, now);
  const parents: [string, string] = [now.head ?? "HEAD", commit];
  const merged = await merge(repository, ...parents);
  const { ours: base, theirs: other } = await sidesOf(repository, parents, merged);
  const brought = await changedPaths(repository, parents[0], merged.tree);
  if (now.tree !== treesOf(state).base) await shelve(repository, `${loop}/before-merge`, now.tree, now.head);
  // If the merge brings a tracked file, it replaces LoopCraft's private file of the same name.
  for (const path of common(record.facts.private, brought)) rmSync(join(repository.root, path), { force: true });
  record.update({
    private: without(record.facts.private, brought),
    checkOutput: without(record.facts.checkOutput, brought),
  });
  await updateFiles(repository, { from: now.tree, to: merged.tree });
  return {
    conflicts: merged.conflicts,
    other,
    state: {
      ...state,
      trees: { base, committed: base, origin: await treeOf(repository, commit) },
      mixed: [],
      userFiles: union(state.userFiles, brought),
      protectedFiles: readProtected(workspace.dir),
    },
  };
}
