import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { waitFor } from "xstate";
import { underLock } from "../base/fence.ts";
import { awaitLock, holderOf, isHeld, type Lock } from "../base/lock.ts";
import { orNothing, Problem } from "../base/problem.ts";
import { leaveRequest, listen } from "../base/requests.ts";
import { compile } from "../chart/compile.ts";
import { restore } from "../chart/restore.ts";
import { activeNames } from "../chart/value.ts";
import type { Repository } from "../git/repository.ts";
import { appendJournal } from "../loop/store/journal.ts";
import { entryOf } from "../loop/store/milestones.ts";
import { maskIn } from "../verify/secrets.ts";
import { isOver, type Ticket, TicketContext } from "./context.ts";
import { type TicketEvent, ticketImplementations } from "./machine.ts";
import { describeTicket } from "./messages.ts";
import { Forges } from "./remote.ts";
import { isUnderWay, lockOf, tagsOfState, ticketChart } from "./standing.ts";
import { homeOf, loopOf, requireTicket, writeTicket } from "./store.ts";
import type { World } from "./world.ts";

// Running a ticket's chart. One process at a time does this, and another can interrupt it.

/** The process that ran a loop releases its ticket a moment after the loop has come to rest. */
const HANDOVER_MS = 3000;
const WIND_DOWN_MS = 60_000;

export interface Handling extends Pick<World, "driver" | "isBudgetSpent"> {
  forges?: Forges;
  /** Halts the ticket where it is. */
  signal?: AbortSignal;
  /** Is told of each state, before its actor begins. */
  onChange?(ticket: Ticket): void;
}

/** An error is stored with the ticket, and may quote a hook's output. */
async function rethrowMasked({ dir }: Repository, error: unknown): Promise<never> {
  if (error instanceof Problem) error.message = await maskIn(dir, error.message);
  throw error;
}

/** Adds the result of a landing, a push or a drop to the loop's journal. */
function recordResult(checkout: Repository, ticket: Ticket): void {
  const event = isOver(ticket) ? ticket.state : ticket.wants;
  const { text } = describeTicket(ticket);
  const loop = text && ["landed", "dropped", "land", "pr"].includes(event) && loopOf(checkout, ticket);
  if (loop) appendJournal(homeOf(checkout, ticket), loop.context.id, { ...entryOf(loop, `ticket.${event}`), text });
}

async function runChart(
  checkout: Repository,
  stored: Ticket,
  lock: Lock,
  command: TicketEvent,
  { driver, forges = new Forges(checkout), isBudgetSpent, signal, onChange }: Handling,
): Promise<Ticket> {
  const world: World = { checkout, driver, forges, isBudgetSpent };
  const oneAtATime = pLimit(1);
  // An actor waits for the one before it to wind down, and for its own state to be stored.
  const implementations = ticketImplementations(
    world,
    (work) => (context, aborted) =>
      oneAtATime(() => {
        aborted.throwIfAborted();
        save();
        onChange?.(current());
        return underLock(lock, () => work(world, context, aborted)).catch((error) => rethrowMasked(checkout, error));
      }),
  );
  const machine = restore(
    compile(ticketChart, implementations),
    { open: { idle: "not_started" } },
    TicketContext.parse(stored),
  );
  function current(): Ticket {
    const { value, context } = machine.getSnapshot();
    const states = activeNames(value);
    return { ...context, state: states.includes("idle") ? "idle" : states.at(-1) };
  }
  const save = (): void => underLock(lock, () => writeTicket(checkout, current()));
  // Whoever interrupts reads the file next, so it is written at once.
  const sendAndSave = (type: "halt" | "interrupt"): void => {
    machine.send({ type });
    orNothing(save);
  };
  const halt = (): void => sendAndSave("halt");
  const stopListening = listen(lockOf(checkout, stored.name), lock, {
    onRequest: () => sendAndSave("interrupt"),
    onLost: halt,
  });
  try {
    machine.start();
    if (!signal?.aborted) machine.send(command);
    signal?.addEventListener("abort", halt);
    await waitFor(machine, (snapshot) => snapshot.hasTag("resting"));
    await oneAtATime(save);
    // The command has had its effect, so a damaged state file or a full disk must not make it look failed.
    orNothing(() => underLock(lock, () => recordResult(checkout, current())));
    onChange?.(current());
    return current();
  } finally {
    signal?.removeEventListener("abort", halt);
    stopListening();
    machine.stop();
  }
}

/** Sends a ticket a command, and runs its chart until that rests. */
export async function runTicket(
  checkout: Repository,
  name: string,
  command: TicketEvent,
  handling: Handling,
): Promise<Ticket> {
  requireTicket(checkout, name);
  const lock = lockOf(checkout, name);
  const held = await awaitLock([lock], AbortSignal.timeout(HANDOVER_MS)).catch((error: Error) => {
    if (error.name !== "AbortError") throw error;
  });
  if (!held)
    throw new Problem(
      `Process ${holderOf(lock)} is at work on ${name}. Wait for it, or first run \`loopcraft pause --loop ${name}\`.`,
    );
  try {
    const stored = requireTicket(checkout, name);
    return isOver(stored) ? stored : await runChart(checkout, stored, held, command, handling);
  } finally {
    held.release();
  }
}

/**
 * Keeps a ticket from landing, pushing or starting more work, if a process is about to do that. If the process has
 * already begun, this waits until it releases the lock, and returns the ticket. The ticket may have landed after all.
 */
export async function interruptTicket(checkout: Repository, name: string): Promise<Ticket | undefined> {
  const ticket = requireTicket(checkout, name);
  if (!isUnderWay(checkout, ticket) || ["run", "drop"].includes(ticket.wants)) return undefined;
  const lock = lockOf(checkout, name);
  const isTaken = await leaveRequest(lock, "interrupt");
  if (isTaken && tagsOfState(requireTicket(checkout, name).state).includes("before_landing")) return undefined;
  for (const end = Date.now() + WIND_DOWN_MS; isHeld(lock); await sleep(25))
    if (!isTaken || Date.now() > end)
      throw new Problem(
        `Process ${holderOf(lock)} is landing or pushing ${name}, and has not stopped. End that process.`,
      );
  return requireTicket(checkout, name);
}
