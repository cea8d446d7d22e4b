import { common } from "../base/lists.ts";
import { joined, type Message } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { lines } from "../base/text.ts";
import { describeList, listedOf } from "../commands/list.ts";
import { outcomeOfTicket } from "../commands/send.ts";
import { findBackground } from "../commands/where.ts";
import { readConfig } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import { isOver, type Ticket } from "../tickets/context.ts";
import { requireCheckout } from "../tickets/create.ts";
import { entryOf, type QueueEntry, type QueueHandling, runQueue } from "../tickets/queue.ts";
import { describeState, tagsOfState } from "../tickets/standing.ts";
import { finishedTickets, syncTickets } from "../tickets/sync.ts";
import { watchedTickets, watchTickets } from "../tickets/watch.ts";
import { backgroundOf, settingsDir } from "../workspace/background.ts";
import { EXIT_CODES, type Options } from "./options.ts";
import { forTerminal } from "./output.ts";
import { budgetOf, describeEnd, exitCodeOf, type QueueOptions, withBoard } from "./queue.ts";
import { drive, requireUser } from "./user.ts";

// The commands that are for all finished tickets, or for the one that --loop names.

async function chosen(options: Options): Promise<{ checkout: Repository; named?: Ticket }> {
  const { dir, loop = backgroundOf(dir)?.name } = options;
  await requireUser(dir);
  const checkout = await requireCheckout(dir);
  readConfig(checkout.dir);
  return { checkout, named: loop === undefined ? undefined : (await findBackground({ dir, loop })).ticket };
}

export async function sync(options: QueueOptions): Promise<void> {
  const { checkout, named } = await chosen(options);
  const tickets = named ? [named] : finishedTickets(checkout);
  if (tickets.length === 0) return console.error("No background loop is finished, so there is nothing to sync.");
  await withBoard(checkout, tickets, options, (handling) => syncTickets(checkout, tickets, handling));
}

/** Prints what each ticket is at work on, and what its round has come to, if that is news. */
function reporter(checkout: Repository, json: boolean | undefined): Pick<QueueHandling, "onChange" | "onEnd"> {
  const last = new Map<string, string>();
  const print = (message: Message | string, name: string): void =>
    (json ? console.error : console.log)(`${new Date().toLocaleTimeString()}  ${forTerminal(message, name)}`);
  return {
    onChange({ name, state }): void {
      if (common(tagsOfState(state), ["slow", "in_loop"]).length > 0) print(`${name}  ${describeState(state)}…`, name);
    },
    onEnd(entry): void {
      const ticket = "ticket" in entry ? entry.ticket : undefined;
      const line = ticket ? describeList([listedOf(checkout, ticket)]) : entry.name;
      // The line has the pull request's address already.
      const said = describeEnd(checkout, ticket ? { ...entry, ticket: { ...ticket, pullRequest: undefined } } : entry);
      const standing = lines(line, ticket ? ticket.obstacle?.message : said.text);
      if (standing !== last.get(entry.name) || ticket?.remarks.length) print(joined(line, said), entry.name);
      last.set(entry.name, standing);
    },
  };
}

export async function watch(options: QueueOptions): Promise<void> {
  const { jobs, json, yes, model } = options;
  const { checkout, named } = await chosen(options);
  const tickets = watchedTickets(checkout, named?.name);
  if (tickets.length === 0) {
    const text = `${named ? `${named.name} has no` : "There is no"} open pull request to watch.`;
    return console.error(forTerminal({ text, next: [{ command: "pr", purpose: "open one" }] }, named?.name));
  }
  const budget = budgetOf(checkout, tickets, options);
  const userOf = (): { status?(line: string): void } => (json ? { status: console.log } : {});
  await drive({ checkout: checkout.dir, yes, model, userOf, ...budget?.shared() }, async (driver, signal) => {
    let lastProblem = "";
    const onProblem = ({ message }: Problem): void => {
      if (message !== lastProblem) console.error(`loopcraft: ${forTerminal(lines(message, "The watch goes on."))}`);
      lastProblem = message;
    };
    const handling = { driver, signal, jobs, budget, name: named?.name, onProblem, ...reporter(checkout, json) };
    const ends = await watchTickets(checkout, handling);
    const isLeftOpen = ends.some((entry) => "ticket" in entry && !entry.ticket.landed);
    return exitCodeOf(checkout, ends) || (isLeftOpen ? EXIT_CODES.waiting : EXIT_CODES.ok);
  });
}

/** Prints only the pull requests' addresses on standard output, for scripts. */
export async function pr(options: Options & { includeBase?: boolean }): Promise<void> {
  const { dir, includeBase } = options;
  const { checkout, named } = await chosen(options);
  const tickets = named ? [named] : finishedTickets(checkout);
  if (named && isOver(named)) throw new Problem(`${named.name} has been ${named.state}, so it has no branch.`);
  if (tickets.length === 0)
    throw new Problem("No background loop is finished. To push one that is not as a draft, name it with --loop.");
  const onEnd = (entry: QueueEntry): void => {
    const ticket = "ticket" in entry ? entry.ticket : undefined;
    const isPushed = ticket && !isOver(ticket) && outcomeOfTicket(checkout, ticket) === "ok";
    const said = isPushed ? lines(ticket.remarks) : describeEnd(checkout, entry);
    const text = forTerminal(said, entry.name);
    if (text) console.error(`loopcraft: ${named ? "" : `${entry.name}: `}${text}`);
    if (isPushed) console.log(forTerminal(ticket.pullRequest?.url ?? ""));
  };
  await drive({ checkout: settingsDir(dir) }, async (driver, signal) => {
    const handling = { driver, signal, jobs: 1, onEnd: (entry: QueueEntry) => signal.aborted || onEnd(entry) };
    return exitCodeOf(
      checkout,
      await runQueue(checkout, tickets.map(entryOf), handling, () => ({
        type: "pr",
        includeBase,
        keepsClosed: !named,
      })),
    );
  });
}
