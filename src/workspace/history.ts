import { some } from "../base/text.ts";
import { commit, commitsWith, headBeforeAgent, keepInRef, moveHead } from "../git/commits.ts";
import { GitProblem, git } from "../git/git.ts";
import { hasHook, readHooks } from "../git/hooks.ts";
import { unstage } from "../git/index-file.ts";
import { isAncestor, requireNothingUnderWay } from "../git/repository.ts";
import { treeOf, type WorkTreeFiles } from "../git/snapshot.ts";
import { carry, changedPaths } from "../git/trees.ts";
import { treesOf, type WorkspaceState } from "./state.ts";
import type { Workspace } from "./workspace.ts";

// The agent's work stays uncommitted until it passes, and the user's is committed as a backup.

const describeBranch = (branch: string | undefined): string => (branch ? `branch ${branch}` : "a detached HEAD");

/** Says so if the branch was switched or its history rewritten since the loop last saw it. */
export async function departure(
  { repository }: Workspace,
  { head, branch }: WorkspaceState,
  now: WorkTreeFiles,
): Promise<string | undefined> {
  if (!head) return undefined;
  if (now.branch !== branch)
    return `The loop ran on ${describeBranch(branch)}, and this is ${describeBranch(now.branch)}.`;
  if (now.head === head || (await isAncestor(repository, head))) return undefined;
  return `The history was rewritten: it no longer has ${head.slice(0, 7)}, where the loop stood.`;
}

export async function requireSameLine(workspace: Workspace, state: WorkspaceState, now: WorkTreeFiles): Promise<void> {
  await requireNothingUnderWay(workspace.repository);
  const left = await departure(workspace, state, now);
  if (left) throw new GitProblem(`${left} Go back, or resume to be asked about going on here.`);
}

/** Turns any commits that the agent made back into uncommitted changes, and returns a snapshot. */
export async function uncommitAgentWork(
  workspace: Workspace,
  { head, branch }: WorkspaceState,
): Promise<WorkTreeFiles> {
  const { repository, loop } = workspace;
  const now = await workspace.snapshot();
  if (!now.head || now.head === head || now.branch !== branch) return now;
  const before = await headBeforeAgent(repository, now.head);
  if (!before || before === now.head) return now;
  await keepInRef(repository, `${loop}/agent`, now.head);
  await moveHead(repository, now.head, before);
  await unstage(repository, now.tree);
  return workspace.snapshot();
}

/** Names the files, and HEAD, that have changed since they were judged. Returns "" if nothing has. */
export async function whatMoved(
  { repository }: Workspace,
  judged: Pick<WorkTreeFiles, "tree" | "head" | "branch">,
  now: WorkTreeFiles,
): Promise<string> {
  const head = now.head === judged.head && now.branch === judged.branch ? [] : ["HEAD"];
  return some([...head, ...(await changedPaths(repository, judged.tree, now.tree))]);
}

/** The user's uncommitted work, as a change from HEAD's tree. */
export async function usersWork(
  { repository }: Workspace,
  state: WorkspaceState,
  now: WorkTreeFiles,
): Promise<{ from: string; to: string }> {
  const { base, committed } = treesOf(state);
  const from = await treeOf(repository, now.head);
  return { from, to: await carry(repository, { from: committed, to: base }, from, "change") };
}

/** Commits `tree`, the user's uncommitted work, and leaves the agent's as it is. */
export async function commitBackup(workspace: Workspace, now: WorkTreeFiles, tree: string): Promise<string> {
  const { repository } = workspace;
  await commit(repository, { tree, message: "chore(loopcraft): auto-backup" });
  await unstage(repository, now.tree);
  return git(repository.root, ["rev-parse", "HEAD"]);
}

export interface StepCommit extends Pick<WorkTreeFiles, "tree" | "added"> {
  message: string;
  merges?: string;
  /** The trailers in the message. After a crash, the commit is found by them. */
  trailers: string[];
  hooks: { timeoutMs: number; signal: AbortSignal };
}

type Committed =
  | { outcome: "committed"; state: WorkspaceState }
  | { outcome: "refused"; said: string }
  | { outcome: "moved"; what: string };

function afterCommit(
  workspace: Workspace,
  state: WorkspaceState,
  head: string,
  now: WorkTreeFiles,
  tree: string,
): WorkspaceState {
  workspace.beginStep(now);
  return { ...state, head, trees: { ...treesOf(state), base: tree, committed: tree }, mixed: [] };
}

/** Commits a tree that has passed the gate, and runs the user's hooks. Files that hooks write count as check output. */
export async function commitWithHooks(
  workspace: Workspace,
  state: WorkspaceState,
  step: StepCommit,
): Promise<Committed> {
  const { repository } = workspace;
  workspace.beginChecks(step);
  const reading = readHooks(repository);
  const committing = commit(repository, step, reading).catch(async (error: unknown) => {
    await workspace.snapshot();
    throw error;
  });
  const [refusal, userHooks] = await Promise.all([committing, reading]);
  if (refusal !== undefined) {
    await unstage(repository, step.tree);
    // Some hooks fix the files and then fail, and expect the commit to be tried again.
    const what = await whatMoved(workspace, { ...state, ...step }, await workspace.snapshot());
    return what ? { outcome: "moved", what } : { outcome: "refused", said: refusal };
  }
  const answer = await git(repository.root, ["rev-parse", "HEAD", "HEAD^{tree}", "HEAD^"]);
  const [head = "", committed, parent = ""] = answer.split("\n");
  // Someone else has committed at the same time, so HEAD may be their commit.
  const found = parent !== state.head && (await findUnrecordedCommit(workspace, state, { ...step, keep: step.tree }));
  if (found) return { outcome: "committed", state: found };
  if (parent !== state.head) return { outcome: "moved", what: "HEAD" };
  const hooks = ["pre-commit", "post-commit"].filter((name) => hasHook(name, userHooks));
  // Without a hook no file can have changed, so the slow snapshot is skipped.
  const now = hooks.length === 0 && workspace.latest ? workspace.latest : await workspace.snapshot();
  workspace.endChecks();
  const what = hooks.includes("pre-commit") && (await whatMoved(workspace, { ...state, ...step, head }, now));
  if (committed === step.tree && !what)
    return { outcome: "committed", state: afterCommit(workspace, state, head, now, step.tree) };
  await moveHead(repository, head, parent);
  await unstage(repository, now.tree);
  return { outcome: "moved", what: what || "what a git hook stages" };
}

/** Finds a step's commit that a crash kept from being recorded. It is undone unless its tree is `keep`. */
export async function findUnrecordedCommit(
  workspace: Workspace,
  state: WorkspaceState,
  { trailers, keep }: { trailers: string[]; keep?: string },
): Promise<WorkspaceState | undefined> {
  const { repository } = workspace;
  const [made] = state.head ? await commitsWith(repository, state.head, trailers) : [];
  if (!made) return undefined;
  const now = await workspace.snapshot();
  if (made.tree === keep) return afterCommit(workspace, state, made.commit, now, keep);
  if (now.head !== made.commit) return undefined;
  await moveHead(repository, made.commit, made.parent);
  await unstage(repository, now.tree);
  return undefined;
}

/** Adds changes made outside any turn, mostly by a check, to the base. They are not the agent's work. */
export async function adoptOthersChanges(
  { repository }: Workspace,
  state: WorkspaceState,
  [before, after]: [{ tree: string }, { tree: string }],
): Promise<WorkspaceState> {
  if (before.tree === after.tree) return state;
  const trees = treesOf(state);
  const agents = new Set(await changedPaths(repository, trees.base, before.tree));
  const change = { from: before.tree, to: after.tree, only: (path: string): boolean => !agents.has(path) };
  return { ...state, trees: { ...trees, base: await carry(repository, change, trees.base, "change") } };
}
