import type { Override } from "../session/budget.ts";
import type { Amount, BudgetState, FleetRun, News, RunCommand, Share } from "./protocol.ts";

// A run's record of its repositories: what each has spent and may still spend, and its outcome. The run's workflow
// keeps this record, and `fleet status` builds it again from the workflow's history.

/** A share is at least this large while the budget lasts, since a loop that outruns its share is interrupted. */
const SMALLEST_SHARE: Amount = { actions: 50, costUsd: 1 };

/** A large budget has larger shares, so that its loops ask less often. */
const MAX_SHARES = 200;

/** A worker renews its share well within this time. An older share belongs to a worker that is gone. */
export const SHARE_EXPIRES_MS = 15 * 60_000;

/** Less than this is a rounding error. */
const MIN_COST_USD = 1e-6;

export const sumOf = (amounts: Amount[]): Amount => ({
  actions: amounts.reduce((sum, { actions }) => sum + actions, 0),
  costUsd: amounts.reduce((sum, { costUsd }) => sum + costUsd, 0),
});

const amountOf = ([actions, costUsd]: FleetRun["spent"][number] = [0, 0]): Amount => ({ actions, costUsd });

export const spentBy = (run: FleetRun, index: number): Amount => amountOf(run.spent[index]);

export const totalSpent = (run: FleetRun): Amount => sumOf(Object.values(run.spent).map(amountOf));

/** What is left of the limits after `used`. Returns undefined if either limit is reached. */
function leftOf({ maxActions, maxCostUsd }: Override = {}, used: Amount): Amount | undefined {
  const actions = (maxActions ?? Number.POSITIVE_INFINITY) - used.actions;
  const costUsd = (maxCostUsd ?? Number.POSITIVE_INFINITY) - used.costUsd;
  return actions > 0 && costUsd >= MIN_COST_USD ? { actions, costUsd } : undefined;
}

/** The part of the budget that is neither spent nor in a share. */
const freeIn = (run: FleetRun): Amount | undefined =>
  leftOf(run.limits, sumOf([totalSpent(run), ...Object.values(run.shares ?? {})]));

export function budgetStateOf(run: FleetRun): BudgetState {
  if (freeIn(run)) return "free";
  return leftOf(run.limits, totalSpent(run)) ? "shared out" : "spent";
}

/** A limit that the run does not have needs no share. */
const portionOf = (free: number, smallest: number): number =>
  Number.isFinite(free) ? Math.min(free, Math.max(smallest, Math.floor(free / MAX_SHARES))) : 0;

/** Call this after `applyNews`, which ends the old share. The shares and the spending together never pass the limits. */
export function grantShare(run: FleetRun, news: News, now: number): Share {
  run.shares = Object.fromEntries(Object.entries(run.shares ?? {}).filter(([, { at }]) => now - at < SHARE_EXPIRES_MS));
  const free = freeIn(run);
  const size = free && {
    actions: portionOf(free.actions, SMALLEST_SHARE.actions),
    costUsd: portionOf(free.costUsd, SMALLEST_SHARE.costUsd),
  };
  if (size) run.shares[news.index] = { ...size, at: now };
  return { ask: news.ask, limits: run.limits ?? {}, from: spentBy(run, news.index), size, budget: budgetStateOf(run) };
}

/** Any news of a repository returns what is left of its share. */
export function applyNews(run: FleetRun, { index, is, spent, outcome }: News): void {
  delete run.shares?.[index];
  if (spent) run.spent[index] = [spent.actions, spent.costUsd];
  if (outcome) run.outcomes = Object.assign(run.outcomes ?? {}, { [index]: outcome });
  if (is === "active" || is === "waits") run.open[index] = is;
  if (is === "ended" || is === "stopped") delete run.open[index];
  if (is === "stopped" && !run.stopped.includes(index)) run.stopped.push(index);
}

export function applyCommand(run: FleetRun, command: RunCommand): void {
  if (command.type === "release") run.allowed = run.repositories.length;
  if (command.type === "limits") run.limits = { ...run.limits, ...command.limits };
  if (command.type === "hint") run.hints.push({ index: command.index, text: command.text });
  if (command.type === "stop" && command.index === undefined) run.isStopped = true;
  if (command.type === "stop" && command.index !== undefined) applyNews(run, { index: command.index, is: "stopped" });
}
