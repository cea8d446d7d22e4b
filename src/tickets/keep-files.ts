import { join } from "node:path";
import { FILES, readText } from "../base/files.ts";
import { union } from "../base/lists.ts";
import { Problem } from "../base/problem.ts";
import { some } from "../base/text.ts";
import { copyAll, hasContents } from "../base/write.ts";
import { keepInRef, shelve } from "../git/commits.ts";
import { gitOrNothing } from "../git/git.ts";
import { markedFiles, setMarks } from "../git/index-file.ts";
import { isAncestor, type Repository } from "../git/repository.ts";
import { treeOf, type WorkTreeFiles } from "../git/snapshot.ts";
import { treeWith } from "../git/trees.ts";
import { branchRef } from "../git/worktrees.ts";
import { isOnlyBuildOutput } from "../workspace/build-output.ts";
import { isNewer } from "../workspace/times.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { TicketContext } from "./context.ts";
import { inDataHome } from "./create.ts";
import { filesInSubmodules, keepSubmoduleCommits } from "./keep-submodules.ts";

// What exists only in a worktree is saved before the worktree is removed. Each function returns lines that say where.

/** During a rebase or merge, git holds the uncommitted work in a commit that only one of these files names. */
const AUTOSTASHES = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];

/** A snapshot that also has the edits which git was told to overlook. */
async function snapshotOfAll(workspace: Workspace): Promise<WorkTreeFiles> {
  const marked = await markedFiles(workspace.repository);
  await setMarks(workspace.repository, marked, "off");
  return workspace.snapshot().finally(() => setMarks(workspace.repository, marked, "on"));
}

async function keepInRefs(
  worktree: Repository,
  { name, branch }: TicketContext,
  now: WorkTreeFiles,
): Promise<string[]> {
  const { tree, head, changed, staged } = now;
  const notes: string[] = [];
  const isAstray = head !== undefined && !(await isAncestor(worktree, head, branchRef(branch)));
  if (changed.length > 0 || isAstray) {
    const ref = await shelve(worktree, `${name}/uncommitted`, tree, head);
    notes.push(`What was not on the branch${changed.length > 0 ? ` (${some(changed)})` : ""} is kept in ${ref}.`);
  }
  // git writes no tree of an index that has conflicts.
  const index = (await gitOrNothing(worktree.root, ["write-tree"])) ?? (await treeWith(worktree, tree, staged));
  if (index !== tree && index !== (await treeOf(worktree, head)))
    notes.push(`What was staged is kept in ${await shelve(worktree, `${name}/staged`, index, head)}.`);
  for (const stash of AUTOSTASHES.flatMap((file) => readText(join(worktree.gitDir, file))?.trim() || [])) {
    const ref = await keepInRef(worktree, `${name}/stash`, stash);
    notes.push(`What git had stashed for a rebase or merge is kept in ${ref}.`);
  }
  return notes;
}

/** The paths that no commit can hold, if they are new or have changed since the set-up. */
async function pathsOutsideGit(
  workspace: Workspace,
  { root, setUpAt = 0 }: TicketContext,
  { withheld, ignored }: WorkTreeFiles,
  usersSince: number,
): Promise<string[]> {
  const { checkOutput, private: own } = workspace.record.facts;
  const architecture = workspace.repository.prefix + FILES.architecture;
  const untracked = union(
    withheld,
    ignored,
    checkOutput,
    own.filter((path) => !path.includes(".opencode/")),
    await filesInSubmodules(root),
  );
  return untracked.filter(
    (path) =>
      path !== architecture &&
      isNewer(root, path, setUpAt) &&
      hasContents(join(root, path)) &&
      !isOnlyBuildOutput(workspace, path, usersSince),
  );
}

/** `usersSince` is the time at which the loop last handed the files to the user. */
export async function keepFiles(
  checkout: Repository,
  ticket: TicketContext,
  workspace: Workspace,
  usersSince: number,
): Promise<string[]> {
  const { name, root, createdAt } = ticket;
  const now = await snapshotOfAll(workspace);
  if (now.unreachable.length > 0)
    throw new Problem(
      `${some(now.unreachable)} in ${root} has changes that no commit here can keep. Commit them there, or undo them.`,
    );
  const folder = inDataHome(checkout, "kept", `${name}-${createdAt}`);
  const aside = await pathsOutsideGit(workspace, ticket, now, usersSince);
  for (const path of aside) await copyAll(join(root, path), join(folder, path));
  return [
    ...(await keepInRefs(workspace.repository, ticket, now)),
    ...(aside.length > 0 ? [`Moved to ${folder}: ${some(aside)}`] : []),
    ...(await keepSubmoduleCommits(workspace.repository, ticket.start?.commit ?? "HEAD", `${folder}-submodules`)),
  ];
}
