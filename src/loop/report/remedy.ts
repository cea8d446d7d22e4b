import type { Exit } from "../../chart/explain.ts";
import type { LoopContext, Reason } from "../context.ts";
import { isBudgetSpent } from "../guards.ts";

/** After these the agent would do the same again, unless it is told something new. */
const NEED_A_HINT: Reason["code"][] = ["blocked", "attempts", "oscillation", "stalled", "permission"];

/** What helps with a pause more than a resume does. */
function remedyOf(context: LoopContext): Partial<Exit> | undefined {
  const code = context.pause.reason?.code;
  if (!code) return undefined;
  if (code === "budget" && isBudgetSpent(context)) return { event: "budget", description: "raise the budget first" };
  const isHinted = context.task.hints.length > (context.pause.hints ?? 0);
  if (NEED_A_HINT.includes(code) && !isHinted)
    return { event: "hint", description: "tell the agent what it lacks, then resume" };
  return code === "finding" ? { event: "approve" } : undefined;
}

/** The chart's ways out, in its order, but for the one that helps with this pause. */
export function helpfulFirst(context: LoopContext, exits: Exit[]): Exit[] {
  const remedy = exits.some(({ event }) => event === "resume") ? remedyOf(context) : undefined;
  const helps = exits.find(({ event, unmet }) => event === remedy?.event && unmet.length === 0);
  return helps ? [{ ...helps, ...remedy }, ...exits.filter((exit) => exit !== helps)] : exits;
}
