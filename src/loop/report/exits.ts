import type { Message, Next } from "../../base/message.ts";
import { lines, oneLine } from "../../base/text.ts";
import { testWith } from "../../chart/compile.ts";
import { type Exit, explain } from "../../chart/explain.ts";
import { plainChart } from "../chart.ts";
import type { LoopContext, Reason } from "../context.ts";
import type { Event, LoopEvent } from "../events.ts";
import { guards } from "../guards.ts";
import { assumptionsOf, requirementsOf } from "../requirements/requirements.ts";
import { describeSpending, isBudgetSpent } from "../spending.ts";
import { describeRequirements } from "./requirements.ts";
import { activityOf, describeFlags, describeStep, type Snapshot, statusOf } from "./status.ts";

// The commands that the user can give a loop in its present state, and the status that lists them.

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
function helpfulFirst(context: LoopContext, exits: Exit[]): Exit[] {
  const remedy = exits.some(({ event }) => event === "resume") ? remedyOf(context) : undefined;
  const helps = exits.find(({ event, unmet }) => event === remedy?.event && unmet.length === 0);
  return helps ? [{ ...helps, ...remedy }, ...exits.filter((exit) => exit !== helps)] : exits;
}

/** Why a command is refused, by the name of the guard that refuses it. */
const WHY_NOT: Record<string, string> = {
  approved: "the plan is not approved yet",
  steps_left: "no step is left",
  can_go_back: "no step has begun that can be undone",
  acceptable: "this pause has nothing to accept",
};

/** The user's commands in this state, with the most helpful first. A refused command has its reason in `unmet`. */
export const exitsOf = ({ value, context }: Snapshot): Exit[] =>
  helpfulFirst(
    context,
    explain(plainChart, value, (guard, type) => testWith(guards, context, { type } as Event)(guard)),
  )
    .filter(({ command, unmet }) => command && !unmet.includes("flags_open"))
    // If a command has two transitions, the refused one is left out.
    .filter(
      ({ event, unmet }, _, all) =>
        unmet.length === 0 || !all.some((each) => each.event === event && each.unmet.length === 0),
    )
    .map((exit) => ({
      ...exit,
      unmet: exit.unmet.slice(0, 1).map((guard) => WHY_NOT[guard] ?? "the loop is not ready for it"),
    }));

/** Whether the chart takes this event in this state. */
export const takes = ({ value, context }: Snapshot, event: LoopEvent): boolean =>
  explain(plainChart, value, testWith(guards, context, event as Event)).some(
    ({ event: type, unmet }) => type === event.type && unmet.length === 0,
  );

/** Whether an approval would accept flags, and leave the loop where it is. That needs no agent. */
export const acceptsFlags = (snapshot: Snapshot): boolean =>
  exitsOf(snapshot).some(({ event, unmet, target }) => event === "approve" && unmet.length === 0 && !target);

/** The arguments of the commands that take any. */
const USAGE: Record<string, string> = { rollback: "[step]", hint: "<text>", budget: "maxActions=… maxCostUsd=…" };

/** The commands that would move the loop now. */
export const movesOf = (snapshot: Snapshot): Next[] =>
  exitsOf(snapshot).flatMap(({ event, unmet, description }) =>
    unmet.length === 0 && description ? { command: event, args: USAGE[event], purpose: description } : [],
  );

/** A line for each command that a guard refuses now. */
const describeRefused = (snapshot: Snapshot): string[] =>
  exitsOf(snapshot)
    .filter(({ unmet, description }) => unmet.length > 0 && description)
    .map(
      ({ event, unmet }) => `You cannot ${event === "rollback" ? "roll back" : event} now, as ${unmet.join(" and ")}.`,
    );

export function describeStatus(snapshot: Snapshot): Message {
  const { phase, reason, questions = [], step, steps, flags } = statusOf(snapshot);
  const { context, value } = snapshot;
  const where = steps.length > 0 && context.plan.approved ? `, step ${step} of ${steps.length}` : "";
  // What matters most comes first: a toast shows only the top.
  const text = lines(
    `LoopCraft: ${phase.replace("_", " ")}${reason ? ` (${reason.code})` : ""}${where}`,
    reason?.message ?? `${activityOf(value)}.`,
    questions.map((text) => `Waiting for your answer: ${text}`),
    [...describeFlags(flags, steps), ...context.workspace.notes].map((note) => `! ${note}`),
    describeSpending(context),
    `Goal: ${context.task.title}`,
    describeRequirements(requirementsOf(context), assumptionsOf(context)),
    steps.map(describeStep),
    context.task.hints.map((hint) => `Hint: ${oneLine(hint)}`),
    describeRefused(snapshot),
  );
  return { text, next: movesOf(snapshot) };
}
