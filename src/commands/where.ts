import { Problem } from "../base/problem.ts";
import { some } from "../base/text.ts";
import { findRepository } from "../git/repository.ts";
import { requireShown } from "../loop/report/stamp.ts";
import { readLoop } from "../loop/store/read.ts";
import { isOver } from "../tickets/context.ts";
import { repairLinks } from "../tickets/installed.ts";
import { requireOwnFolder, requireWorktree } from "../tickets/require.ts";
import { backgroundOf, settingsDir } from "../workspace/background.ts";
import { listTickets } from "./list.ts";
import { type Target, targetNamed } from "./target.ts";

/** Names the loop that a command is for: the loop of this name, or else the loop of this folder. */
export interface Where {
  dir: string;
  loop?: string;
  /** From the page: the state that the user saw. */
  shown?: string;
}

export async function findTarget({ dir, loop = backgroundOf(dir)?.name }: Where): Promise<Target> {
  if (loop === undefined) return { dir, snapshot: await readLoop(dir) };
  const checkout = await findRepository(settingsDir(dir));
  if (!checkout) throw new Problem(`${dir} is in no git repository, so it has no loops.`);
  return targetNamed(checkout, loop);
}

/** Finds a loop that can still be changed, or throws a Problem that says why it cannot. */
export async function findOpen(where: Where): Promise<Target> {
  const target = await findTarget(where);
  const { checkout, ticket } = target.background ?? {};
  requireShown(target.snapshot, where.shown);
  if (target.isPast) throw new Problem(`A later loop has taken the place of ${where.loop}, so it cannot be changed.`);
  const again = ticket?.state === "dropped" ? [{ command: "retry", purpose: "start it anew, from its text" }] : [];
  if (ticket && isOver(ticket))
    throw new Problem(`${ticket.name} has been ${ticket.state}, so it cannot be changed.`, again);
  if (checkout && ticket?.setUpAt) {
    await requireWorktree(checkout, ticket);
    repairLinks(checkout, ticket);
  }
  return target;
}

export async function findBackground(where: Where): Promise<NonNullable<Target["background"]>> {
  const { background, snapshot } = await findTarget(where);
  requireShown(snapshot, where.shown);
  if (background && !isOver(background.ticket)) requireOwnFolder(background.checkout, background.ticket.root);
  if (background) return background;
  const checkout = await findRepository(where.dir);
  const open = (checkout ? listTickets(checkout) : []).filter(({ landed, phase }) => !landed && phase !== "dropped");
  throw new Problem(
    open.length > 0
      ? `Name a background loop with --loop: ${some(
          open.map(({ name }) => name),
          20,
        )}.`
      : 'Only a background loop has a branch of its own. Start one with `loopcraft run --worktree "<goal>"`.',
  );
}
