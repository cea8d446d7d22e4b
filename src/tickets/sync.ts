import { orNothing, orProblem, Problem } from "../base/problem.ts";
import type { Forge, PullRequestStatus } from "../forge/forge.ts";
import type { Repository } from "../git/repository.ts";
import { phaseOf } from "../loop/report/status.ts";
import { isOver, type Ticket } from "./context.ts";
import { entryOf, type QueueEntry, type QueueHandling, runQueue } from "./queue.ts";
import { Forges, fetchBranches } from "./remote.ts";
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

export interface Look {
  /** By the address of the pull request. */
  statuses: Map<string, PullRequestStatus>;
  /** Why the forge could not say. */
  problem?: Problem;
}

async function askStatuses(forges: Forges, tickets: Ticket[]): Promise<Look["statuses"]> {
  const urls = new Map<Forge, string[]>();
  for (const ticket of tickets) {
    const forge = ticket.pullRequest && (await forges.of(ticket));
    if (forge && ticket.pullRequest) urls.set(forge, [...(urls.get(forge) ?? []), ticket.pullRequest.url]);
  }
  const statuses: Look["statuses"] = new Map();
  for (const [forge, all] of urls) for (const [url, status] of await forge.statuses(all)) statuses.set(url, status);
  return statuses;
}

/** The forge is asked first, so that the fetch has the commits that it names. */
export async function lookAtRemotes(
  checkout: Repository,
  tickets: Ticket[],
  forges: Forges,
  signal?: AbortSignal,
): Promise<Look> {
  const answer = await orProblem(() => askStatuses(forges, tickets));
  await fetchBranches(checkout, tickets, signal);
  return answer instanceof Problem ? { statuses: new Map(), problem: answer } : { statuses: answer };
}

export const statusIn = ({ statuses }: Look, { pullRequest }: Ticket): PullRequestStatus | undefined =>
  statuses.get(pullRequest?.url ?? "");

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
