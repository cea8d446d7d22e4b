import { common, union, without } from "../base/lists.ts";
import { some } from "../base/text.ts";
import { shelve } from "../git/commits.ts";
import { texts } from "../git/diff.ts";
import { gitOrNothing } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { treeOf, type WorkTreeFiles } from "../git/snapshot.ts";
import { carry, changedPaths, type TreeChange, withPathsFrom } from "../git/trees.ts";
import { treesOf, type WorkspaceState } from "./state.ts";
import type { Workspace } from "./workspace.ts";

/** What the user changed while they owned the files. */
export interface UserEdits {
  state: WorkspaceState;
  /** The same edits, to apply to any other tree that the agent's work is compared with. */
  changes: TreeChange[];
  paths: string[];
  /** The user committed or edited some of the agent's work, so that work is now in the base. */
  shared: boolean;
}

export async function carryAll(repository: Repository, changes: TreeChange[], onto: string): Promise<string> {
  let tree = onto;
  for (const change of changes) tree = await carry(repository, change, tree, "change");
  return tree;
}

/** Whether `mine`, the user's version of a file, has kept a line that `agents` added to `base`. */
function keepsAgentsLines([base = "", agents = "", mine = ""]: (string | undefined)[]): boolean {
  const added = without(agents.split("\n"), base.split("\n")).filter((line) => /[\p{L}\p{N}]/u.test(line));
  return common(added, mine.split("\n")).length > 0;
}

/**
 * Separates the user's edits from the agent's `work`. `mine` is the tree with only the user's edits. If an edit lies
 * among the agent's lines, the two cannot be separated. That file is reset to `work.from`, and listed as shared.
 */
async function setApart(
  { repository, loop }: Workspace,
  work: TreeChange,
  mine: string,
  now: WorkTreeFiles,
): Promise<{ base: string; shared: string[]; notes: string[] }> {
  const both = common(
    await changedPaths(repository, work.from, work.to),
    await changedPaths(repository, work.from, mine),
  );
  const versions = (path: string): string[] => [work.from, work.to, mine].map((tree) => `${tree}:${path}`);
  const text = await texts(repository, both.flatMap(versions));
  const shared = both.filter((path) => keepsAgentsLines(versions(path).map((name) => text.get(name))));
  if (shared.length === 0) return { base: mine, shared, notes: [] };
  // No backup will hold these edits, and the agent may write over them.
  const ref = await shelve(repository, `${loop}/yours`, now.tree, now.head);
  const note = `You and the agent have both changed ${some(shared)}. That counts as part of the step, so the agent may change it again. No rollback will undo it, and your version is kept in ${ref}.`;
  return { base: await withPathsFrom(repository, mine, work.from, shared), shared, notes: [note] };
}

/** Adds the user's commits, and their edits since the tree `left`, to the stored trees. */
export async function adoptUserEdits(
  workspace: Workspace,
  state: WorkspaceState,
  left: string,
  now: WorkTreeFiles,
): Promise<UserEdits> {
  const { repository } = workspace;
  const before = treesOf(state);
  const commits = { from: await treeOf(repository, state.head), to: await treeOf(repository, now.head) };
  const withCommits = await carry(repository, commits, before.base, "onto");
  const edits = { from: await treeOf(repository, left), to: now.tree };
  const mine = await carry(repository, edits, withCommits, "change");
  const { base, shared, notes } = await setApart(workspace, { from: withCommits, to: edits.from }, mine, now);
  const trees = {
    base,
    committed: await carry(repository, commits, before.committed, "change"),
    origin: await carryAll(repository, [commits, edits], before.origin),
  };
  const changed = ({ from, to }: TreeChange): Promise<string[]> => changedPaths(repository, from, to);
  const paths = union(await changed(commits), await changed(edits));
  const mixed = common(union(state.mixed, shared), await changed({ from: trees.base, to: now.tree }));
  const adopted = common(
    await changed({ from: before.base, to: trees.base }),
    await changed({ from: before.base, to: edits.from }),
  );
  return {
    state: { ...state, trees, mixed, notes: union(state.notes, notes), userFiles: union(state.userFiles, paths) },
    changes: [commits, edits],
    paths,
    shared: adopted.length > 0,
  };
}

/** Records how the last loop left the files, if that loop did not: it was in state format 1, or it crashed. */
export async function rememberLeft(workspace: Workspace, { trees, owner, head, mixed }: WorkspaceState): Promise<void> {
  if (!trees || (owner.is === "user" && workspace.record.facts.atLastHandover)) return;
  const tree = owner.is === "user" ? owner.tree : (await workspace.snapshot()).tree;
  workspace.record.update({
    atLastHandover: { head, base: trees.base, tree, mixed, ignored: [], withheld: [], unreachable: [] },
  });
}

/** At a loop's start all changes are the user's, except the uncommitted work that an earlier loop's agent left. */
export async function firstTrees(workspace: Workspace, state: WorkspaceState, now: WorkTreeFiles): Promise<UserEdits> {
  const committed = await treeOf(workspace.repository, now.head);
  const { base, shared, notes } = await withoutLeftWork(workspace, committed, now);
  const mixed = common(
    union(workspace.record.facts.atLastHandover?.mixed ?? [], shared),
    await changedPaths(workspace.repository, base, now.tree),
  );
  return {
    state: {
      ...state,
      start: now.head,
      trees: { base, committed, origin: base },
      mixed,
      notes: union(state.notes, notes),
    },
    changes: [],
    paths: [],
    shared: false,
  };
}

async function withoutLeftWork(
  workspace: Workspace,
  committed: string,
  now: WorkTreeFiles,
): ReturnType<typeof setApart> {
  const { repository } = workspace;
  const { atLastHandover: left } = workspace.record.facts;
  const isKept = left && (await gitOrNothing(repository.root, ["cat-file", "-e", left.tree])) !== undefined;
  if (!isKept) return { base: now.tree, shared: [], notes: [] };
  const open = without(now.changed, await changedPaths(repository, await treeOf(repository, left.head), committed));
  const work = { from: left.base, to: await withPathsFrom(repository, left.base, left.tree, open) };
  return setApart(workspace, work, await carry(repository, { from: work.to, to: work.from }, now.tree, "onto"), now);
}

/** Adds these files to the base, whoever wrote them, since the user has read and approved them. */
export async function adoptApproved(
  workspace: Workspace,
  state: WorkspaceState,
  paths: string[],
): Promise<WorkspaceState> {
  if (!state.trees) return state;
  const now = await workspace.snapshot();
  const base = await withPathsFrom(workspace.repository, state.trees.base, now.tree, paths);
  return { ...state, trees: { ...state.trees, base } };
}

/** The uncommitted paths that hold the agent's unjudged work, and those that a backup would take. */
export async function whoseChanges(
  { repository }: Workspace,
  { trees, owner }: WorkspaceState,
  now: WorkTreeFiles,
): Promise<Record<"agents" | "users", string[]>> {
  if (!trees || owner.is !== "user") return { agents: [], users: now.changed };
  const agents = common(await changedPaths(repository, trees.base, owner.tree), now.changed);
  const theirs = union(
    await changedPaths(repository, trees.committed, trees.base),
    await changedPaths(repository, owner.tree, now.tree),
  );
  return { agents, users: common(now.changed, theirs) };
}
