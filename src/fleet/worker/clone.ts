import { existsSync, mkdirSync, mkdtempSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Lock, tryLock } from "../../base/lock.ts";
import { dataHome } from "../../base/paths.ts";
import { removeAll } from "../../base/write.ts";
import { git } from "../../git/git.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { inDataHome, requireCheckout } from "../../tickets/create.ts";
import { linkGlobalInstall } from "../../tickets/installed.ts";
import { loopOf, readTicket, ticketNames } from "../../tickets/store.ts";
import { Workspace } from "../../workspace/workspace.ts";

// Each visit to a repository gets its own clone, which is removed afterwards. A worker needs nothing on its disk.

const lockIn = (folder: string): Lock | undefined => tryLock(join(folder, "visit"));

/** Removes the clone, its worktree, and the copies that its loop has made. */
async function remove(folder: string): Promise<void> {
  const checkout = existsSync(join(folder, "clone", ".git")) ? await findRepository(join(folder, "clone")) : undefined;
  for (const ticket of checkout ? ticketNames(checkout).flatMap((name) => readTicket(checkout, name) ?? []) : []) {
    const context = loopOf(checkout as Repository, ticket)?.context;
    const worktree = await findRepository(ticket.dir);
    if (context && worktree) await new Workspace(worktree, context.id).close(context.task.config);
  }
  if (checkout) await removeAll(dirname(inDataHome(checkout, "worktrees", "any")));
  await removeAll(folder);
}

/** Removes what a worker that was killed has left on this disk. */
export async function removeAbandoned(): Promise<void> {
  const home = dataHome("fleet");
  for (const name of existsSync(home) ? readdirSync(home) : []) {
    const lock = lockIn(join(home, name));
    if (lock) await tryToRemove(lock, join(home, name));
  }
}

/** A folder that cannot be removed now is tried again when a worker next starts. */
async function tryToRemove(lock: Lock | undefined, folder: string): Promise<void> {
  lock?.release();
  await remove(folder).catch(() => {});
}

/** Gives `work` an empty folder, which is removed afterwards. */
export async function withFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  mkdirSync(dataHome("fleet"), { recursive: true });
  const folder = mkdtempSync(join(dataHome("fleet"), "visit-"));
  const lock = lockIn(folder);
  try {
    return await work(folder);
  } finally {
    await tryToRemove(lock, folder);
  }
}

export const withClone = <T>(
  url: string,
  signal: AbortSignal,
  work: (checkout: Repository) => Promise<T>,
): Promise<T> =>
  withFolder(async (folder) => {
    await git(folder, ["clone", "--quiet", "--origin=origin", "--", url, "clone"], { signal });
    linkGlobalInstall(join(folder, "clone"));
    return work(await requireCheckout(join(folder, "clone")));
  });
