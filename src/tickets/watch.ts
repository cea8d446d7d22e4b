import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { holderOf, tryLock } from "../base/lock.ts";
import { orNothing, orProblem, Problem } from "../base/problem.ts";
import { RateLimited } from "../forge/forge.ts";
import type { Repository } from "../git/repository.ts";
import { stampOf } from "../loop/report/stamp.ts";
import type { Ticket } from "./context.ts";
import { type Look, lookAtRemotes, statusIn } from "./pull.ts";
import { entryOf, type QueueEntry, type QueueHandling, runQueue } from "./queue.ts";
import { Forges, readRefs } from "./remote.ts";
import { isUnderWay } from "./standing.ts";
import { loopOf, parentsOf } from "./store.ts";
import { openTickets } from "./sync.ts";

// Following the open pull requests. This file only decides when to look: the ticket's chart decides what is done.

/** The wait between two rounds doubles while nothing happens. */
const WAIT_MS = { least: 5000, most: 60_000 };

/** GitHub asks for longer waits if a rate limit comes again. */
const MOST_LIMITED_MS = 3_600_000;

export interface WatchOptions extends QueueHandling {
  /** Only this ticket. */
  name?: string;
  /** Is told why a round could not look at everything. */
  onProblem(problem: Problem): void;
  wait?(ms: number): Promise<unknown>;
}

export const watchedTickets = (checkout: Repository, name?: string): Ticket[] =>
  openTickets(checkout).filter((each) => each.pullRequest?.state === "open" && each.name === (name ?? each.name));

/** All that a round acts on. A ticket for which this has not changed is left alone. */
function situationOf(checkout: Repository, ticket: Ticket, look: Look, refs: Map<string, string>): string {
  const family = [ticket, ...parentsOf(checkout, ticket)];
  const branches = [ticket.base, ...family.map(({ branch }) => branch)];
  const tips = [...refs].filter(([ref]) => branches.some((branch) => ref?.endsWith(`/${branch}`)));
  const stamp = orNothing(() => stampOf(loopOf(checkout, ticket)));
  return JSON.stringify([statusIn(look, ticket), tips, stamp, family.map(({ landed }) => landed)]);
}

/** An error, as of the network, may pass. So after one, or after a failed edit of the pull request, the round is repeated. */
const gotThrough = (result: QueueEntry): boolean =>
  "ticket" in result &&
  (result.ticket.obstacle ? !result.ticket.obstacle.isError : result.ticket.pullRequest?.shows !== undefined);

class Watch {
  private readonly forges: Forges;
  /** By ticket, its situation before the last round that got through, and that round's result. */
  private readonly seen = new Map<string, string>();
  readonly ends = new Map<string, QueueEntry>();
  private waitMs = WAIT_MS.least;
  private limits = 0;

  constructor(
    private readonly checkout: Repository,
    private readonly options: WatchOptions,
  ) {
    this.forges = new Forges(checkout);
  }

  async run(): Promise<void> {
    const { checkout, forges, options } = this;
    const { name, signal, onProblem, wait = (ms: number): Promise<void> => sleep(ms, undefined, { signal }) } = options;
    const [first] = watchedTickets(checkout, name);
    if (first) await (await forges.of(first)).requireLogin();
    while (watchedTickets(checkout, name).length > 0 && !signal?.aborted) {
      const look = await orProblem(() => lookAtRemotes(checkout, watchedTickets(checkout, name), forges, signal));
      const problem = look instanceof Problem ? look : look.problem;
      if (problem) onProblem(problem);
      const hasWorked = !(look instanceof Problem) && !(problem instanceof RateLimited) && (await this.round(look));
      if (watchedTickets(checkout, name).length > 0) await wait(this.nextWait(hasWorked, problem));
    }
  }

  private nextWait(hasWorked: boolean, problem: Problem | undefined): number {
    this.waitMs = hasWorked ? WAIT_MS.least : Math.min(2 * this.waitMs, WAIT_MS.most);
    this.limits = problem instanceof RateLimited ? this.limits + 1 : 0;
    if (!(problem instanceof RateLimited)) return this.waitMs;
    return Math.max(problem.until - Date.now(), Math.min(WAIT_MS.most * 2 ** (this.limits - 1), MOST_LIMITED_MS));
  }

  /** Returns whether any ticket had news that was dealt with. */
  private async round(look: Look): Promise<boolean> {
    const { checkout, forges, options, seen, ends } = this;
    const refs = await readRefs(checkout);
    const free = watchedTickets(checkout, options.name).filter((ticket) => !isUnderWay(checkout, ticket));
    const situations = new Map(free.map((ticket) => [ticket.name, situationOf(checkout, ticket, look, refs)]));
    const due = free.filter(({ name }) => situations.get(name) !== seen.get(name));
    const results = await runQueue(checkout, due.map(entryOf), { ...options, forges }, (ticket) => ({
      type: ends.has(ticket.name) ? "poll" : "watch",
      status: statusIn(look, ticket),
    }));
    for (const result of results) ends.set(result.name, result);
    const through = results.filter(gotThrough);
    for (const { name } of through) seen.set(name, situations.get(name) ?? "");
    return through.length > 0;
  }
}

/** Returns each ticket's last result, once no pull request is open. */
export async function watchTickets(checkout: Repository, options: WatchOptions): Promise<QueueEntry[]> {
  const path = join(checkout.commonDir, "loopcraft", "locks", "watch");
  const lock = tryLock(path);
  if (!lock) throw new Problem(`Process ${holderOf(path)} is watching this repository already. End that one first.`);
  const watch = new Watch(checkout, options);
  await watch.run().finally(lock.release);
  return [...watch.ends.values()];
}
