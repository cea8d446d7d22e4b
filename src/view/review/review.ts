import { activeNames } from "../../chart/restore.ts";
import type { Target } from "../../commands/target.ts";
import { type Report, reportOf } from "../../loop/report/report.ts";
import { stampOf } from "../../loop/report/stamp.ts";
import { activityOf, attemptOf, isClear, type Snapshot, type Status, statusOf } from "../../loop/report/status.ts";
import { isOver } from "../../tickets/context.ts";
import { whyNotReady } from "../../tickets/landing.ts";
import { describeTicket } from "../../tickets/messages.ts";
import { activityOfTicket, isUnderWay } from "../../tickets/ticket.ts";
import type { Given } from "./actions.ts";
import { type Offer, offersOf } from "./offers.ts";
import { journalOf, type Row, rowOf } from "./rows.ts";

export interface Begun extends Pick<Status, "goal" | "phase" | "reason" | "questions" | "step" | "budget"> {
  id: string;
  attempt: number;
  /** The active states of its chart, outermost first. */
  states: string[];
  /** What the user is asked to approve. */
  proposal?: string;
  /** The same that the terminal and the chat lay out. */
  report: Report;
  hints: string[];
  unpriced: boolean;
  journalBytes: number;
  /** Names the agent's work that no commit holds, while the loop rests. */
  uncommitted?: string;
}

/** All that a loop's page shows, less its journal and its diffs. */
export interface Review extends Row {
  shown: string;
  activity: string;
  /** What became of its ticket, or what that waits for. */
  ticket: string;
  offers: Offer[];
  given?: Given;
  loop?: Begun;
}

function begunOf(target: Target, snapshot: Snapshot): Begun {
  const { value, context } = snapshot;
  const { goal, phase, reason, questions, step, budget } = statusOf(snapshot);
  const { owner, uncommitted } = context.workspace;
  return {
    ...{ id: context.id, goal, phase, reason, questions, step, budget },
    attempt: attemptOf(snapshot),
    states: activeNames(value),
    proposal: phase === "awaiting_approval" ? context.plan.proposal?.text : undefined,
    report: reportOf(snapshot),
    hints: context.task.hints,
    unpriced: context.spending.spent.unpriced,
    journalBytes: journalOf(target).size,
    uncommitted: owner.is === "user" && uncommitted.length > 0 ? owner.tree : undefined,
  };
}

/** Where the loop itself is in the way of its landing, the page shows that already. */
function ticketNews({ snapshot, background }: Target): string {
  if (!background) return "";
  const { checkout, ticket } = background;
  const news = ticket.obstacle?.wasNotReady ? "" : describeTicket(ticket).text;
  return (
    news || (snapshot && !isOver(ticket) && isClear(snapshot) && whyNotReady(checkout, ticket, snapshot)?.text) || ""
  );
}

function activityIn({ snapshot, background }: Target): string {
  const { checkout, ticket } = background ?? {};
  const isTickets =
    checkout && ticket && (isOver(ticket) || (ticket.state !== "running" && isUnderWay(checkout, ticket)));
  return isTickets ? activityOfTicket(ticket) : snapshot ? activityOf(snapshot.value) : "It has not begun";
}

export const reviewOf = (target: Target, given: Given | undefined): Review => ({
  ...rowOf(target),
  shown: stampOf(target.snapshot),
  activity: activityIn(target),
  ticket: ticketNews(target),
  offers: offersOf(target),
  given,
  loop: target.snapshot && begunOf(target, target.snapshot),
});
