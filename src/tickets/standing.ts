import { join } from "node:path";
import { common, without } from "../base/lists.ts";
import { isHeld } from "../base/lock.ts";
import type { Message } from "../base/message.ts";
import { counted, lines, oneLine, some } from "../base/text.ts";
import { type Chart, readChart, type State } from "../chart/chart.ts";
import { holds } from "../chart/condition.ts";
import type { Repository } from "../git/repository.ts";
import { flagsOf, judgedTipOf } from "../loop/ending.ts";
import { isFinished, type Step } from "../loop/plan/steps.ts";
import {
  describeFlags,
  hasEnded,
  isAllSkipped,
  phaseOf,
  type Snapshot,
  statusOf,
  waitsForUser,
} from "../loop/report/status.ts";
import { unverifiedCriteria } from "../loop/requirements/requirements.ts";
import { isResting } from "../loop/store/store.ts";
import { hasLostWorktree, isOver, type Ticket, type TicketContext } from "./context.ts";
import { folderOf, loopOf, parentsOf, readTicket } from "./store.ts";

// Where a ticket stands, read from its chart. This starts no git, takes no lock, and writes nothing.

export const ticketChart: Chart = readChart("ticket");

export const lockOf = (checkout: Repository, name: string): string => join(folderOf(checkout, name), "ticket");

/** Whether a process is following the ticket's chart. A ticket that was cut off is idle, whatever its file says. */
export const isUnderWay = (checkout: Repository, ticket: Ticket): boolean =>
  !isOver(ticket) && ticket.state !== "idle" && isHeld(lockOf(checkout, ticket.name));

/** Whether the loop was paused by something other than its own work, so that the same command may go on with it. */
export const isResumable = ({ value, context }: Snapshot): boolean =>
  phaseOf(value) === "paused" && ["restart", "user", "budget", "provider"].includes(context.pause.reason?.code ?? "");

const lastAskedFor = ({ context }: Snapshot): Step | undefined =>
  context.plan.steps.findLast(({ merges, revises }) => merges || revises);

/** Whether the loop was halted in the repair of a merge, which the next landing or sync goes on with. */
export const hasUnfinishedRepair = (loop: Snapshot): boolean =>
  (isResumable(loop) || phaseOf(loop.value) === "stopped") &&
  lastAskedFor(loop)?.merges !== undefined &&
  loop.context.plan.steps.every(({ status, added }) => added || isFinished({ status }));

/** Whether the loop was halted in a revision, which the same command goes on with. */
export const hasUnfinishedRevision = (loop: Snapshot): boolean =>
  isResumable(loop) && lastAskedFor(loop)?.revises === true;

const MAX_CI_ROUNDS = 3;

export interface Situation {
  checkout: Repository;
  ticket: TicketContext;
  loop?: Snapshot;
}

const unlandedParents = ({ checkout, ticket }: Situation): string[] =>
  ticket.after.filter((name) => !readTicket(checkout, name)?.landed);

export function isDone(checkout: Repository, name: string): boolean {
  const ticket = readTicket(checkout, name);
  const loop = ticket && ticket.state !== "dropped" ? loopOf(checkout, ticket) : undefined;
  // An open flag blocks only the parent's landing, and not the start of the tickets after it.
  return Boolean(
    ticket?.landed ||
      (loop && phaseOf(loop.value) === "done" && loop.context.plan.steps.every(({ status }) => status === "done")),
  );
}

/** Names the parents that are not done, if there are any. */
export function whyWaiting(checkout: Repository, { after }: TicketContext): Message | undefined {
  const unfinished = after.filter((name) => !isDone(checkout, name));
  return unfinished.length > 0 ? { text: `It waits for ${some(unfinished)}.` } : undefined;
}

const hasDroppedParent = (checkout: Repository, ticket: TicketContext): boolean =>
  parentsOf(checkout, ticket).some(({ state }) => state === "dropped");

/** The guards that need no event. Among them are those that choose a state of `idle`. */
export const IDLE_GUARDS: Record<string, (situation: Situation) => boolean> = {
  worktree_gone: ({ ticket }) => hasLostWorktree(ticket),
  loop_begun: ({ loop }) => loop !== undefined,
  loop_runs: ({ loop }) =>
    loop !== undefined && !isResting(loop) && !waitsForUser(phaseOf(loop.value)) && !statusOf(loop).questions,
  loop_rests: ({ loop }) => loop !== undefined && isResting(loop),
  loop_done: ({ loop }) => loop !== undefined && phaseOf(loop.value) === "done",
  loop_ended: ({ loop }) => loop !== undefined && hasEnded(phaseOf(loop.value)),
  goal_changed: ({ ticket, loop }) => loop !== undefined && loop.context.task.goal !== ticket.goal,
  revision_due: ({ ticket, loop }) =>
    without(ticket.revision?.handles ?? [], loop?.context.task.handled ?? []).length > 0,
  revision_unfinished: ({ loop }) => loop !== undefined && hasUnfinishedRevision(loop),
  repair_unfinished: ({ loop }) => loop !== undefined && hasUnfinishedRepair(loop),
  flags_open: ({ loop }) => loop !== undefined && flagsOf(loop.context).length > 0,
  criteria_unverified: ({ loop }) => loop !== undefined && unverifiedCriteria(loop.context).length > 0,
  parents_open: (situation) => unlandedParents(situation).length > 0,
  parents_unfinished: ({ checkout, ticket }) => whyWaiting(checkout, ticket) !== undefined,
  parent_dropped: ({ checkout, ticket }) => hasDroppedParent(checkout, ticket),
  all_skipped: ({ loop }) => loop !== undefined && isAllSkipped(loop),
  merge_failed: ({ ticket: { merge }, loop }) =>
    loop !== undefined && merge !== undefined && !merge.commit && merge.tip === judgedTipOf(loop.context),
  held_up: ({ ticket }) => ticket.obstacle !== undefined && !ticket.obstacle.wasNotReady,
  has_pull_request: ({ ticket }) => ticket.pullRequest !== undefined,
  pull_request_open: ({ ticket }) => ticket.pullRequest?.state === "open",
  unpushed_work: ({ ticket, loop }) => loop !== undefined && judgedTipOf(loop.context) !== ticket.pushed?.commit,
  checks_fail: ({ ticket }) => Boolean(ticket.pullRequest?.failedChecks),
  ci_round_left: ({ ticket, loop }) =>
    common(ticket.pullRequest?.ciRounds ?? [], loop?.context.task.handled ?? []).length < MAX_CI_ROUNDS,
};

/** The state of this name and the states around it, innermost first. */
function statesAround(name: string, around: State = ticketChart.root): State[] {
  if (around.name === name) return [around];
  const inside = around.states.flatMap((child) => statesAround(name, child));
  return inside.length > 0 ? [...inside, around] : [];
}

export const tagsOfState = (name: string): string[] => statesAround(name).flatMap(({ tags }) => tags);

export const describeState = (name: string): string => statesAround(name)[0]?.description ?? "";

export interface Standing {
  state: string;
  description: string;
  tags: string[];
  /** The commands that are of use now, with what each does. They are the transitions that have a description. */
  commands: Map<string, string>;
}

/** The loop can move on while no process follows the ticket, so an idle ticket's state is chosen anew each time. */
function presentState(checkout: Repository, ticket: Ticket, loop: Snapshot | undefined): string {
  if (isOver(ticket) || isUnderWay(checkout, ticket)) return ticket.state;
  const isTrue = ({ name }: { name: string }): boolean => IDLE_GUARDS[name]?.({ checkout, ticket, loop }) ?? false;
  const choices = statesAround("looking")[0]?.transitions ?? [];
  return choices.find(({ guard }) => !guard || holds(guard, isTrue))?.target ?? "idle";
}

export function standingOfTicket(checkout: Repository, ticket: Ticket, loop: Snapshot | undefined): Standing {
  const state = presentState(checkout, ticket, loop);
  const transitions = statesAround(state).flatMap((each) => each.transitions);
  const innermost = transitions.filter((each) => transitions.find(({ on }) => on === each.on) === each);
  const commands = new Map(innermost.flatMap(({ on, description }) => (description ? [[on, description]] : [])));
  return { state, description: describeState(state), tags: tagsOfState(state), commands };
}

/** Why the loop itself, or a parent, keeps the ticket from landing. */
export function whyNotReady(
  checkout: Repository,
  ticket: TicketContext,
  loop: Snapshot | undefined,
): Message | undefined {
  const phase = loop && phaseOf(loop.value);
  const what = ticket.wants === "land" ? "land" : ticket.wants === "revise" ? "be revised" : "be brought up to date";
  if (!loop || phase !== "done")
    return {
      text: `Only a loop that is done can ${what}, and this one ${phase ? `is ${phase.replace("_", " ")}` : "has not begun"}.`,
      next: [{ command: "status", purpose: "see what it waits for" }],
    };
  const flags = flagsOf(loop.context);
  if (flags.length > 0)
    return {
      text: lines(
        `It does not land with ${counted(flags.length, "open flag")}:`,
        describeFlags(flags, loop.context.plan.steps),
      ),
      next: [{ command: "approve", purpose: "accept the flags" }],
    };
  const first = unlandedParents({ checkout, ticket });
  return first.length > 0 ? { text: `It lands only after ${some(first)}.` } : undefined;
}

/** Why a queue has not landed a finished ticket by itself. */
export function describeUnverified({ ticket, loop }: Situation): Message {
  const criteria = loop ? unverifiedCriteria(loop.context) : [];
  return {
    text: lines(
      "It has not landed, since no test has verified these criteria of the ticket:",
      criteria.slice(0, 20).map(({ text, why }) => `- ${oneLine(text)} (${why})`),
    ),
    next: [{ command: "land", loop: ticket.name, purpose: "land it, once you have checked those" }],
  };
}

function presentObstacle(checkout: Repository, ticket: Ticket, loop: Snapshot | undefined): Message | undefined {
  if (!loop) return hasDroppedParent(checkout, ticket) ? undefined : whyWaiting(checkout, ticket);
  const isSettled = ticket.wants !== "land" && phaseOf(loop.value) === "done";
  return isSettled ? undefined : whyNotReady(checkout, ticket, loop);
}

/** The ticket, with its obstacle brought up to date if that was about its loop or its parents. */
export function upToDate(checkout: Repository, ticket: Ticket, loop: Snapshot | undefined): Ticket {
  if (!ticket.obstacle?.wasNotReady) return ticket;
  const why = presentObstacle(checkout, ticket, loop);
  return { ...ticket, obstacle: why && { ...ticket.obstacle, message: why.text, next: why.next } };
}
