import type { StateValue } from "xstate";
import { grouped } from "../../base/grouped.ts";
import type { Message, Next } from "../../base/message.ts";
import { counted, lines, oneLine, wholeLine } from "../../base/text.ts";
import { testWith } from "../../chart/compile.ts";
import { type Exit, explain } from "../../chart/explain.ts";
import { activeStates } from "../../chart/restore.ts";
import { type Mutants, placeOf, quoteOf } from "../../verify/evidence.ts";
import { UNMET } from "../../verify/requirements/spec.ts";
import { plainChart } from "../chart.ts";
import type { LoopContext, Reason } from "../context.ts";
import { flagsOf } from "../ending.ts";
import type { Event, LoopEvent } from "../events.ts";
import { guards } from "../guards.ts";
import type { Step } from "../plan/steps.ts";
import { currentStep, stepNumber } from "../progress.ts";
import { assumptionsOf, requirementsOf, type Standing } from "../requirements/requirements.ts";
import { describeSpending, limitsOf } from "../spending.ts";
import { helpfulFirst } from "./remedy.ts";
import { describeRequirements } from "./requirements.ts";

/** The version of the state file's format. */
export const VERSION = 2;

/** A loop's state in its chart, and its context. */
export interface Snapshot {
  value: StateValue;
  context: LoopContext;
}

export const PHASES = [
  "planning",
  "awaiting_approval",
  "preparing",
  "executing",
  "verifying",
  "inspecting",
  "committing",
  "paused",
  "done",
  "stopped",
] as const;
export type Phase = (typeof PHASES)[number];

/** The documented part of the state file: everything but its snapshot. */
export interface Status {
  version: typeof VERSION;
  /** The name of a background loop. */
  name?: string;
  goal: string;
  phase: Phase;
  reason?: Reason;
  /** Open permissions and questions. */
  questions?: string[];
  requirements: Pick<Standing, "text" | "status" | "tests">[];
  assumptions: string[];
  step: number;
  steps: Step[];
  /** The flags that the user has not accepted yet. */
  flags: ReturnType<typeof flagsOf>;
  mutants?: Mutants;
  budget: {
    enabled: boolean;
    actionsCount: number;
    maxActions: number;
    estimatedCostUsd: number;
    maxCostUsd: number;
    tokens: number;
  };
}

export const tagsOf = (value: StateValue): string[] => activeStates(plainChart, value).flatMap(({ tags }) => tags);

export const phaseOf = (value: StateValue): Phase => {
  const tags = tagsOf(value);
  return PHASES.find((phase) => tags.includes(phase)) ?? "preparing";
};

export const hasEnded = (phase: Phase): boolean => phase === "done" || phase === "stopped";

export const waitsForUser = (phase: Phase): boolean => phase === "paused" || phase === "awaiting_approval";

export function statusOf({ value, context }: Snapshot): Status {
  const { goal } = context.task;
  const { reason } = context.pause;
  const { steps } = context.plan;
  const { spent } = context.spending;
  const { enabled, maxActions, maxCostUsd } = limitsOf(context);
  const phase = phaseOf(value);
  const questions = Object.values(context.turn.questions);
  return {
    version: VERSION,
    name: context.task.background?.name,
    goal,
    phase,
    ...(phase === "paused" && { reason }),
    ...(questions.length > 0 && !hasEnded(phase) && { questions }),
    requirements: requirementsOf(context).map(({ text, status, tests }) => ({ text, status, tests })),
    assumptions: assumptionsOf(context).map(({ text }) => text),
    step: Math.max(1, stepNumber(context)),
    steps,
    flags: flagsOf(context),
    mutants: context.final.mutants,
    budget: {
      enabled,
      actionsCount: spent.actions,
      maxActions,
      estimatedCostUsd: spent.costUsd,
      maxCostUsd,
      tokens: spent.tokens,
    },
  };
}

/** Whether nothing is left for the user: every step is committed, and no flag is open. */
export const needsNothingMore = ({ value, context }: Snapshot): boolean =>
  phaseOf(value) === "done" &&
  context.plan.steps.every(({ status }) => status === "done") &&
  flagsOf(context).length === 0;

export const isAllSkipped = ({ value, context }: Snapshot): boolean =>
  phaseOf(value) === "done" && context.plan.steps.every(({ status }) => status === "skipped");

/** The attempt under way at the current step, or else the last one made. */
export const attemptOf = ({ value, context }: Snapshot): number =>
  (currentStep(context)?.attempts ?? 0) +
  Number(tagsOf(value).includes("running") && context.step.progress !== "closed");

/** What the loop is doing, in the chart's own words. */
export const activityOf = (value: StateValue): string =>
  activeStates(plainChart, value).find(({ description }) => description)?.description ?? "";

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

const MARKS: Record<Step["status"], string> = { pending: "[ ]", active: "[>]", done: "[x]", skipped: "[-]" };

export function stepFacts({ status, attempts, commit }: Step): string {
  const facts = [commit?.slice(0, 7), attempts > 0 && counted(attempts, "attempt"), status === "skipped" && status];
  const said = facts.filter(Boolean).join(", ");
  return said && ` (${said})`;
}

export const describeStep = (step: Step, index: number): string =>
  `${MARKS[step.status]} ${index + 1}. ${oneLine(step.title)}${stepFacts(step)}`;

/** The most flags that a report shows for one step. */
const MAX_FLAGS = 20;

/** The open flags, with the old and the new lines, and what the agent said about each step that has any. */
export function describeFlags(all: Status["flags"], steps: Step[]): string[] {
  const groups = grouped(all, ({ step, isLater }) => (isLater ? "a commit after the end" : `step ${step}`));
  return [...groups].flatMap(([where, flags]) => {
    // The flag of an unmet requirement has the agent's words in its own message.
    const first = flags.find(({ rule, isLater }) => rule !== UNMET && !isLater);
    const summary = first && steps[first.step - 1]?.summary;
    const shown = flags
      .slice(0, MAX_FLAGS)
      .map((flag) => lines(`${placeOf(flag)}[${flag.rule}] ${flag.message}`, quoteOf(flag)));
    const more =
      flags.length > MAX_FLAGS && `… and ${flags.length - MAX_FLAGS} more, which \`loopcraft status --json\` lists.`;
    const after = lines(more, summary && `The agent says: ${wholeLine(summary)}`);
    return shown.map((text, at) =>
      lines(`Flag on ${where}: ${text}`, at === shown.length - 1 && after).replace(/\n+/g, "\n    "),
    );
  });
}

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
