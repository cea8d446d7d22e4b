import { union } from "../base/lists.ts";
import { asMessage, type Message } from "../base/message.ts";
import { orNothing, replyToError } from "../base/problem.ts";
import type { Actor, Implementations } from "../chart/compile.ts";
import type { PullRequestStatus } from "../forge/forge.ts";
import type { BranchCommand } from "../loop/command.ts";
import { OpenCodeEnded } from "../loop/driver.ts";
import type { Extension } from "../loop/events.ts";
import { ACTORS, inSandbox, type TicketActor } from "./actors.ts";
import { type TicketContext, type TicketResult, withStatus } from "./context.ts";
import { describeNotOpen } from "./messages.ts";
import { describeUnverified, IDLE_GUARDS, type Situation, whyNotReady } from "./standing.ts";
import { loopOf } from "./store.ts";
import type { World } from "./world.ts";

// The guards and actions that machines/ticket.md names. Its actors are in actors.ts.

const MAX_REPAIRS = 2;
const MAX_REVISIONS = 5;
const MAX_TRIES = 5;
const MAX_RESTARTS = 3;

const BUDGET_SPENT = "It has not begun, as the queue's budget is spent. Give a higher --max-cost or --max-actions.";
const RESTARTED = "OpenCode ended while this ticket ran, and was started again.";

export type TicketEvent =
  | BranchCommand
  | { type: "run"; land?: boolean }
  | { type: "revise"; revision?: Extension; fromPr?: boolean }
  /** The remote has just been looked at. `watch` is the first round of that command, and `poll` each later one. */
  | { type: "sync" | "watch" | "poll"; status?: PullRequestStatus };

interface Event
  extends Partial<Pick<TicketContext, "includeBase" | "keepsClosed" | "method" | "fromPr" | "revision" | "status">> {
  type: string;
  land?: boolean;
  output?: TicketResult;
  error?: unknown;
}

type Obstacle = NonNullable<TicketContext["obstacle"]>;

const obstacleOf = ({ text, next }: Message): Obstacle => ({ message: text, next, isError: false });

const INTERRUPTED: Partial<Record<TicketContext["wants"], string>> = {
  land: "The landing was interrupted, and nothing has landed.",
  pr: "The push was interrupted, and nothing was pushed.",
  sync: "The sync was interrupted.",
};

function interrupted({ name, wants }: TicketContext): Obstacle {
  const message = INTERRUPTED[wants];
  const next = message ? [{ command: wants, loop: name, purpose: "try again" }] : [];
  return { message: message ?? "It was interrupted.", next, isError: false, wasInterrupted: true };
}

const WATCH = { wants: "watch", fromPr: true, keepsClosed: true } as const;

function beginRound(ticket: TicketContext, event: Event): Partial<TicketContext> {
  const { type, land, includeBase = false, keepsClosed = false, method, fromPr = false, revision, status } = event;
  return {
    wants: land ? "land" : (type as TicketContext["wants"]),
    ...{ includeBase, keepsClosed, method, fromPr, revision },
    ...((type === "watch" || type === "poll") && WATCH),
    ...withStatus(ticket, status),
    sources: undefined,
    revisions: 0,
    tries: 0,
    restarts: 0,
    obstacle: undefined,
    remarks: [],
  };
}

export function ticketImplementations(
  world: World,
  perform: (work: TicketActor) => Actor<TicketContext>,
): Implementations<TicketContext, Event> {
  // A guard must not throw. If the loop's state file is damaged, the next actor reports that.
  const situationOf = (ticket: TicketContext): Situation => ({
    checkout: world.checkout,
    ticket,
    loop: orNothing(() => loopOf(world.checkout, ticket)),
  });
  const ofLoop = Object.entries(IDLE_GUARDS).map(([name, guard]) => [
    name,
    (ticket: TicketContext) => orNothing(() => guard(situationOf(ticket))) ?? false,
  ]);
  return {
    guards: {
      ...Object.fromEntries(ofLoop),
      outcome: (_, { output }, outcome) => output?.outcome === outcome,
      wants: ({ wants }, _, what) => wants === what,
      in_base: ({ landed }) => landed !== undefined,
      repair_left: ({ repairs }) => repairs < MAX_REPAIRS,
      revision_left: ({ revisions }) => revisions < MAX_REVISIONS,
      behind: ({ surveyed }) => surveyed?.behind !== undefined,
      keeps_closed: ({ keepsClosed }) => keepsClosed,
      from_pr: ({ fromPr }) => fromPr,
      feedback_unread: ({ status, pullRequest }) =>
        status?.activity !== undefined && status.activity !== pullRequest?.read,
      try_left: ({ tries }) => tries < MAX_TRIES,
      opencode_ended: (_, { error }) => error instanceof OpenCodeEnded,
      restart_left: ({ restarts }) => restarts < MAX_RESTARTS,
      budget_spent: () => world.isBudgetSpent?.() ?? false,
    },
    updates: {
      begin: (ticket, event) => ({ ...beginRound(ticket, event), repairs: 0 }),
      begin_round: beginRound,
      reset_repairs: () => ({ repairs: 0 }),
      give_up_landing: () => ({ wants: "run" }),
      keep_interruption: (ticket) => ({ obstacle: interrupted(ticket) }),
      keep_error: (_, { error }) => ({ obstacle: { ...obstacleOf(replyToError(error)), isError: true } }),
      keep_why_not_ready(ticket) {
        const why = orNothing(() => whyNotReady(world.checkout, ticket, situationOf(ticket).loop)) ?? {
          text: "It is not ready to land.",
        };
        return { obstacle: { ...obstacleOf(why), wasNotReady: true } };
      },
      keep_unverified: (ticket) => ({ obstacle: obstacleOf(describeUnverified(situationOf(ticket))) }),
      keep_not_open: (ticket) => ({ obstacle: obstacleOf(describeNotOpen(ticket)) }),
      keep_budget_spent: () => ({ obstacle: { message: BUDGET_SPENT, isError: false } }),
      count_restart: ({ restarts, remarks }) => ({ restarts: restarts + 1, remarks: union(remarks, [RESTARTED]) }),
      count_repair: ({ repairs }) => ({ repairs: repairs + 1 }),
      count_revision: ({ revisions }) => ({ revisions: revisions + 1 }),
      count_ci_round: ({ pullRequest, revision }) => ({
        pullRequest: pullRequest && {
          ...pullRequest,
          ciRounds: union(pullRequest.ciRounds, revision?.handles?.slice(-1) ?? []),
        },
      }),
      use_up_tries: () => ({ tries: MAX_TRIES }),
      count_try: ({ tries }) => ({ tries: tries + 1 }),
    },
    actions: {
      unlock_landing(): void {
        world.releaseLock?.();
        world.releaseLock = undefined;
      },
    },
    actors: Object.fromEntries(Object.entries(ACTORS).map(([name, work]) => [name, perform(inSandbox(name, work))])),
    keep: (_, { output }) => ({
      ...output?.patch,
      obstacle: output?.why ? { ...obstacleOf(asMessage(output.why)), wasNotReady: output.wasNotReady } : undefined,
    }),
    takes: { wants: ["land", "pr", "sync", "revise", "watch"] },
  };
}
