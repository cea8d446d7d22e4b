import type { StateValue } from "xstate";
import { grouped } from "../../base/grouped.ts";
import { counted, lines, oneLine } from "../../base/text.ts";
import { activeStates } from "../../chart/value.ts";
import { type Mutants, placeOf, quoteOf } from "../../verify/evidence.ts";
import { UNMET } from "../../verify/requirements/spec.ts";
import { plainChart } from "../chart.ts";
import type { LoopContext, Reason } from "../context.ts";
import { flagsOf } from "../ending.ts";
import type { Step } from "../plan/steps.ts";
import { agentSays } from "../plan/steps.ts";
import { currentStep, stepNumber } from "../progress.ts";
import { assumptionsOf, requirementsOf, type Standing } from "../requirements/requirements.ts";
import { limitsOf } from "../spending.ts";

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
    const after = lines(more, agentSays(summary));
    return shown.map((text, at) =>
      lines(`Flag on ${where}: ${text}`, at === shown.length - 1 && after).replace(/\n+/g, "\n    "),
    );
  });
}
