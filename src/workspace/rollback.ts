import { common, union } from "../base/lists.ts";
import { lines, some } from "../base/text.ts";
import { commit, commitsWith, shelve } from "../git/commits.ts";
import { git, records } from "../git/git.ts";
import { markedFiles, setMarks, stage } from "../git/index-file.ts";
import { restorePaths, updateFiles } from "../git/restore.ts";
import { treeOf, type WorkTreeFiles } from "../git/snapshot.ts";
import { carry, changedPaths, differences, isAbsent } from "../git/trees.ts";
import { withNotes } from "./handover.ts";
import { requireSameLine, uncommitAgentWork, usersWork } from "./history.ts";
import { treesOf, type WorkspaceState } from "./state.ts";
import type { Workspace } from "./workspace.ts";

/** Saves the files in a ref, and resets these paths to `base`. Returns the ref, if anything was reset. */
async function putBack(
  { repository, loop }: Workspace,
  now: WorkTreeFiles,
  base: string,
  paths: string[],
  name: string,
): Promise<string[]> {
  if (paths.length === 0) return [];
  const ref = await shelve(repository, `${loop}/${name}`, now.tree, now.head);
  await restorePaths(repository, now.tree, base, paths);
  return [ref];
}

/** Changes that a rollback could not undo may be the user's or the agent's, so they are marked as mixed. */
async function markRestAsMixed(workspace: Workspace, state: WorkspaceState): Promise<WorkspaceState> {
  const now = await workspace.snapshot();
  const noted = withNotes(workspace, state, now);
  workspace.beginStep(now);
  return { ...noted, mixed: await changedPaths(workspace.repository, treesOf(state).base, now.tree) };
}

export const describeKept = ({ mixed }: WorkspaceState): string =>
  lines(
    mixed.length > 0 &&
      `Left as they are, since they may hold work of yours: ${some(mixed)}. They are judged with the next step, unless you commit or remove them.`,
  );

/** Removes the agent's unjudged work, and returns the refs that it is saved in. */
export async function discard(
  workspace: Workspace,
  state: WorkspaceState,
  name: string,
): Promise<{ state: WorkspaceState; refs: string[] }> {
  const { repository } = workspace;
  if (state.owner.is === "user" || state.owner.is === "unknown")
    throw new Error("the files are not the loop's to roll back");
  await workspace.revealHiddenChanges();
  const now = await uncommitAgentWork(workspace, state);
  await requireSameLine(workspace, state, now);
  const { from: committed, to: base } = await usersWork(workspace, state, now);
  const isAgents = (path: string): boolean => !state.mixed.includes(path);
  const refs = await putBack(
    workspace,
    now,
    base,
    (await changedPaths(repository, base, now.tree)).filter(isAgents),
    name,
  );
  await stage(repository, base);
  // Now that .gitignore is restored, the files that the agent wrote and then ignored can be seen.
  const after = await workspace.snapshot();
  const surfaced = [...(await differences(repository, base, after.tree))].filter(([, [was]]) => isAbsent(was));
  const more = await putBack(workspace, after, base, surfaced.map(([path]) => path).filter(isAgents), name);
  const trees = { ...treesOf(state), base, committed };
  return { state: await markRestAsMixed(workspace, { ...state, head: now.head, trees }), refs: union(refs, more) };
}

/** Applies a rollback's commit to the files. It is safe to do this twice. */
async function applyRevert(workspace: Workspace, state: WorkspaceState, head: string): Promise<WorkspaceState> {
  const { repository } = workspace;
  const change = { from: await treeOf(repository, `${head}^`), to: await treeOf(repository, head) };
  const now = await workspace.snapshot();
  await updateFiles(repository, { from: now.tree, to: await carry(repository, change, now.tree, "onto") });
  const base = await carry(repository, change, treesOf(state).base, "onto");
  return markRestAsMixed(workspace, { ...state, head, trees: { ...treesOf(state), base, committed: change.to } });
}

/** Undoes these commits with a new commit. If the user has changed the same lines, the user's lines are kept. */
export async function revert(
  workspace: Workspace,
  state: WorkspaceState,
  commits: string[],
  message: string,
): Promise<WorkspaceState> {
  const { repository } = workspace;
  let tree = await treeOf(repository, "HEAD");
  for (const each of commits.toReversed()) tree = await carry(repository, { from: each, to: `${each}^` }, tree, "onto");
  const marked = await markedFiles(repository);
  await commit(repository, { tree, message });
  // git clears the marks of each index entry that the commit changes.
  const tracked = records(await git(repository.root, ["ls-files", "-z"]));
  const { "assume-unchanged": assumed, "skip-worktree": skipped } = marked;
  await setMarks(
    repository,
    { "assume-unchanged": common(assumed, tracked), "skip-worktree": common(skipped, tracked) },
    "on",
  );
  return applyRevert(workspace, state, await git(repository.root, ["rev-parse", "HEAD"]));
}

/** Finishes a rollback whose commit was made and never recorded. */
export async function findUnrecordedRevert(
  workspace: Workspace,
  state: WorkspaceState,
  trailer: string,
): Promise<WorkspaceState | undefined> {
  const [made] = state.head ? await commitsWith(workspace.repository, state.head, [trailer]) : [];
  return made && applyRevert(workspace, state, made.commit);
}
