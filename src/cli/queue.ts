import { joined, type Message } from "../base/message.ts";
import { dollars, lines } from "../base/text.ts";
import { describeList, listedOf } from "../commands/list.ts";
import { outcomeOfTicket } from "../commands/send.ts";
import { readConfig } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import type { Driver } from "../loop/driver.ts";
import { describeRest } from "../loop/report/messages.ts";
import { needsNothingMore } from "../loop/report/status.ts";
import type { Queue } from "../loop/shared-budget.ts";
import type { User } from "../opencode/cli-driver.ts";
import { chosenBudget, describeUnattended, NO_LIMIT } from "../session/budget.ts";
import { isOver, type Ticket } from "../tickets/context.ts";
import { requireCheckout } from "../tickets/create.ts";
import { readTicketFiles } from "../tickets/files.ts";
import { describeTicket } from "../tickets/messages.ts";
import { enqueue, type QueueEntry, runQueue } from "../tickets/queue.ts";
import { QueueBudget } from "../tickets/queue-budget.ts";
import { loopOf, ticketNames } from "../tickets/store.ts";
import { backgroundOf } from "../workspace/background.ts";
import { Board } from "./board.ts";
import { checksOf, EXIT_CODES, type Options } from "./options.ts";
import { forTerminal } from "./output.ts";
import { askAboutPlan, isAttended, say } from "./terminal.ts";
import { drive, requireUser } from "./user.ts";

export type QueueOptions = Options & { jobs: number; land?: boolean };

/** The limits apply to all tickets together, including their earlier spending. A limit that is not given is off. */
function budgetOf(checkout: Repository, tickets: Ticket[], { maxCost, maxActions }: Options): QueueBudget | undefined {
  if (!(maxCost ?? maxActions)) return undefined;
  const limits = { enabled: true, maxCostUsd: maxCost ?? NO_LIMIT, maxActions: maxActions ?? NO_LIMIT };
  return new QueueBudget(checkout, tickets, limits);
}

/** With no shared budget each loop has its own, so a long queue can cost many times that. */
async function sayOwnLimits(checkout: Repository, tickets: Ticket[], driver: Driver): Promise<void> {
  if (tickets.every((ticket) => ticket.setUpAt || isOver(ticket))) return;
  // If OpenCode cannot start, each ticket reports that.
  const config = await driver.readConfig().catch(() => undefined);
  const limit = config && describeUnattended("Each ticket", chosenBudget(checkout.dir, config.budget));
  if (limit) say(lines(limit, "To limit all the tickets together, give --max-cost."));
}

/** Shows only the plans that need an answer, one at a time. */
const asksAboutPlans = (board: Board): User => ({
  decide: (plan, dir) =>
    board.aside(() => {
      say(lines(`Ticket ${backgroundOf(dir)?.name}`, plan.text));
      return askAboutPlan(dir);
    }),
});

/** What the user must know about a ticket, besides its line in the list. */
function describeEnd(checkout: Repository, entry: QueueEntry): Message {
  if ("problem" in entry) return { text: entry.problem };
  const loop = isOver(entry.ticket) || entry.ticket.obstacle ? undefined : loopOf(checkout, entry.ticket);
  return entry.ticket.landed && entry.ticket.notes.length + entry.ticket.remarks.length === 0
    ? { text: "" }
    : joined(describeTicket(entry.ticket), loop && !needsNothingMore(loop) && describeRest(loop));
}

function conclude(checkout: Repository, ends: QueueEntry[], json: boolean | undefined): number {
  const outcomes = ends.map((entry) => ("problem" in entry ? "refused" : outcomeOfTicket(checkout, entry.ticket)));
  for (const [index, entry] of ends.entries()) {
    const said = describeEnd(checkout, entry);
    const print = outcomes[index] === "refused" || json ? console.error : console.log;
    if (said.text) print(`\n${forTerminal(joined(`== ${entry.name}`, said), entry.name)}`);
  }
  const listed = ends.flatMap((entry) => ("ticket" in entry ? listedOf(checkout, entry.ticket) : []));
  const next =
    listed.some(({ phase, landed }) => phase === "done" && !landed) &&
    "Next: `loopcraft report`, `land` or `pr`, with --loop <name>.";
  const total = `The tickets have cost ${dollars(listed.reduce((sum, { costUsd }) => sum + costUsd, 0))} in all.`;
  if (!json && listed.length > 0)
    console.log(`\n${forTerminal(lines(describeList(listed, "with cost"), total, next))}`);
  const worst = (["refused", "waiting"] as const).find((outcome) => outcomes.includes(outcome));
  return EXIT_CODES[worst ?? "ok"];
}

/** Runs a background loop for each ticket, in one OpenCode. */
export async function queue(files: string[], options: QueueOptions): Promise<void> {
  const { dir, jobs, land = false, json, yes, model } = options;
  await requireUser(dir);
  const checkout = await requireCheckout(dir);
  readConfig(checkout.dir);
  const entries = await enqueue(checkout, readTicketFiles(files, ticketNames(checkout)), { checks: checksOf(options) });
  const tickets = entries.flatMap((entry) => ("ticket" in entry ? entry.ticket : []));
  // Report refused tickets now, because the user may leave before the queue ends.
  for (const entry of entries) if ("problem" in entry) console.error(`loopcraft: ${forTerminal(entry.problem)}`);
  const board = json
    ? undefined
    : new Board(
        checkout,
        tickets.map(({ name }) => name),
      );
  const user = board && !yes && isAttended(json) ? asksAboutPlans(board) : {};
  const userOf = (): User => (json ? { status: console.log } : user);
  const budget = budgetOf(checkout, tickets, options);
  const shared = budget && { limits: budget.limits, queue: (): Queue => budget.read() };
  await drive({ checkout: checkout.dir, yes, model, userOf, ...shared }, async (driver, signal) => {
    if (!budget) await board?.aside(() => sayOwnLimits(checkout, tickets, driver));
    const ends = await runQueue(checkout, entries, {
      driver,
      jobs,
      land,
      signal,
      budget,
      onChange: (ticket) => board?.follow(ticket),
      onEnd: (entry) => board?.end(entry.name, "problem" in entry ? entry.problem : entry.ticket),
    }).finally(() => board?.close());
    return conclude(checkout, ends, json);
  });
}
