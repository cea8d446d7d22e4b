import { activeNames } from "../../chart/restore.ts";
import type { Target } from "../../commands/target.ts";
import { type Report, reportOf } from "../../loop/report/report.ts";
import { describeAssumption } from "../../loop/report/requirements.ts";
import { stampOf } from "../../loop/report/stamp.ts";
import {
  activityOf,
  attemptOf,
  needsNothingMore,
  phaseOf,
  type Snapshot,
  type Status,
  statusOf,
} from "../../loop/report/status.ts";
import { describeCount } from "../../loop/requirements/requirements.ts";
import { hasLostWorktree, isOver } from "../../tickets/context.ts";
import { describeTicket, whyNoLoop } from "../../tickets/messages.ts";
import { standingOfTicket, whyNotReady } from "../../tickets/standing.ts";
import type { LastCommand } from "./actions.ts";
import { otherCommitsOf } from "./changes.ts";
import { type Button, offersOf } from "./offers.ts";
import { journalOf, type Row, rowOf } from "./rows.ts";

export interface LoopDetails extends Pick<Status, "goal" | "phase" | "reason" | "questions" | "step" | "budget"> {
  id: string;
  attempt: number;
  /** The active states of the loop's chart, outermost first. */
  states: string[];
  /** The paths of the logs that the reason is about. */
  log?: string;
  /** What the user is asked to approve. */
  proposal?: string;
  /** The same report that the terminal and the chat show. */
  report: Report;
  /** Such as "3 of 4 met". */
  requirementCount: string;
  assumptions: string[];
  hints: string[];
  unpriced: boolean;
  journalBytes: number;
  otherCommits: ReturnType<typeof otherCommitsOf>;
  /** "present" while the user can edit a paused loop's files. Otherwise the id of the tree that the loop left. */
  uncommitted?: string;
}

/** Everything that a loop's page shows, except the journal and the diffs. */
export interface Review extends Row {
  shown: string;
  activity: string;
  /** What happened to the loop's ticket, or what the ticket waits for. */
  ticket: string;
  offers: Button[];
  given?: LastCommand;
  loop?: LoopDetails;
}

function uncommittedIn({ background, isPast }: Target, { value, context }: Snapshot): string | undefined {
  const { owner, uncommitted } = context.workspace;
  const isOpen = !isPast && !(background && isOver(background.ticket));
  if (isOpen && phaseOf(value) === "paused" && context.plan.approved) return "present";
  return owner.is === "user" && uncommitted.length > 0 ? owner.tree : undefined;
}

function detailsOf(target: Target, snapshot: Snapshot): LoopDetails {
  const { value, context } = snapshot;
  const { goal, phase, reason, questions, step, budget } = statusOf(snapshot);
  const { log, withoutLogs } = context.pause;
  const report = reportOf(snapshot);
  return {
    id: context.id,
    goal,
    phase,
    questions,
    step,
    budget,
    log,
    reason: reason && log && withoutLogs ? { ...reason, message: withoutLogs } : reason,
    attempt: attemptOf(snapshot),
    states: activeNames(value),
    proposal: phase === "awaiting_approval" ? context.plan.proposal?.text : undefined,
    report,
    requirementCount: describeCount(report.requirements),
    assumptions: report.assumptions.map(describeAssumption),
    hints: context.task.hints,
    unpriced: context.spending.spent.unpriced,
    journalBytes: journalOf(target).size,
    otherCommits: otherCommitsOf(context),
    uncommitted: uncommittedIn(target, snapshot),
  };
}

/** If the loop's own state blocks the landing, the page already shows why, so the ticket does not repeat it. */
function ticketNews({ snapshot, background }: Target): string {
  if (!background) return "";
  const { checkout, ticket } = background;
  if (hasLostWorktree(ticket) && !isOver(ticket) && !snapshot) return whyNoLoop(ticket);
  const news = snapshot && ticket.obstacle?.wasNotReady ? "" : describeTicket(ticket).text;
  return (
    news ||
    (snapshot && !isOver(ticket) && needsNothingMore(snapshot) && whyNotReady(checkout, ticket, snapshot)?.text) ||
    ""
  );
}

function activityIn({ snapshot, background }: Target): string {
  const standing = background && standingOfTicket(background.checkout, background.ticket, snapshot);
  if (snapshot && (!standing || standing.tags.includes("in_loop"))) return activityOf(snapshot.value);
  return standing?.description ?? "";
}

export const reviewOf = (target: Target, given: LastCommand | undefined): Review => ({
  ...rowOf(target),
  shown: stampOf(target.snapshot),
  activity: activityIn(target),
  ticket: ticketNews(target),
  offers: offersOf(target),
  given,
  loop: target.snapshot && detailsOf(target, target.snapshot),
});
