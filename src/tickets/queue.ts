import pLimit from "p-limit";
import { explained, Problem } from "../base/problem.ts";
import type { Repository } from "../git/repository.ts";
import { isOver, type Ticket } from "./context.ts";
import { createTickets } from "./create.ts";
import type { TicketFile } from "./files.ts";
import type { TicketEvent } from "./machine.ts";
import type { QueueBudget } from "./queue-budget.ts";
import { isUnderWay } from "./standing.ts";
import { readTicket, writeTicket } from "./store.ts";
import { type Handling, runTicket } from "./ticket.ts";

/** A ticket of a queue, or the problem with its file. */
export type QueueEntry = { name: string; after: string[] } & ({ ticket: Ticket } | { problem: string });

export const entryOf = (ticket: Ticket): QueueEntry => ({ name: ticket.name, after: ticket.after, ticket });

/** The ticket that an earlier `queue` made from this file. It gets the file's present text, which its chart acts on. */
function updateEarlier(checkout: Repository, file: TicketFile): Ticket | Problem | undefined {
  const ticket = "order" in file ? readTicket(checkout, file.name) : undefined;
  if (!ticket || !("order" in file)) return undefined;
  const { goal, plan, issue } = file.order;
  const hasChanged = ticket.goal !== goal;
  if (hasChanged && (isOver(ticket) || ticket.issue?.url !== issue?.url)) return undefined;
  if (isOver(ticket) || isUnderWay(checkout, ticket)) return ticket;
  // A revision needs no approval.
  if (hasChanged && ticket.setUpAt && issue?.isByWriter === false)
    return new Problem(
      `Its text has changed, and its author is not known to have write access. Ask for the change yourself with \`loopcraft revise --loop ${ticket.name}\`, or drop that loop and queue the issue again.`,
    );
  const edited = { ...ticket, goal, ...(!ticket.setUpAt && { plan, issue }), after: file.after };
  writeTicket(checkout, edited);
  return edited;
}

export async function enqueue(
  checkout: Repository,
  files: TicketFile[],
  shared: Pick<Ticket, "checks">,
): Promise<QueueEntry[]> {
  const tickets = new Map<TicketFile, Ticket | Problem | undefined>();
  for (const file of files) tickets.set(file, updateEarlier(checkout, file));
  const fresh = files.flatMap((file) => ("order" in file && !tickets.get(file) ? file : []));
  const made = await createTickets(
    checkout,
    fresh.map(({ order }) => ({ ...order, ...shared })),
  );
  for (const [index, file] of fresh.entries()) tickets.set(file, made[index]);
  return files.map((file) => {
    const { name, after } = file;
    const ticket = tickets.get(file);
    if (ticket && !(ticket instanceof Problem)) return { name, after, ticket };
    return { name, after: [], problem: "problem" in file ? file.problem : `${file.file}: ${ticket?.message}` };
  });
}

export interface QueueHandling extends Handling {
  jobs: number;
  land?: boolean;
  budget?: QueueBudget;
  onEnd(entry: QueueEntry): void;
}

/** Runs each ticket as far as it can go. A ticket starts when its parents have come to rest. */
export function runQueue(
  checkout: Repository,
  entries: QueueEntry[],
  { jobs, land, budget, onEnd, ...given }: QueueHandling,
  eventFor: (ticket: Ticket) => TicketEvent = (): TicketEvent => ({ type: "run", land }),
): Promise<QueueEntry[]> {
  const handling: Handling = {
    ...given,
    isBudgetSpent: () => budget?.isSpent() ?? false,
    onChange(ticket) {
      budget?.follow(ticket);
      given.onChange?.(ticket);
    },
  };
  const job = pLimit(jobs);
  const ends = new Map<string, Promise<QueueEntry>>();
  async function run(entry: QueueEntry & { ticket: Ticket }): Promise<QueueEntry> {
    const { name, after } = entry;
    // After this tick, every ticket's promise is in `ends`.
    await Promise.resolve();
    await Promise.all(after.map((each) => ends.get(each)));
    return job(async () => {
      try {
        return { name, after, ticket: await runTicket(checkout, name, eventFor(entry.ticket), handling) };
      } catch (error) {
        return { name, after, problem: explained(error) };
      } finally {
        await handling.driver.release(entry.ticket.dir);
      }
    });
  }
  return Promise.all(
    entries.map((entry) => {
      if ("problem" in entry) return entry;
      const end = run(entry).then((result) => {
        onEnd(result);
        return result;
      });
      ends.set(entry.name, end);
      return end;
    }),
  );
}
