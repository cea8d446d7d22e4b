import { oneLine, some } from "../../base/text.ts";
import { knownFailures } from "../../checks/ratchet.ts";
import { type Finding, placeOf, quoteOf } from "../../verify/evidence.ts";
import { currentStep, type LoopContext, stepNumber, tolerates } from "../context.ts";
import type { Step } from "../plan/steps.ts";

// A long plan must not make a long prompt: the agent gets its neighbourhood, and the plan file has the rest.
const NEIGHBOURS = 6;
const HANDOVER_CHARACTERS = 2000;
const CONTEXT_CHARACTERS = 12_000;

function handovers(steps: Step[]): { number: number; summary: string }[] {
  let room = HANDOVER_CHARACTERS;
  return steps
    .flatMap(({ summary }, index) => (summary ? [{ number: index + 1, summary }] : []))
    .reverse()
    .filter(({ summary }) => {
      room -= summary.length + 10;
      return room >= 0;
    })
    .reverse();
}

export const placed = (findings: Finding[]): object[] =>
  findings.map((each) => ({ ...each, place: placeOf(each), quote: quoteOf(each) }));

/** The values of the prompts about a step. */
export function promptValues(context: LoopContext): object {
  const { task, plan, baseline } = context;
  const number = stepNumber(context);
  const { verdict } = context.step;
  const near = plan.steps
    .map(({ title, status }, index) => ({ number: index + 1, title: oneLine(title, 120), status }))
    .filter((each) => Math.abs(each.number - number) <= NEIGHBOURS);
  return {
    goal: task.goal,
    context: plan.context?.slice(0, CONTEXT_CHARACTERS),
    contextIsCut: (plan.context?.length ?? 0) > CONTEXT_CHARACTERS,
    number,
    total: plan.steps.length,
    step: currentStep(context),
    merge: context.step.merge && {
      base: task.background?.base ?? "the base",
      conflicts: some(context.step.merge.conflicts, 50),
    },
    plan: near,
    handovers: handovers(plan.steps),
    checks: baseline.checks.map(({ command }) => command),
    failing: some(Object.values(baseline.results ?? {}).flatMap(knownFailures)),
    rules: task.config.rules,
    tolerated: tolerates(context),
    verdict: verdict && { ...verdict, faults: placed(verdict.faults), more: verdict.count - verdict.faults.length },
  };
}
