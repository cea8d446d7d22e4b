import { statSync } from "node:fs";
import { join } from "node:path";
import { FILES } from "../../base/files.ts";
import { oneLine } from "../../base/text.ts";
import { type Listed, listedOf, listedOwn, standingOf, unreadable } from "../../commands/list.ts";
import { type Own, othersThan, pastLoop, presentLoops, type Target, targetNamed } from "../../commands/target.ts";
import type { Repository } from "../../git/repository.ts";
import { hasEnded, type Phase } from "../../loop/report/status.ts";
import { journalPath } from "../../loop/store/journal.ts";
import { isOver } from "../../tickets/context.ts";
import { standingOfTicket } from "../../tickets/standing.ts";
import { fileOf, homeOf, ticketNames } from "../../tickets/store.ts";

const GROUPS = ["needs you", "under way", "past"] as const;

/** One row of the page's list of loops. */
export interface Row extends Omit<Listed, "goal" | "flags"> {
  title: string;
  /** What the loop's ticket is busy with, or else the loop's phase. */
  standing: string;
  group: (typeof GROUPS)[number];
  /** When the loop last did something. */
  at: number;
}

/** The tags of a ticket's states that say more than its loop's phase. */
const BUSY_TAGS = ["setting_up", "checking", "syncing", "landing", "pushing", "closing"];

/** The folder that has the loop's journal and logs. */
export const recordFolderOf = ({ dir, background }: Target): string =>
  background ? homeOf(background.checkout, background.ticket) : dir;

export function journalOf(target: Target): { file: string; size: number; mtimeMs: number } {
  const file = join(recordFolderOf(target), FILES.store, ...journalPath(target.snapshot?.context.id ?? ""));
  const { size = 0, mtimeMs = 0 } = statSync(file, { throwIfNoEntry: false }) ?? {};
  return { file, size, mtimeMs };
}

function groupOf({ background, isPast }: Partial<Target>, { phase, needsUser }: Listed): Row["group"] {
  if (needsUser) return "needs you";
  return isPast || (background ? isOver(background.ticket) : hasEnded(phase as Phase)) ? "past" : "under way";
}

function rowFrom(listed: Listed, target: Partial<Target> = {}): Row {
  const { goal, flags: _, ...rest } = listed;
  const heading = oneLine(goal.replace(/^\s*#+ (.*)[\s\S]*/, "$1"));
  const title = target.snapshot?.context.task.title ?? (heading || listed.name);
  return { ...rest, title, standing: standingOf(listed), group: groupOf(target, listed), at: 0 };
}

export function rowOf(target: Target): Row {
  const { snapshot, background } = target;
  const at = journalOf(target).mtimeMs;
  if (!background) return { ...rowFrom(listedOwn(target as Own), target), at };
  const { checkout, ticket } = background;
  const row = rowFrom(listedOf(checkout, ticket, snapshot), target);
  const { tags } = standingOfTicket(checkout, ticket, snapshot);
  const busy = BUSY_TAGS.find((tag) => tags.includes(tag))?.replace("_", " ");
  return { ...row, standing: busy ?? row.standing, at: at || ticket.createdAt };
}

/** The page asks for the list twice a second. A loop that has ended cannot change, so its row is cached. */
export class Rows {
  private readonly settled = new Map<string, Row>();

  /** Loops that need the user come first. Within a group, the most recent loop comes first. */
  all(checkout: Repository): Row[] {
    const present = presentLoops(checkout);
    const past = othersThan(checkout, present).flatMap((entry) => this.row(entry.name, () => pastLoop(entry)));
    const tickets = ticketNames(checkout).flatMap((name) => this.ofTicket(checkout, name));
    return [...present.map(rowOf), ...past, ...tickets].sort(
      (a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group) || b.at - a.at,
    );
  }

  private ofTicket(checkout: Repository, name: string): Row[] {
    try {
      // The name of a ticket that is over may be given to a new one.
      const { mtimeMs } = statSync(fileOf(checkout, name));
      return this.row(`${name} ${mtimeMs}`, () => targetNamed(checkout, name));
    } catch (error) {
      return [rowFrom(unreadable(name, error))];
    }
  }

  private row(key: string, find: () => Target | undefined): Row[] {
    const known = this.settled.get(key);
    const target = known ? undefined : find();
    const row = known ?? (target && rowOf(target));
    if (row?.group === "past") this.settled.set(key, row);
    return row ? [row] : [];
  }
}
