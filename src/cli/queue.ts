import { randomUUID } from "node:crypto";
import { joined, type Message } from "../base/message.ts";
import { lines } from "../base/text.ts";
import { describeList, listedOf } from "../commands/list.ts";
import { outcomeOfTicket } from "../commands/send.ts";
import { readConfig } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import type { Spending } from "../loop/command.ts";
import { describeRest } from "../loop/report/messages.ts";
import { needsNothingMore } from "../loop/report/status.ts";
import type { User } from "../opencode/cli-driver.ts";
import { NO_LIMIT, type Spent } from "../session/budget.ts";
import { isOver } from "../tickets/context.ts";
import { requireCheckout } from "../tickets/create.ts";
import { readTicketFiles } from "../tickets/files.ts";
import { describeTicket } from "../tickets/messages.ts";
import { enqueue, type QueueEntry, runQueue } from "../tickets/queue.ts";
import { loopOf, ticketNames } from "../tickets/store.ts";
import { backgroundOf } from "../workspace/background.ts";
import { Board } from "./board.ts";
import { checksOf, EXIT_CODES, type Options } from "./options.ts";
import { forTerminal } from "./output.ts";
import { askAboutPlan, isAttended, say } from "./terminal.ts";
import { drive, requireUser } from "./user.ts";

export type QueueOptions = Options & { jobs: number; land?: boolean };

/** The limits apply to all tickets together, including their earlier spending. A limit that is not given is off. */
function budgetOf(checkout: Repository, entries: QueueEntry[], { maxCost, maxActions }: Options): Spending {
  if (!(maxCost ?? maxActions)) return {};
  const spent: Record<string, Spent> = {};
  for (const entry of entries) {
    const loop = "ticket" in entry && loopOf(checkout, entry.ticket);
    if (loop) spent[entry.name] = loop.context.spending.spent;
  }
  return {
    limits: { enabled: true, maxCostUsd: maxCost ?? NO_LIMIT, maxActions: maxActions ?? NO_LIMIT },
    queue: { id: randomUUID(), spent },
  };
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
  if (!json && listed.length > 0) console.log(`\n${forTerminal(lines(describeList(listed), next))}`);
  const worst = (["refused", "waiting"] as const).find((outcome) => outcomes.includes(outcome));
  return EXIT_CODES[worst ?? "ok"];
}

/** Runs a background loop for each ticket, in one OpenCode. */
export async function queue(files: string[], options: QueueOptions): Promise<void> {
  const { dir, jobs, land = false, json, yes, model } = options;
  await requireUser(dir);
  const checkout = await requireCheckout(dir);
  readConfig(checkout.dir);
  const tickets = readTicketFiles(files, ticketNames(checkout));
  const entries = await enqueue(checkout, tickets, { checks: checksOf(options) });
  const names = entries.flatMap((entry) => ("ticket" in entry ? entry.name : []));
  const board = json ? undefined : new Board(checkout, names);
  // Report refused tickets now, because the user may leave before the queue ends.
  for (const entry of entries) if ("problem" in entry) console.error(`loopcraft: ${forTerminal(entry.problem)}`);
  const user = board && !yes && isAttended(json) ? asksAboutPlans(board) : {};
  const userOf = (): User => (json ? { status: console.log } : user);
  const orders = { checkout: checkout.dir, yes, model, userOf, ...budgetOf(checkout, entries, options) };
  await drive(orders, async (driver, signal) => {
    const ends = await runQueue(checkout, entries, {
      driver,
      jobs,
      land,
      signal,
      onChange: (ticket) => board?.follow(ticket),
      onEnd: (entry) => board?.end(entry.name, "problem" in entry ? entry.problem : entry.ticket),
    }).finally(() => board?.close());
    return conclude(checkout, ends, json);
  });
}
