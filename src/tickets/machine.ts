import { join } from "node:path";
import { union } from "../base/lists.ts";
import { awaitLock } from "../base/lock.ts";
import { asMessage, type Message, type Next } from "../base/message.ts";
import { orNothing, replyToError } from "../base/problem.ts";
import type { Actor, Implementations } from "../chart/compile.ts";
import type { Repository } from "../git/repository.ts";
import { type Driver, OpenCodeEnded } from "../loop/driver.ts";
import type { TicketContext, TicketResult } from "./context.ts";
import { openGate } from "./gate.ts";
import { moveBase } from "./landing.ts";
import { judgeLaterCommits } from "./later-commits.ts";
import { judgeMerge } from "./merge.ts";
import { findStart } from "./parents.ts";
import { publish, requireGh } from "./pull-request.ts";
import { rebase } from "./rebase.ts";
import { checkPush, fetchBranches, pullCommits } from "./remote.ts";
import { keepWork, removeWorktreeAndBranch } from "./removal.ts";
import { finishRepair, repair, runLoop } from "./running.ts";
import { whileRunningCode, whileRunningGit } from "./sandbox.ts";
import { setUpWorktree } from "./set-up.ts";
import { describeUnverified, IDLE_GUARDS, type Situation, whyNotReady } from "./standing.ts";
import { loopOf } from "./store.ts";
import { survey } from "./survey.ts";

// The guards, actions and actors that machines/ticket.md names.

const MAX_REPAIRS = 2;
const MAX_TRIES = 5;
const MAX_RESTARTS = 3;

const BUDGET_SPENT = "It has not begun, as the queue's budget is spent. Give a higher --max-cost or --max-actions.";
const RESTARTED = "OpenCode ended while this ticket ran, and was started again.";

export type TicketEvent =
  { type: "run"; land?: boolean } | { type: "land" } | { type: "pr"; includeBase?: boolean } | { type: "drop" };

interface Event {
  type: string;
  land?: boolean;
  includeBase?: boolean;
  output?: TicketResult;
  error?: unknown;
}

/** What a ticket's actors work with. */
export interface World {
  checkout: Repository;
  driver: Driver;
  /** Whether the budget that the ticket shares with its queue is spent. */
  isBudgetSpent?(): boolean;
  /** Releases the landing lock, while this ticket has it. */
  releaseLock?: () => void;
}

export type TicketActor = (world: World, ticket: TicketContext, signal: AbortSignal) => Promise<TicketResult>;

const noted = ({ notes }: TicketContext, more: string[]): TicketResult => ({
  outcome: "done",
  patch: { notes: union(notes, more) },
});

const ACTORS: Record<string, TicketActor> = {
  find_start: ({ checkout }, ticket) => findStart(checkout, ticket),
  async set_up({ checkout, driver }, ticket, signal) {
    await setUpWorktree(checkout, ticket, await driver.readConfig(), signal);
    return { outcome: "done", patch: { setUpAt: Date.now() } };
  },
  run_loop: ({ checkout, driver }, ticket, signal) => runLoop(checkout, ticket, driver, signal),
  async fetch({ checkout }, ticket, signal) {
    requireGh(checkout.dir);
    await fetchBranches(checkout, ticket, signal);
    return { outcome: "done" };
  },
  pull: ({ checkout }, ticket) => pullCommits(checkout, ticket),
  survey: ({ checkout }, ticket) => survey(checkout, ticket),
  rebase: ({ checkout }, ticket) => rebase(checkout, ticket),
  judge_later_commits: async ({ checkout, driver }, ticket, signal) =>
    judgeLaterCommits(checkout, ticket, await openGate(checkout, ticket, driver, signal), signal),
  async lock_landing(world, _, signal) {
    const { release } = await awaitLock([join(world.checkout.commonDir, "loopcraft", "locks", "landing")], signal);
    if (signal.aborted) release();
    else world.releaseLock = release;
    return { outcome: "done" };
  },
  judge_merge: async ({ checkout, driver }, ticket, signal) =>
    judgeMerge(checkout, ticket, await openGate(checkout, ticket, driver, signal), signal),
  move_base: ({ checkout }, ticket) => moveBase(checkout, ticket),
  repair: ({ checkout, driver }, ticket, signal) => repair(checkout, ticket, driver, signal),
  finish_repair: ({ checkout, driver }, ticket, signal) => finishRepair(checkout, ticket, driver, signal),
  check_push: ({ checkout }, ticket) => checkPush(checkout, ticket),
  publish: ({ checkout }, ticket) => publish(checkout, ticket),
  async keep_work({ checkout, driver }, ticket, signal) {
    await driver.release(ticket.dir);
    return noted(ticket, await keepWork(checkout, ticket, signal));
  },
  remove_worktree: async ({ checkout }, ticket) => noted(ticket, await removeWorktreeAndBranch(checkout, ticket)),
};

const RUN_CODE = ["set_up", "judge_later_commits", "judge_merge"];
const RUN_GIT_IN_WORKTREE = ["pull", "survey", "rebase", "check_push", "publish", "keep_work"];

function inSandbox(name: string, work: TicketActor): TicketActor {
  return (world, ticket, signal) => {
    const run = (): Promise<TicketResult> => work(world, ticket, signal);
    if (RUN_CODE.includes(name)) return whileRunningCode(world.checkout, ticket, world.driver, run);
    return RUN_GIT_IN_WORKTREE.includes(name) ? whileRunningGit(world.checkout, ticket, run) : run();
  };
}

const obstacleOf = ({ text, next }: Message): { message: string; next?: Next[] } => ({ message: text, next });

function interrupted({ name, wants }: TicketContext): TicketContext["obstacle"] {
  const message =
    wants === "pr"
      ? "The push was interrupted, and nothing was pushed."
      : "The landing was interrupted, and nothing has landed.";
  return {
    message,
    next: [{ command: wants, loop: name, purpose: "try again" }],
    isError: false,
    wasInterrupted: true,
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
      try_left: ({ tries }) => tries < MAX_TRIES,
      opencode_ended: (_, { error }) => error instanceof OpenCodeEnded,
      restart_left: ({ restarts }) => restarts < MAX_RESTARTS,
      budget_spent: () => world.isBudgetSpent?.() ?? false,
    },
    updates: {
      begin: (_, { type, land, includeBase = false }) => ({
        wants: land ? "land" : (type as TicketEvent["type"]),
        includeBase,
        repairs: 0,
        tries: 0,
        restarts: 0,
        obstacle: undefined,
        remarks: [],
      }),
      give_up_landing: () => ({ wants: "run" }),
      keep_interruption: (ticket) => ({ obstacle: interrupted(ticket) }),
      keep_error: (_, { error }) => ({ obstacle: { ...obstacleOf(replyToError(error)), isError: true } }),
      keep_why_not_ready(ticket) {
        const why = orNothing(() => whyNotReady(world.checkout, ticket, situationOf(ticket).loop)) ?? {
          text: "It is not ready to land.",
        };
        return { obstacle: { ...obstacleOf(why), isError: false, wasNotReady: true } };
      },
      keep_unverified: (ticket) => ({
        obstacle: { ...obstacleOf(describeUnverified(situationOf(ticket))), isError: false },
      }),
      keep_budget_spent: () => ({ obstacle: { message: BUDGET_SPENT, isError: false } }),
      count_restart: ({ restarts, remarks }) => ({ restarts: restarts + 1, remarks: union(remarks, [RESTARTED]) }),
      count_repair: ({ repairs }) => ({ repairs: repairs + 1 }),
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
      obstacle: output?.why
        ? { ...obstacleOf(asMessage(output.why)), isError: false, wasNotReady: output.wasNotReady }
        : undefined,
    }),
    takes: { wants: ["land", "pr"] },
  };
}
