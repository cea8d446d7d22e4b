import { existsSync } from "node:fs";
import { join } from "node:path";
import { common, union, without } from "../base/lists.ts";
import { some } from "../base/text.ts";
import { shelve } from "../git/commits.ts";
import { markedFiles } from "../git/index-file.ts";
import { treeOf, type WorkTreeFiles } from "../git/snapshot.ts";
import { changedPaths, treeWith } from "../git/trees.ts";
import { noteUsersEdits } from "./build-output.ts";
import { describeGitFiles } from "./git-files.ts";
import { departure, uncommitAgentWork } from "./history.ts";
import { describePushes, remoteBranches } from "./pushes.ts";
import { type Trees, usersSince, type WorkspaceState } from "./state.ts";
import { isNewer } from "./times.ts";
import { adoptUserEdits, firstTrees, type UserEdits } from "./user-edits.ts";
import { allFiles, type Candidates, describeLoss, dropCopies, MAX_COPY_BYTES, uncopiedOf, watch } from "./watch.ts";
import { unreachableIn, type Workspace } from "./workspace.ts";

// Either the loop or the user owns the files. They are recorded at each handover, so every change has one owner.

/** Updates the parts of the state that the report shows: withheld files, check output and lost files. */
export function withNotes(
  workspace: Workspace,
  state: WorkspaceState,
  now: WorkTreeFiles,
  more: string[] = [],
): WorkspaceState {
  workspace.noteLosses();
  const { checkOutput, restored, lost, blocked } = workspace.record.facts;
  const present = checkOutput.filter((path) => existsSync(join(workspace.repository.root, path)));
  return {
    ...state,
    withheld: now.withheld,
    checkOutput: present,
    restored: Object.keys(restored),
    notes: union(state.notes, lost.map(describeLoss), blocked, describeGitFiles(workspace), more),
  };
}

/** If another loop wrote the record, this clears everything that was about that loop. */
function openRecord({ record, loop, repository }: Workspace, { checkOutput }: WorkspaceState): void {
  if (record.facts.loop === loop) return;
  const present = union(record.facts.checkOutput, checkOutput).filter((path) =>
    existsSync(join(repository.root, path)),
  );
  record.update({
    loop,
    checking: undefined,
    checkOutput: present,
    // What the user did between the two loops is not known.
    ignoredOutput: [],
    editedByHand: present,
    restored: {},
    buildOutput: {},
    written: [],
    watched: {},
    lost: [],
    lostEarlier: 0,
    blocked: [],
    hasCopiedGitFiles: false,
    changedGitFiles: {},
    remotes: undefined,
  });
}

/** Saves the user's uncommitted version of each file that the agent has changed before there was a backup. */
async function keepOverwritten(
  { repository, loop }: Workspace,
  trees: Trees,
  now: WorkTreeFiles,
  agents: string[],
): Promise<string[]> {
  const both = common(await changedPaths(repository, trees.committed, trees.base), agents);
  if (both.length === 0) return [];
  const ref = await shelve(repository, `${loop}/yours`, trees.base, now.head);
  return [`The agent changed ${some(both)}, where you had uncommitted work. Your version is in ${ref}.`];
}

/** Hands the files to the user, and records them. Any later difference from that record is the user's work. */
export async function giveToUser(workspace: Workspace, state: WorkspaceState): Promise<WorkspaceState> {
  const { repository, record, loop } = workspace;
  const { owner } = state;
  if (owner.is === "user" || !state.trees) return state;
  openRecord(workspace, state);
  if (owner.is !== "unknown") await workspace.revealHiddenChanges();
  const now = await uncommitAgentWork(workspace, state);
  const trees = await resolveTrees(workspace, state.trees, state.head);
  const agents = await changedPaths(repository, trees.base, now.tree);
  const unsure = owner.is === "unknown" ? agents.filter((path) => isNewer(repository.root, path, owner.at)) : [];
  const notes = [
    ...(await keepOverwritten(workspace, trees, now, agents)),
    ...(record.facts.remotes ? await describePushes(repository, record.facts.remotes) : []),
  ];
  if (unsure.length > 0) {
    const ref = await shelve(repository, `${loop}/unsure`, now.tree, now.head);
    notes.push(
      `It is not known whether you or the agent changed ${some(unsure)}. That counts as part of the step, but no rollback will undo it. A copy is in ${ref}.`,
    );
  }
  const mixed = common(union(state.mixed, unsure), agents);
  // A commit made while the loop ran is judged with the step. After a crash, such a commit counts as the user's.
  const head = owner.is === "unknown" || (await departure(workspace, state, now)) ? state.head : now.head;
  const noted = withNotes(workspace, state, now, notes);
  const unreachable = unreachableIn(now, repository.root);
  const { tree, ignored, withheld } = now;
  record.update({
    remotes: undefined,
    atLastHandover: { head: now.head, base: trees.base, tree, mixed, ignored, withheld, unreachable },
  });
  return { ...noted, head, trees, mixed, uncommitted: agents, owner: { is: "user", tree, at: Date.now() } };
}

/**
 * A loop that was migrated or rebuilt names a commit where a tree belongs. If `git gc` has removed a tree of a loop
 * that was running, the loop's last commit stands in for it.
 */
async function resolveTrees(
  { repository }: Workspace,
  { base, committed, origin }: Trees,
  head?: string,
): Promise<Trees> {
  const resolve = (name: string): Promise<string> =>
    treeOf(repository, name).catch(() => treeOf(repository, head ?? "HEAD"));
  return { base: await resolve(base), committed: await resolve(committed), origin: await resolve(origin) };
}

/** Makes the safety copies, and removes those of versions that the user has since replaced. */
function keepCopies({ repository: { root }, record, loop, background }: Workspace, files: Candidates): void {
  const maxBytes = background ? MAX_COPY_BYTES.elsewhere : MAX_COPY_BYTES.inCheckout;
  const watched = watch(root, loop, files, record.facts.watched, maxBytes);
  record.update({ watched, uncopied: uncopiedOf(root, files, watched) });
  dropCopies(loop, [...Object.values(watched), ...record.facts.lost]);
}

/** Takes a snapshot of the user's files, and starts to watch the ones that are not in git. */
async function noteUsersFiles(workspace: Workspace, since: number | undefined): Promise<WorkTreeFiles> {
  const { repository, record } = workspace;
  const { atLastHandover, userOwnedPaths, unreachable } = record.facts;
  // If the user has stopped ignoring a file, they mean it to be committed.
  record.update({ userOwnedPaths: without(userOwnedPaths, atLastHandover?.ignored ?? []) });
  const now = await workspace.snapshot();
  const hidden =
    atLastHandover && since !== undefined
      ? without(union(atLastHandover.ignored, atLastHandover.withheld), userOwnedPaths)
      : [];
  const agents = hidden.filter((path) => !isNewer(repository.root, path, since ?? 0));
  const theirs = { ...now, ignored: without(now.ignored, agents), withheld: without(now.withheld, agents) };
  const assumeUnchanged = union(...Object.values(await markedFiles(repository)));
  record.update({
    userOwnedPaths: union(theirs.ignored, theirs.withheld),
    unreachable: without(
      unreachableIn(now, repository.root),
      since === undefined ? [] : without(atLastHandover?.unreachable ?? [], unreachable),
    ),
    assumeUnchanged,
    remotes: await remoteBranches(repository),
  });
  keepCopies(workspace, await allFiles(repository.root, theirs, assumeUnchanged));
  return now;
}

/** Takes the files over from the user. Their edits are added to the base, so they are not judged as the agent's. */
export async function takeFromUser(
  workspace: Workspace,
  stored: WorkspaceState,
  is: "loop" | "chat",
): Promise<UserEdits> {
  const { repository, loop } = workspace;
  const state = stored.owner.is === "unknown" ? await giveToUser(workspace, stored) : stored;
  const { owner, trees } = state;
  if (trees && owner.is !== "user")
    return { state: { ...state, owner: { is } }, changes: [], paths: [], shared: false };
  openRecord(workspace, state);
  const now = await noteUsersFiles(workspace, trees && owner.is === "user" ? owner.at : undefined);
  const since = usersSince(stored);
  if (workspace.background && trees && since !== undefined) noteUsersEdits(workspace, now.ignored, since);
  // A file that was staged and then edited has two versions. The backup has only one, so the other is saved here.
  if (now.staged.length > 0)
    await shelve(repository, `${loop}/staged`, await treeWith(repository, now.tree, now.staged), now.head);
  const edits =
    trees && owner.is === "user"
      ? await adoptUserEdits(
          workspace,
          { ...state, trees: await resolveTrees(workspace, trees, state.head) },
          owner.tree,
          now,
        )
      : await firstTrees(workspace, state, now);
  return {
    ...edits,
    state: withNotes(workspace, { ...edits.state, owner: { is }, branch: now.branch, head: now.head }, now),
  };
}
