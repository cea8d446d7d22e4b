import { join } from "node:path";
import pLimit from "p-limit";
import { waitFor } from "xstate";
import { awaitLock, holderOf, isHeld } from "../base/lock.ts";
import { Problem } from "../base/problem.ts";
import { type Chart, readChart, statesOf } from "../chart/chart.ts";
import { compile } from "../chart/compile.ts";
import { activeNames, restore } from "../chart/restore.ts";
import type { Repository } from "../git/repository.ts";
import type { Driver } from "../loop/driver.ts";
import { isOver, type Ticket, TicketContext } from "./context.ts";
import { type TicketEvent, ticketImplementations, type World } from "./machine.ts";
import { folderOf, requireTicket, writeTicket } from "./store.ts";

/** The process that ran a loop lets go of its ticket a moment after the loop has come to rest. */
const HANDOVER_MS = 3000;

const chart: Chart = readChart("ticket");

/** What a ticket is doing, in the chart's own words. */
export const activityOfTicket = ({ state }: Ticket): string =>
  statesOf(chart.root).find(({ name }) => name === state)?.description ?? "";

const lockOf = (checkout: Repository, name: string): string => join(folderOf(checkout, name), "ticket");

/** Whether a process is following the ticket's chart. One that was cut off is idle, whatever its file says. */
export const isUnderWay = (checkout: Repository, ticket: Ticket): boolean =>
  !isOver(ticket) && ticket.state !== "idle" && isHeld(lockOf(checkout, ticket.name));

export interface Handling {
  driver: Driver;
  /** Halts the ticket where it is. */
  signal?: AbortSignal;
  /** Hears of each state, before its actor begins. */
  onChange?(ticket: Ticket): void;
}

async function run(
  checkout: Repository,
  stored: Ticket,
  command: TicketEvent,
  { driver, signal, onChange }: Handling,
): Promise<Ticket> {
  const world: World = { checkout, driver };
  const oneAtATime = pLimit(1);
  const endTurn = (): void => {
    world.turn?.();
    world.turn = undefined;
  };
  const words = ticketImplementations(
    // An actor waits for the one before it to wind down, and for the state that started it to be stored.
    (work) => (context, aborted) =>
      oneAtATime(() =>
        save()
          .then(() => aborted.throwIfAborted())
          .then(() => work(world, context, aborted)),
      ),
    endTurn,
  );
  const actor = restore(compile(chart, words), { open: "idle" }, TicketContext.parse(stored));
  async function save(): Promise<Ticket> {
    const { value, context } = actor.getSnapshot();
    const ticket = { ...context, state: activeNames(value).at(-1) };
    writeTicket(checkout, ticket);
    onChange?.(ticket);
    return ticket;
  }
  const halt = (): void => actor.send({ type: "halt" });
  actor.start();
  if (!signal?.aborted) actor.send(command);
  signal?.addEventListener("abort", halt);
  await waitFor(actor, (snapshot) => snapshot.hasTag("resting"));
  signal?.removeEventListener("abort", halt);
  return oneAtATime(save).finally(() => actor.stop());
}

/** Gives a ticket a command, and follows its chart until that rests. One process at a time does this. */
export async function handle(
  checkout: Repository,
  name: string,
  command: TicketEvent,
  handling: Handling,
): Promise<Ticket> {
  requireTicket(checkout, name);
  const lock = lockOf(checkout, name);
  const release = await awaitLock([lock], AbortSignal.timeout(HANDOVER_MS)).catch((error: Error) => {
    if (error.name !== "AbortError") throw error;
  });
  if (!release)
    throw new Problem(
      `Process ${holderOf(lock)} is running or landing ${name}. Wait for it, or first run \`loopcraft pause --loop ${name}\`.`,
    );
  try {
    const stored = requireTicket(checkout, name);
    return isOver(stored) ? stored : await run(checkout, stored, command, handling);
  } finally {
    release();
  }
}
