import type { Repository } from "../git/repository.ts";
import type { Driver } from "../loop/driver.ts";
import type { Forges } from "./remote.ts";

/** What a ticket's actors work with. */
export interface World {
  checkout: Repository;
  driver: Driver;
  forges: Forges;
  /** Whether the budget that the ticket shares with its queue is spent. */
  isBudgetSpent?(): boolean;
  /** Releases the landing lock, while this ticket has it. */
  releaseLock?: () => void;
}
