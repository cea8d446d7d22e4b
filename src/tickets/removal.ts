import { existsSync, renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { FILES } from "../base/files.ts";
import { union } from "../base/lists.ts";
import { Problem } from "../base/problem.ts";
import { some } from "../base/text.ts";
import { removeAll } from "../base/write.ts";
import { shelve } from "../git/commits.ts";
import { git, gitOrNothing } from "../git/git.ts";
import { commitAt, findRepository, isAncestor, type Repository } from "../git/repository.ts";
import { branchRef } from "../git/worktrees.ts";
import { copyPaths } from "../workspace/copy-files.ts";
import { isLocked, request } from "../workspace/lock.ts";
import { isNewer } from "../workspace/times.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { TicketContext } from "./context.ts";
import { inDataHome } from "./create.ts";
import { removeSettings, removeWorktree } from "./set-up.ts";
import { folderOf, loopOf } from "./store.ts";

const STOP_MS = 30_000;

async function stopLoop(worktree: Repository, id: string, signal: AbortSignal): Promise<void> {
  if (isLocked(worktree)) await request(worktree, id, "stop");
  for (const end = Date.now() + STOP_MS; isLocked(worktree); await sleep(100, undefined, { signal }))
    if (Date.now() > end) throw new Problem("The process that runs the loop has not stopped it. End that process.");
}

/** Saves uncommitted work in a ref, and copies the files that cannot be committed. Returns lines that say where. */
async function keepFiles(checkout: Repository, ticket: TicketContext, workspace: Workspace): Promise<string[]> {
  const { name, root, branch, setUpAt = 0, createdAt } = ticket;
  const { tree, head, changed, withheld, ignored, unreachable } = await workspace.snapshot();
  if (unreachable.length > 0)
    throw new Problem(
      `${some(unreachable)} in ${root} has changes that no commit here can keep. Commit and push them, or undo them.`,
    );
  const isAstray = head !== undefined && !(await isAncestor(checkout, head, branchRef(branch)));
  const ref = (changed.length > 0 || isAstray) && (await shelve(checkout, `${name}/uncommitted`, tree, head));
  const { checkOutput, private: own } = workspace.record.facts;
  const untracked = union(
    withheld,
    ignored,
    checkOutput,
    own.filter((path) => !path.includes(".opencode/")),
  );
  const architecture = checkout.prefix + FILES.architecture;
  const aside = untracked.filter((path) => path !== architecture && isNewer(root, path, setUpAt));
  const folder = inDataHome(checkout, "kept", `${name}-${createdAt}`);
  await copyPaths(root, folder, aside);
  return [
    ...(ref ? [`What was uncommitted is kept in ${ref}.`] : []),
    ...(aside.length > 0 ? [`Moved to ${folder}: ${some(aside)}`] : []),
  ];
}

/** Saves the worktree's files, the branch's commits and the loop's record, before they are removed. */
export async function keepWork(checkout: Repository, ticket: TicketContext, signal: AbortSignal): Promise<string[]> {
  const { name, dir, root, branch, start, landed, setUpAt } = ticket;
  const notes: string[] = [];
  if (setUpAt && existsSync(root)) {
    const worktree = await findRepository(existsSync(dir) ? dir : root);
    if (worktree?.commonDir !== checkout.commonDir)
      throw new Problem(
        `${root} is no longer a worktree of this repository. Run \`git worktree repair\`, or move it away.`,
      );
    const loop = loopOf(checkout, ticket)?.context;
    await stopLoop(worktree, loop?.id ?? "", signal);
    const workspace = new Workspace(worktree, loop?.id ?? name);
    notes.push(...(await keepFiles(checkout, ticket, workspace)));
    await copyPaths(dir, folderOf(checkout, name), [FILES.state, FILES.plan, FILES.store, FILES.architecture]);
    if (loop) await workspace.copyFor(loop.task.config).remove();
  }
  const tip = start && (await commitAt(checkout, branchRef(branch)));
  if (tip && !(await isAncestor(checkout, tip, landed ?? start.base))) {
    const ref = `refs/loopcraft/${name}/branch-${tip.slice(0, 7)}`;
    await git(checkout.root, ["update-ref", ref, tip]);
    notes.unshift(`Its commits are kept in ${ref}.`);
  }
  return notes;
}

/** Removes the worktree and the branch. Returns a note if the branch could not be removed. */
export async function removeWorktreeAndBranch(
  checkout: Repository,
  { root, branch, start }: TicketContext,
): Promise<string[]> {
  // The folder is renamed first, so that a half-removed folder is never mistaken for the worktree.
  const leaving = `${root}~`;
  await removeAll(leaving);
  if (start && existsSync(root)) renameSync(root, leaving);
  if (start) await removeWorktree(checkout, root);
  await removeAll(leaving);
  await removeSettings(checkout, root);
  if (!start || !(await commitAt(checkout, branchRef(branch)))) return [];
  const isGone = (await gitOrNothing(checkout.root, ["branch", "--delete", "--force", branch])) !== undefined;
  return isGone ? [] : [`The branch ${branch} is left, since a work tree is on it.`];
}
