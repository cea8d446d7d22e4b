import { join } from "node:path";
import { union } from "../base/lists.ts";
import { awaitLock, type Release } from "../base/lock.ts";
import { asMessage, type Message, type Next } from "../base/message.ts";
import { refusalOf } from "../base/problem.ts";
import type { Chart } from "../chart/chart.ts";
import { type Actor, compile, type Implementations } from "../chart/compile.ts";
import type { Contracts } from "../chart/contract.ts";
import { type Flaw, prove } from "../chart/prove.ts";
import type { Repository } from "../git/repository.ts";
import type { Driver } from "../loop/driver.ts";
import type { TicketContext } from "./context.ts";
import { checkMerge, moveBase, type Outcome, survey } from "./landing.ts";
import { keepWork, removeAll } from "./removal.ts";
import { findStart, repair, runLoop } from "./running.ts";
import { setUpWorktree } from "./set-up.ts";

const MAX_REPAIRS = 2;
const MAX_TRIES = 5;

export type TicketEvent = { type: "run"; land?: boolean } | { type: "land" } | { type: "drop" };

interface Event {
  type: string;
  land?: boolean;
  output?: Outcome;
  error?: unknown;
}

/** The world that a ticket acts on. */
export interface World {
  checkout: Repository;
  driver: Driver;
  /** Its turn to land, while it has one. */
  turn?: Release;
}

type Work = (world: World, ticket: TicketContext, signal: AbortSignal) => Promise<Outcome>;

const noted = ({ notes }: TicketContext, more: string[]): Outcome => ({
  outcome: "done",
  patch: { notes: union(notes, more) },
});

const ACTORS: Record<string, Work> = {
  find_start: ({ checkout }, ticket) => findStart(checkout, ticket),
  async set_up({ checkout, driver }, ticket, signal) {
    await setUpWorktree(checkout, ticket, await driver.readConfig(), signal);
    return { outcome: "done", patch: { setUpAt: Date.now() } };
  },
  run_loop: ({ checkout, driver }, ticket, signal) => runLoop(checkout, ticket, driver, signal),
  async take_turn(world, _, signal) {
    const release = await awaitLock([join(world.checkout.commonDir, "loopcraft", "locks", "landing")], signal);
    if (signal.aborted) release();
    else world.turn = release;
    return { outcome: "done" };
  },
  survey: ({ checkout }, ticket) => survey(checkout, ticket),
  check_merge: ({ checkout }, ticket, signal) => checkMerge(checkout, ticket, signal),
  move_base: ({ checkout }, ticket) => moveBase(checkout, ticket),
  repair: ({ checkout, driver }, ticket, signal) => repair(checkout, ticket, driver, signal),
  async keep_work({ checkout, driver }, ticket, signal) {
    await driver.release(ticket.dir);
    return noted(ticket, await keepWork(checkout, ticket, signal));
  },
  remove_worktree: async ({ checkout }, ticket) => noted(ticket, await removeAll(checkout, ticket)),
};

const obstacleOf = ({ text, next }: Message): { message: string; next?: Next[] } => ({ message: text, next });

export const ticketImplementations = (
  perform: (work: Work) => Actor<TicketContext>,
  endTurn: () => void,
): Implementations<TicketContext, Event> => ({
  guards: {
    outcome: (_, { output }, outcome) => output?.outcome === outcome,
    wants_landing: ({ wantsLanding }) => wantsLanding,
    in_base: ({ landed }) => landed !== undefined,
    repair_left: ({ repairs }) => repairs < MAX_REPAIRS,
    rerun_left: ({ reruns }) => reruns < 1,
    try_left: ({ tries }) => tries < MAX_TRIES,
  },
  updates: {
    begin: (_, { type, land = type === "land" }) => ({
      wantsLanding: land,
      repairs: 0,
      reruns: 0,
      tries: 0,
      obstacle: undefined,
    }),
    keep_error: (_, { error }) => ({ obstacle: { ...obstacleOf(refusalOf(error)), isError: true } }),
    count_repair: ({ repairs }) => ({ repairs: repairs + 1, reruns: 0 }),
    count_rerun: ({ reruns }) => ({ reruns: reruns + 1 }),
    count_try: ({ tries }) => ({ tries: tries + 1 }),
  },
  actions: { end_turn: endTurn },
  actors: Object.fromEntries(Object.entries(ACTORS).map(([name, work]) => [name, perform(work)])),
  keep: (_, { output }) => ({
    ...output?.patch,
    obstacle: output?.why
      ? { ...obstacleOf(asMessage(output.why)), isError: false, wasNotReady: output.wasNotReady }
      : undefined,
  }),
});

/** What holds of one pair of commits, and no longer once either may have moved. */
const ABOUT_THE_MERGE = ["no_open_flag", "checked"];
const USER = { user: true, invalidates: [...ABOUT_THE_MERGE, "kept", "may_remove"] };
const AGENT_WORKS = { needs: ["set_up"], invalidates: [...ABOUT_THE_MERGE, "kept"] };
const IN_BASE = { ensures: ["may_remove"] };

const CONTRACTS: Contracts = {
  guards: {
    outcome: { readsOutcome: true },
    in_base: { ifTrue: { ensures: ["in_base"] } },
    repair_left: { ifTrue: { checks: ["repairs"] } },
    rerun_left: { ifTrue: { checks: ["reruns"] } },
    try_left: { ifTrue: { checks: ["tries"] } },
  },
  actions: {
    begin: { resets: ["repairs", "reruns", "tries"] },
    count_repair: { spends: ["repairs"], resets: ["reruns"] },
    count_rerun: { spends: ["reruns"] },
    count_try: { spends: ["tries"] },
    end_turn: { invalidates: ["turn"] },
  },
  actors: {
    find_start: { outcomes: { found: {}, set_up: { ensures: ["set_up"] }, merged: IN_BASE, held: {} } },
    set_up: { outcomes: { done: { ensures: ["set_up"] } } },
    run_loop: { ...AGENT_WORKS, outcomes: { finished: {}, waits: {} } },
    take_turn: { outcomes: { done: { ensures: ["turn"] } } },
    survey: {
      invalidates: ABOUT_THE_MERGE,
      outcomes: {
        ready: { ensures: ["set_up", "no_open_flag"] },
        merged: IN_BASE,
        repairing: { ensures: ["set_up"] },
        held: {},
      },
    },
    check_merge: { needs: ["no_open_flag"], outcomes: { green: { ensures: ["checked"] }, red: {}, passed_before: {} } },
    move_base: {
      needs: [...ABOUT_THE_MERGE, "turn"],
      outcomes: { moved: IN_BASE, stale: { invalidates: ABOUT_THE_MERGE }, held: {} },
    },
    repair: { ...AGENT_WORKS, outcomes: { tried: {} } },
    keep_work: { outcomes: { done: { ensures: ["kept"] } } },
    remove_worktree: { needs: ["kept", "may_remove"], outcomes: { done: {} } },
  },
  events: { run: USER, land: USER, drop: { ...USER, invalidates: ["kept"], ensures: ["may_remove"] }, halt: USER },
  tags: { landed: { needs: ["in_base"] } },
};

/** What is wrong with a chart of the ticket. A word that it does not know is thrown, with its line. */
export function proveTicket(chart: Chart): Flaw[] {
  compile(
    chart,
    ticketImplementations(
      () => async () => {},
      () => {},
    ),
  );
  return prove(chart, CONTRACTS);
}
