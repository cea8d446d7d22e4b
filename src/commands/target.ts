import { orNothing } from "../base/problem.ts";
import { linkedGitDir } from "../git/linked.ts";
import type { Repository } from "../git/repository.ts";
import type { Snapshot } from "../loop/report/status.ts";
import { readPast } from "../loop/store/past.ts";
import { readLoopIn } from "../loop/store/read.ts";
import type { Ticket } from "../tickets/context.ts";
import { upToDate } from "../tickets/standing.ts";
import { loopOf, readTicket, requireTicket } from "../tickets/store.ts";
import { registered } from "./registry.ts";

// Finds loops by name. This runs no git, takes no lock, and writes nothing. A loop with a damaged state file is left
// out here. Commands in that loop's own folder report the damage.

/** The loop that a command is about. */
export interface Target {
  dir: string;
  snapshot?: Snapshot;
  background?: { checkout: Repository; ticket: Ticket };
  /** The loop has ended, and a newer loop has started in the same folder. */
  isPast?: boolean;
}

/** A loop in one of the user's own work trees. */
export type Own = Target & { snapshot: Snapshot };

/** The newest loop of each folder. A loop in state format 1 is registered only after it has been opened. */
export function presentLoops(checkout: Repository): Own[] {
  const dirs = new Set([checkout.dir, ...registered(checkout).map(({ dir }) => dir)]);
  return [...dirs].flatMap((dir) => {
    const snapshot = orNothing(() => readLoopIn(dir, { gitDir: linkedGitDir(dir) || checkout.commonDir }));
    return snapshot && !snapshot.context.task.background ? { dir, snapshot } : [];
  });
}

export function pastLoop({ dir, name }: { dir: string; name: string }): Own | undefined {
  const snapshot = orNothing(() => readPast(dir, name));
  return snapshot && { dir, snapshot, isPast: true };
}

/** The registered loops that are not in `present`. */
export const othersThan = (checkout: Repository, present: Own[]): ReturnType<typeof registered> =>
  registered(checkout).filter(({ name }) => !present.some(({ snapshot }) => snapshot.context.id === name));

export function ownLoops(checkout: Repository): Own[] {
  const present = presentLoops(checkout);
  return [...othersThan(checkout, present).flatMap((entry) => pastLoop(entry) ?? []), ...present];
}

function ownNamed(checkout: Repository, name: string): Own | undefined {
  const entry = registered(checkout).find((each) => each.name === name);
  return presentLoops(checkout).find(({ snapshot }) => snapshot.context.id === name) ?? (entry && pastLoop(entry));
}

export function targetNamed(checkout: Repository, name: string): Target {
  const own = readTicket(checkout, name) ? undefined : ownNamed(checkout, name);
  if (own) return own;
  const ticket = requireTicket(checkout, name);
  const snapshot = loopOf(checkout, ticket);
  return { dir: ticket.dir, snapshot, background: { checkout, ticket: upToDate(checkout, ticket, snapshot) } };
}
