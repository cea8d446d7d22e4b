import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { Problem } from "../base/problem.ts";
import { commonDirOf } from "../git/linked.ts";
import { commitAt, findRepository, type Repository } from "../git/repository.ts";
import { branchRef } from "../git/worktrees.ts";
import type { Snapshot } from "../loop/report/status.ts";
import type { TicketContext } from "./context.ts";
import { describeLostWorktree } from "./messages.ts";
import { loopOf } from "./store.ts";

// The user may have removed any part of a ticket. These say what is gone, and what to do about it.

export async function requireBranch(checkout: Repository, branch: string, fix: string): Promise<string> {
  const tip = await commitAt(checkout, branchRef(branch));
  if (!tip) throw new Problem(`The branch ${branch} is gone. ${fix}`);
  return tip;
}

export const requireBase = (checkout: Repository, { base }: TicketContext): Promise<string> =>
  requireBranch(checkout, base, "Bring it back, or drop this loop.");

/** A copy of a repository has the original's tickets, which name the original's worktrees. */
export function requireOwnFolder(checkout: Repository, root: string): void {
  if (!existsSync(join(root, ".git"))) return;
  const owner = commonDirOf(root);
  if (owner === realpathSync(checkout.commonDir)) return;
  throw new Problem(
    owner
      ? `${root} is a worktree of another repository, ${owner}, so it was left alone. Run the command there.`
      : `The worktree ${root} cannot find its repository. If that was moved, run \`git worktree repair\` in ${checkout.root}.`,
  );
}

/** The worktree's repository, and the branch's tip. */
export async function requireWorktree(
  checkout: Repository,
  ticket: TicketContext,
): Promise<{ worktree: Repository; tip: string }> {
  const { name, dir, branch } = ticket;
  const drop = `\`loopcraft drop --loop ${name}\``;
  requireOwnFolder(checkout, ticket.root);
  const worktree = existsSync(dir) && (await findRepository(dir));
  if (!worktree) throw new Problem(describeLostWorktree(ticket));
  const last = loopOf(checkout, ticket)?.context.workspace.head ?? ticket.start?.commit;
  const fix = `Bring it back with \`git branch ${branch} ${last?.slice(0, 12)}\`, or run ${drop}.`;
  return { worktree, tip: await requireBranch(checkout, branch, fix) };
}

export function requireLoop(checkout: Repository, ticket: TicketContext): Snapshot {
  const loop = loopOf(checkout, ticket);
  if (!loop) throw new Problem("The loop's state file is gone.");
  return loop;
}
