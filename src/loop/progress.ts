// Where a loop stands in its plan.
import { union } from "../base/lists.ts";
import type { LoopContext, Work } from "./context.ts";
import { isFinished, type Step } from "./plan/steps.ts";

/** The number, from 1, of the current step: the first that is not finished, or else the last. */
export const stepNumber = ({ plan: { steps } }: LoopContext): number =>
  steps.findIndex((step) => !isFinished(step)) + 1 || steps.length;

export const currentStep = ({ plan }: LoopContext): Step | undefined => plan.steps.find((step) => !isFinished(step));

export function withStep(context: LoopContext, change: (step: Step) => Partial<Step>): { steps: Step[] } {
  const current = currentStep(context);
  return { steps: context.plan.steps.map((step) => (step === current ? { ...step, ...change(step) } : step)) };
}

export const reasonWithoutLogs = ({ pause }: LoopContext): string =>
  pause.reason ? (pause.withoutLogs ?? pause.reason.message) : "";

/** The committed steps' own commands. */
export const ownChecks = ({ plan }: LoopContext): string[] =>
  union(plan.steps.flatMap(({ status, check }) => (status === "done" && check) || []));

/** Where the work on a step begins. */
export const firstProgress = (step: Step | undefined): Work["progress"] =>
  step?.merges ? "unmerged" : step?.check ? "unprobed" : "working";

/** Whether tests that failed at the baseline may still fail after the current step. */
export const tolerates = (context: LoopContext): boolean =>
  context.plan.baseline === "tolerate" ||
  stepNumber(context) < context.plan.steps.length ||
  context.plan.steps.some(({ status }) => status === "skipped");
