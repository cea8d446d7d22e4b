import { joined, type Message, type Reply } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { dollars, lines } from "../base/text.ts";
import { describeList, listedOf } from "../commands/list.ts";
import { outcomeOfTicket } from "../commands/send.ts";
import { readConfig } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import type { Driver } from "../loop/driver.ts";
import { describeRest } from "../loop/report/messages.ts";
import { needsNothingMore } from "../loop/report/status.ts";
import type { User } from "../opencode/cli-driver.ts";
import { chosenBudget, describeUnattended, NO_LIMIT } from "../session/budget.ts";
import { isOver, type Ticket } from "../tickets/context.ts";
import { requireCheckout } from "../tickets/create.ts";
import { readTicketFiles, type TicketFile } from "../tickets/files.ts";
import { ticketsFromIssues } from "../tickets/issues.ts";
import { describeTicket } from "../tickets/messages.ts";
import { enqueue, type QueueEntry, type QueueHandling, runQueue } from "../tickets/queue.ts";
import { QueueBudget } from "../tickets/queue-budget.ts";
import { loopOf, ticketNames } from "../tickets/store.ts";
import { backgroundOf } from "../workspace/background.ts";
import { Board } from "./board.ts";
import { checksOf, EXIT_CODES, type Options } from "./options.ts";
import { forTerminal } from "./output.ts";
import { askAboutPlan, isAttended, say } from "./terminal.ts";
import { drive, requireUser } from "./user.ts";

export type QueueOptions = Options & { jobs: number; land?: boolean; issue?: number[]; label?: string };

/** The limits apply to all tickets together, including their earlier spending. A limit that is not given is off. */
export function budgetOf(
  checkout: Repository,
  tickets: Ticket[],
  { maxCost, maxActions }: Options,
): QueueBudget | undefined {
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
export function describeEnd(checkout: Repository, entry: QueueEntry): Message {
  if ("problem" in entry) return { text: entry.problem };
  const loop = isOver(entry.ticket) || entry.ticket.obstacle ? undefined : loopOf(checkout, entry.ticket);
  return entry.ticket.landed && !entry.ticket.landedOn && entry.ticket.notes.length + entry.ticket.remarks.length === 0
    ? { text: "" }
    : joined(describeTicket(entry.ticket), loop && !needsNothingMore(loop) && describeRest(loop));
}

const outcomeOf = (checkout: Repository, entry: QueueEntry): Reply["outcome"] =>
  "problem" in entry ? "refused" : outcomeOfTicket(checkout, entry.ticket);

export function exitCodeOf(checkout: Repository, ends: QueueEntry[]): number {
  const outcomes = ends.map((entry) => outcomeOf(checkout, entry));
  return EXIT_CODES[(["refused", "waiting"] as const).find((outcome) => outcomes.includes(outcome)) ?? "ok"];
}

function conclude(checkout: Repository, ends: QueueEntry[], json: boolean | undefined): number {
  for (const entry of ends) {
    const said = describeEnd(checkout, entry);
    const print = outcomeOf(checkout, entry) === "refused" || json ? console.error : console.log;
    if (said.text) print(`\n${forTerminal(joined(`== ${entry.name}`, said), entry.name)}`);
  }
  const listed = ends.flatMap((entry) => ("ticket" in entry ? listedOf(checkout, entry.ticket) : []));
  const next =
    listed.some(({ phase, landed }) => phase === "done" && !landed) &&
    "Next: `loopcraft report`, `revise` or `land` with --loop <name>, or `loopcraft pr` for all that are done.";
  const total = `The tickets have cost ${dollars(listed.reduce((sum, { costUsd }) => sum + costUsd, 0))} in all.`;
  if (!json && listed.length > 0)
    console.log(`\n${forTerminal(lines(describeList(listed, "with cost"), total, next))}`);
  return exitCodeOf(checkout, ends);
}

/** Runs `work` with one OpenCode for all the tickets, a budget if one is given, and a live line for each. */
export async function withBoard(
  checkout: Repository,
  tickets: Ticket[],
  options: QueueOptions,
  work: (handling: QueueHandling, board: Board | undefined) => Promise<QueueEntry[]>,
): Promise<void> {
  const { jobs, json, yes, model } = options;
  const names = tickets.map(({ name }) => name);
  const board = json ? undefined : new Board(checkout, names);
  const user = board && !yes && isAttended(json) ? asksAboutPlans(board) : {};
  const userOf = (): User => (json ? { status: console.log } : user);
  const budget = budgetOf(checkout, tickets, options);
  await drive({ checkout: checkout.dir, yes, model, userOf, ...budget?.shared() }, async (driver, signal) => {
    const onChange = (ticket: Ticket): void => board?.follow(ticket);
    const onEnd = (entry: QueueEntry): void =>
      board?.end(entry.name, "problem" in entry ? entry.problem : entry.ticket);
    const ends = await work({ driver, jobs, signal, budget, onChange, onEnd }, board).finally(() => board?.close());
    return conclude(checkout, ends, json);
  });
}

async function readTickets(
  checkout: Repository,
  files: string[],
  { issue, label }: QueueOptions,
): Promise<TicketFile[]> {
  const given = [files.length > 0, issue, label].filter(Boolean).length;
  if (given !== 1) throw new Problem("Give the tickets in one way: as files, with --issue, or with --label.");
  if (issue) return ticketsFromIssues(checkout, { numbers: issue });
  return label ? ticketsFromIssues(checkout, { label }) : readTicketFiles(files, ticketNames(checkout));
}

/** Runs a background loop for each ticket. */
export async function queue(files: string[], options: QueueOptions): Promise<void> {
  const { dir, land, label } = options;
  await requireUser(dir);
  const checkout = await requireCheckout(dir);
  readConfig(checkout.dir);
  const entries = await enqueue(checkout, await readTickets(checkout, files, options), { checks: checksOf(options) });
  if (entries.length === 0) return console.error(forTerminal(`No open issue has the label "${label}".`));
  const tickets = entries.flatMap((entry) => ("ticket" in entry ? entry.ticket : []));
  // Report refused tickets now, because the user may leave before the queue ends.
  for (const entry of entries) if ("problem" in entry) console.error(`loopcraft: ${forTerminal(entry.problem)}`);
  await withBoard(checkout, tickets, options, async (handling, board) => {
    if (!handling.budget) await board?.aside(() => sayOwnLimits(checkout, tickets, handling.driver));
    return runQueue(checkout, entries, { ...handling, land });
  });
}
