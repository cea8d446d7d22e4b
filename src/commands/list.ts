import { messageOf } from "../base/problem.ts";
import { counted, dollars, lines, oneLine } from "../base/text.ts";
import type { Repository } from "../git/repository.ts";
import { hasEnded, type Snapshot, type Status, statusOf, waitsForUser } from "../loop/report/status.ts";
import { describeCount } from "../loop/requirements/requirements.ts";
import { isOver, type Ticket } from "../tickets/context.ts";
import { standingOfTicket, upToDate } from "../tickets/standing.ts";
import { loopOf, readTicket, ticketNames } from "../tickets/store.ts";
import { type Own, ownLoops } from "./target.ts";

/** A loop of the repository, as `list --json` gives it. */
export interface Listed {
  name: string;
  goal: string;
  /** A loop's phase; or `waiting` before it has begun, `lost` without its worktree, `dropped`, or `unreadable`. */
  phase: string;
  /** What the phase alone would hide, such as "1 flag" or "not landed". */
  caution?: string;
  needsUser: boolean;
  branch: string | null;
  base: string | null;
  dir: string;
  landed: boolean;
  pullRequest: Pick<NonNullable<Ticket["pullRequest"]>, "url" | "state"> | null;
  /** For an earlier try of a ticket, the name of the ticket that has taken its place. */
  tryOf?: string;
  flags: Status["flags"];
  costUsd: number;
  /** One line on the loop's progress, or on what it waits for. */
  note: string;
}

function noteOf(loop: Snapshot | undefined): string {
  if (!loop) return "";
  const { phase, reason, questions, step, steps, flags, requirements } = statusOf(loop);
  const done = steps.filter(({ status }) => status === "done").length;
  const isAtStep = loop.context.plan.approved && phase !== "done" && phase !== "stopped";
  const where = isAtStep ? `step ${step} of ${steps.length}` : `${done} of ${counted(steps.length, "step")}`;
  const what =
    reason?.message ?? (questions && `asks for ${questions.join(", ")}`) ?? (isAtStep ? steps[step - 1]?.title : "");
  return [
    [steps.length > 0 && where, describeCount(requirements), flags.length > 0 && counted(flags.length, "flag")]
      .filter(Boolean)
      .join(", "),
    what,
  ]
    .filter(Boolean)
    .join(": ");
}

/** `tags` are those of the ticket's state. */
function cautionOf({ phase, flags, steps }: Status, tags: string[] = []): string | undefined {
  if (flags.length > 0) return counted(flags.length, "flag");
  if (phase !== "done") return undefined;
  const skipped = steps.filter(({ status }) => status === "skipped").length;
  if (skipped > 0) return `${counted(skipped, "step")} skipped`;
  return tags.includes("noteworthy") ? "not landed" : undefined;
}

const isWaiting = ({ phase, questions }: Status): boolean => waitsForUser(phase) || questions !== undefined;

export function listedOf(checkout: Repository, ticket: Ticket, loop = loopOf(checkout, ticket)): Listed {
  const { name, goal, branch, base, dir, state, obstacle, pullRequest, tryOf } = upToDate(checkout, ticket, loop);
  const status = loop && statusOf(loop);
  const { state: standing, tags, description } = standingOfTicket(checkout, ticket, loop);
  const isIdle = tags.includes("resting") && !isOver(ticket);
  const isBusy = !tags.includes("resting") && !tags.includes("in_loop");
  const isStuck = isIdle && (!tags.includes("in_loop") || obstacle?.isError);
  const news =
    (isBusy && description) || (isStuck && obstacle?.message) || (tags.includes("noteworthy") && description);
  const count = describeCount(status?.requirements ?? []);
  const note = news ? [count, news].filter(Boolean).join(": ") : noteOf(loop);
  const phaseWithoutLoop = standing === "no_worktree" ? "lost" : "waiting";
  return {
    name,
    goal,
    phase: state === "dropped" ? state : (status?.phase ?? phaseWithoutLoop),
    caution: status && cautionOf(status, tags),
    needsUser: tags.includes("needs_user") || (!isOver(ticket) && status !== undefined && isWaiting(status)),
    branch,
    base,
    dir,
    landed: ticket.landed !== undefined,
    pullRequest: pullRequest ? { url: pullRequest.url, state: pullRequest.state } : null,
    tryOf,
    flags: status?.flags ?? [],
    costUsd: status?.budget.estimatedCostUsd ?? 0,
    note: oneLine(note),
  };
}

const NOTHING = {
  goal: "",
  branch: null,
  base: null,
  dir: "",
  landed: false,
  pullRequest: null,
  flags: [],
  costUsd: 0,
};

export const unreadable = (name: string, error: unknown): Listed => ({
  ...NOTHING,
  name,
  phase: "unreadable",
  needsUser: true,
  note: oneLine(messageOf(error)),
});

/** The background loops, sorted by name. A loop with damaged files is listed as unreadable. */
export const listTickets = (checkout: Repository): Listed[] =>
  ticketNames(checkout).flatMap((name) => {
    try {
      const ticket = readTicket(checkout, name);
      return ticket ? listedOf(checkout, ticket) : [];
    } catch (error) {
      return unreadable(name, error);
    }
  });

/** A loop in one of the user's own work trees is named by its id. */
export function listedOwn({ dir, snapshot, isPast }: Own): Listed {
  const status = statusOf(snapshot);
  const { goal, phase, flags, budget } = status;
  const { id: name, workspace } = snapshot.context;
  const branch = workspace.branch ?? null;
  return {
    ...NOTHING,
    name,
    goal,
    phase,
    caution: cautionOf(status),
    needsUser: !isPast && (isWaiting(status) || (hasEnded(phase) && flags.length > 0)),
    branch,
    dir,
    flags,
    costUsd: budget.estimatedCostUsd,
    note: oneLine(noteOf(snapshot)),
  };
}

/** Every loop of the repository. This takes no lock, and writes nothing. */
export const listLoops = (checkout: Repository): Listed[] => [
  ...ownLoops(checkout).map(listedOwn),
  ...listTickets(checkout),
];

export const standingOf = ({ phase, landed }: Listed): string => (landed ? "landed" : phase.replace("_", " "));

/** The cost, as wide as a usual column of costs. */
export const costOf = ({ costUsd }: Pick<Listed, "costUsd">): string => dollars(costUsd).padStart(7);

const linkOf = ({ pullRequest }: Listed): string => (pullRequest ? `${pullRequest.url} (${pullRequest.state})` : "");

/** The earlier tries of a ticket are only counted, in that ticket's line. */
export function describeList(all: Listed[], how?: "with cost"): string {
  const loops = all.filter(({ tryOf }) => !all.some(({ name }) => name === tryOf));
  const triesOf = (loop: Listed): string => {
    const tries = all.filter(({ tryOf }) => tryOf === loop.name).length;
    return tries > 0 ? `(try ${tries + 1})` : "";
  };
  const widest = (text: (loop: Listed) => string): number => Math.max(...loops.map((loop) => text(loop).length));
  const name = widest((loop) => loop.name);
  const standing = widest(standingOf);
  const cost = (loop: Listed): string => (how ? `${costOf(loop)}  ` : "");
  const rows = loops.map((loop) =>
    `${loop.name.padEnd(name)}  ${standingOf(loop).padEnd(standing)}  ${cost(loop)}${[loop.note, linkOf(loop), triesOf(loop)].filter(Boolean).join("  ")}`.trimEnd(),
  );
  return lines(rows) || "This repository has no loop yet.";
}
