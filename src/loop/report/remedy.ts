import type { Exit } from "../../chart/explain.ts";
import type { LoopContext, Reason } from "../context.ts";
import { isBudgetSpent } from "../guards.ts";

/** After these pauses the agent would fail in the same way again, unless it gets a hint. */
const NEED_A_HINT: Reason["code"][] = ["blocked", "attempts", "oscillation", "stalled", "permission"];

/** The command that helps more with this pause than a plain resume. */
function remedyOf(context: LoopContext): Partial<Exit> | undefined {
  const code = context.pause.reason?.code;
  if (!code) return undefined;
  if (code === "budget" && isBudgetSpent(context)) return { event: "budget", description: "raise the budget first" };
  const isHinted = context.task.hints.length > (context.pause.hints ?? 0);
  if (NEED_A_HINT.includes(code) && !isHinted)
    return { event: "hint", description: "tell the agent what it lacks, then resume" };
  return code === "finding" ? { event: "approve" } : undefined;
}

/** The commands in the chart's order, with the one that helps with this pause moved to the front. */
export function helpfulFirst(context: LoopContext, exits: Exit[]): Exit[] {
  const remedy = exits.some(({ event }) => event === "resume") ? remedyOf(context) : undefined;
  const helps = exits.find(({ event, unmet }) => event === remedy?.event && unmet.length === 0);
  return helps ? [{ ...helps, ...remedy }, ...exits.filter((exit) => exit !== helps)] : exits;
}
