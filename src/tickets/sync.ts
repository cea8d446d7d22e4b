import { orNothing } from "../base/problem.ts";
import type { Repository } from "../git/repository.ts";
import { phaseOf } from "../loop/report/status.ts";
import { isOver, type Ticket } from "./context.ts";
import { lookAtRemotes, statusIn } from "./pull.ts";
import { entryOf, type QueueEntry, type QueueHandling, runQueue } from "./queue.ts";
import { Forges } from "./remote.ts";
import { hasUnfinishedRepair } from "./standing.ts";
import { loopOf, readTicket, ticketNames } from "./store.ts";

// Commands for many tickets at once look at the remote once, for all of them.

/** A damaged ticket is left out. `list` names it. */
export const openTickets = (checkout: Repository): Ticket[] =>
  ticketNames(checkout)
    .flatMap((name) => orNothing(() => readTicket(checkout, name)) ?? [])
    .filter((ticket) => !isOver(ticket));

export const finishedTickets = (checkout: Repository): Ticket[] =>
  openTickets(checkout).filter((ticket) => {
    const loop = orNothing(() => loopOf(checkout, ticket));
    return loop && (phaseOf(loop.value) === "done" || hasUnfinishedRepair(loop));
  });

/** Closes each ticket whose work is in the base, and brings the base into the others. Parents go first. */
export async function syncTickets(
  checkout: Repository,
  tickets: Ticket[],
  options: QueueHandling,
): Promise<QueueEntry[]> {
  const forges = new Forges(checkout);
  const look = await lookAtRemotes(checkout, tickets, forges, options.signal);
  return runQueue(checkout, tickets.map(entryOf), { ...options, forges }, (ticket) => ({
    type: "sync",
    status: statusIn(look, ticket),
  }));
}
