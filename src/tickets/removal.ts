import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { FILES } from "../base/files.ts";
import { Problem } from "../base/problem.ts";
import { keepInRef } from "../git/commits.ts";
import { gitOrNothing } from "../git/git.ts";
import { commitAt, findRepository, isAncestor, type Repository } from "../git/repository.ts";
import { branchRef } from "../git/worktrees.ts";
import { copyPaths } from "../workspace/copy-files.ts";
import { isLocked, lock, request } from "../workspace/lock.ts";
import { usersSince } from "../workspace/state.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { TicketContext } from "./context.ts";
import { keepFiles } from "./keep-files.ts";
import { requireOwnFolder } from "./require.ts";
import { removeSettings, removeWorktree } from "./set-up.ts";
import { folderOf, loopOf } from "./store.ts";

const STOP_MS = 30_000;

async function stopLoop(worktree: Repository, id: string, signal: AbortSignal): Promise<void> {
  if (isLocked(worktree)) await request(worktree, id, "stop");
  for (const end = Date.now() + STOP_MS; isLocked(worktree); await sleep(100, undefined, { signal }))
    if (Date.now() > end) throw new Problem("The process that runs the loop has not stopped it. End that process.");
  // A suspended process cannot be asked to stop. Taking its lock keeps it from writing when it wakes.
  lock(worktree, { loop: id, onRequest(): void {}, onLost(): void {} }).release();
}

/** Stops the loop, and saves its record and the worktree's files. */
async function keepWorktree(checkout: Repository, ticket: TicketContext, signal: AbortSignal): Promise<string[]> {
  const { name, dir, root } = ticket;
  const worktree = await findRepository(existsSync(dir) ? dir : root);
  if (worktree?.commonDir !== checkout.commonDir)
    throw new Problem(
      `${root} is no longer a worktree of this repository. Run \`git worktree repair\`, or move it away.`,
    );
  const id = loopOf(checkout, ticket)?.context.id ?? name;
  await stopLoop(worktree, id, signal);
  const loop = loopOf(checkout, ticket)?.context;
  const workspace = new Workspace(worktree, id);
  const notes = await keepFiles(checkout, ticket, workspace, (loop && usersSince(loop.workspace)) ?? 0);
  await copyPaths(dir, folderOf(checkout, name), [FILES.state, FILES.plan, FILES.store, FILES.architecture]);
  if (loop) await workspace.copyFor(loop.task.config).remove();
  return notes;
}

async function keepCommits(checkout: Repository, { name, branch, start, landed }: TicketContext): Promise<string[]> {
  const tip = start && (await commitAt(checkout, branchRef(branch)));
  if (!tip || (await isAncestor(checkout, tip, landed ?? start.base))) return [];
  return [`Its commits are kept in ${await keepInRef(checkout, `${name}/branch`, tip)}.`];
}

/** Saves the worktree's files, the branch's commits and the loop's record, before they are removed. */
export async function keepWork(checkout: Repository, ticket: TicketContext, signal: AbortSignal): Promise<string[]> {
  const { root, start, setUpAt } = ticket;
  if (start) requireOwnFolder(checkout, root);
  const notes = setUpAt && existsSync(root) ? await keepWorktree(checkout, ticket, signal) : [];
  return [...(await keepCommits(checkout, ticket)), ...notes];
}

/** Removes the worktree and the branch. Returns notes on what was kept or left. */
export async function removeWorktreeAndBranch(checkout: Repository, ticket: TicketContext): Promise<string[]> {
  const { root, branch, start } = ticket;
  if (start) await removeWorktree(checkout, root);
  await removeSettings(checkout, root);
  if (!start || !(await commitAt(checkout, branchRef(branch)))) return [];
  // The user may have made a commit since the work was saved.
  const notes = await keepCommits(checkout, ticket);
  const isGone = (await gitOrNothing(checkout.root, ["branch", "--delete", "--force", branch])) !== undefined;
  return isGone ? notes : [...notes, `The branch ${branch} is left, since a work tree is on it.`];
}
