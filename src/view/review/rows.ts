import { statSync } from "node:fs";
import { join } from "node:path";
import { FILES } from "../../base/files.ts";
import { oneLine } from "../../base/text.ts";
import { type Listed, listedOf, listedOwn, standingOf, unreadable } from "../../commands/list.ts";
import { othersThan, pastLoop, presentLoops, type Target, targetNamed } from "../../commands/target.ts";
import type { Repository } from "../../git/repository.ts";
import { hasEnded, type Phase, statusOf, waitsForUser } from "../../loop/report/status.ts";
import { journalPath } from "../../loop/store/journal.ts";
import { isOver } from "../../tickets/context.ts";
import { type Standing, standingOfTicket } from "../../tickets/standing.ts";
import { fileOf, homeOf, ticketNames } from "../../tickets/store.ts";

const GROUPS = ["needs you", "under way", "past"] as const;

/** One row of the page's list of loops. */
export interface Row extends Pick<Listed, "name" | "branch" | "base" | "note" | "pullRequest" | "tryOf"> {
  title: string;
  /** Its phase, or else what its ticket is doing. */
  standing: string;
  group: (typeof GROUPS)[number];
  isBackground: boolean;
  flags: number;
  committed: number;
  steps: number;
  costUsd: number;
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

function groupOf(
  { snapshot, background, isPast }: Target,
  { phase, flags }: Listed,
  standing: Standing | undefined,
): Row["group"] {
  if (isPast || (background && isOver(background.ticket))) return "past";
  if (snapshot && (waitsForUser(phase as Phase) || statusOf(snapshot).questions)) return "needs you";
  if (standing) return standing.tags.includes("needs_user") ? "needs you" : "under way";
  if (!hasEnded(phase as Phase)) return "under way";
  return flags.length > 0 ? "needs you" : "past";
}

const bare = (listed: Listed): Row => ({
  name: listed.name,
  branch: listed.branch,
  base: listed.base,
  note: listed.note,
  pullRequest: listed.pullRequest,
  tryOf: listed.tryOf,
  title: oneLine(listed.goal.replace(/^\s*#+ (.*)[\s\S]*/, "$1")) || listed.name,
  standing: standingOf(listed),
  group: "needs you",
  isBackground: true,
  flags: listed.flags.length,
  committed: 0,
  steps: 0,
  costUsd: 0,
  at: 0,
});

export function rowOf(target: Target): Row {
  const { snapshot, background } = target;
  const listed = background
    ? listedOf(background.checkout, background.ticket, snapshot)
    : listedOwn({ ...target, snapshot: snapshot as NonNullable<typeof snapshot> });
  const standing = background && standingOfTicket(background.checkout, background.ticket, snapshot);
  const { task, plan, spending } = snapshot?.context ?? {};
  const row = bare(listed);
  return {
    ...row,
    title: task?.title ?? row.title,
    standing: BUSY_TAGS.find((tag) => standing?.tags.includes(tag))?.replace("_", " ") ?? row.standing,
    group: groupOf(target, listed, standing),
    isBackground: background !== undefined,
    committed: plan?.steps.filter(({ status }) => status === "done").length ?? 0,
    steps: plan?.steps.length ?? 0,
    costUsd: spending?.spent.costUsd ?? 0,
    at: journalOf(target).mtimeMs || (background?.ticket.createdAt ?? 0),
  };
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
      return [bare(unreadable(name, error))];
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
