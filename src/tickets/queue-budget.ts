import { randomUUID } from "node:crypto";
import { orNothing } from "../base/problem.ts";
import type { Repository } from "../git/repository.ts";
import type { Queue } from "../loop/shared-budget.ts";
import { actionsSpent, addSpent, costSpent, type Limits, NOTHING_SPENT, type Spent } from "../session/budget.ts";
import { isOver, type Ticket } from "./context.ts";
import { loopOf } from "./store.ts";

/** The budget that a queue's tickets share, and what their loops have spent, in earlier runs too. */
export class QueueBudget {
  private readonly id = randomUUID();
  private readonly spent: Record<string, Spent> = {};
  /** The tickets that may have spent more since they were last read. A long queue's others are not read again. */
  private readonly changed: Map<string, Ticket>;

  constructor(
    private readonly checkout: Repository,
    tickets: Ticket[],
    readonly limits: Limits,
  ) {
    this.changed = new Map(tickets.map((ticket) => [ticket.name, ticket]));
  }

  follow(ticket: Ticket): void {
    this.changed.set(ticket.name, ticket);
  }

  read(): Queue {
    for (const [name, ticket] of this.changed) {
      // The agent may have damaged the state file. The last reading then stands.
      const loop = orNothing(() => loopOf(this.checkout, ticket));
      if (loop) this.spent[name] = loop.context.spending.spent;
      if (ticket.state === "idle" || isOver(ticket)) this.changed.delete(name);
    }
    return { id: this.id, spent: this.spent };
  }

  /** What a driver needs to make its loops share this budget. */
  shared(): { limits: Limits; queue(): Queue } {
    return { limits: this.limits, queue: () => this.read() };
  }

  isSpent(): boolean {
    const total = Object.values(this.read().spent).reduce(addSpent, NOTHING_SPENT);
    return actionsSpent(total, this.limits) || costSpent(total, this.limits);
  }
}
