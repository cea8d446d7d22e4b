import { dollars } from "../base/text.ts";
import { actionsSpent, addSpent, costSpent, describeBudget, type Limits, type Spent } from "../session/budget.ts";
import type { LoopContext } from "./context.ts";

export const limitsOf = ({ task, spending }: LoopContext): Limits => ({
  ...spending.defaults,
  ...task.config.budget,
  ...spending.override,
});

/** What counts against the limits. */
export const spentOf = ({ spending: { spent, shared } }: LoopContext): Spent =>
  shared ? addSpent(spent, shared.others) : spent;

export const isActionsSpent = (context: LoopContext): boolean => actionsSpent(spentOf(context), limitsOf(context));
export const isCostSpent = (context: LoopContext): boolean => costSpent(spentOf(context), limitsOf(context));
export const isBudgetSpent = (context: LoopContext): boolean => isActionsSpent(context) || isCostSpent(context);

export function describeSpending(context: LoopContext): string {
  const { spent, shared } = context.spending;
  const { tokens, costUsd } = context.tester.spent;
  const parts = [
    describeBudget(limitsOf(context), spentOf(context)),
    shared && `That is for its whole queue, and ${dollars(spent.costUsd)} of it is this loop's.`,
    tokens > 0 && `The tester's part is ${tokens.toLocaleString("en")} tokens and ${dollars(costUsd)}.`,
  ];
  return parts.filter(Boolean).join(" ");
}
