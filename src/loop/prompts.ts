import { existsSync } from "node:fs";
import { join } from "node:path";
import { cut } from "../base/excerpt.ts";
import { FILES } from "../base/files.ts";
import { oneLine, some } from "../base/text.ts";
import { knownFailures } from "../checks/failures.ts";
import { gatherChecks } from "../checks/find.ts";
import { type Limits, NO_LIMIT } from "../session/budget.ts";
import type { Prompt } from "../session/host.ts";
import { type Finding, placeOf, quoteOf } from "../verify/evidence.ts";
import { readFiles } from "../verify/requirements/store.ts";
import type { Question } from "../verify/stage.ts";
import { protectedText } from "../workspace/protected.ts";
import type { LoopContext } from "./context.ts";
import type { Environment } from "./environment.ts";
import { modelsFor, stageFileOf } from "./models.ts";
import type { Step } from "./plan/steps.ts";
import { writePlan } from "./plan/write.ts";
import { currentStep, stepNumber, tolerates } from "./progress.ts";
import { criteriaIn } from "./requirements/criteria.ts";
import { limitsOf } from "./spending.ts";

// What each role is sent. The texts are in prompts/.

// A long plan must not make a long prompt. The agent gets the steps around its own, and the plan file has the rest.
const NEIGHBOURS = 6;
const HANDOVER_CHARACTERS = 2000;
const CONTEXT_CHARACTERS = 12_000;

function handovers(steps: Step[]): { number: number; summary: string }[] {
  let room = HANDOVER_CHARACTERS;
  return steps
    .flatMap(({ summary }, index) =>
      summary ? [{ number: index + 1, summary: cut(summary, HANDOVER_CHARACTERS / 2) }] : [],
    )
    .reverse()
    .filter(({ summary }) => {
      room -= summary.length + 10;
      return room >= 0;
    })
    .reverse();
}

const placed = (findings: Finding[]): object[] =>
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
    tolerated: tolerates(context) || baseline.failingOnBase.length > 0,
    verdict: verdict && { ...verdict, faults: placed(verdict.faults), more: verdict.count - verdict.faults.length },
  };
}

function promptOf(context: LoopContext, asker: string, label: string, text: string): Prompt {
  const { agentModel, config } = context.task;
  const [model = agentModel.model] = modelsFor(context, asker);
  const agent = stageFileOf(context, asker)?.agent ?? agentModel.agent;
  return {
    label,
    aside: " (Esc or /loop_pause pauses)",
    text,
    // OpenCode ignores a variant that the model lacks.
    agentModel: { ...agentModel, agent, model },
    timeoutMs: config.turnTimeoutMinutes * 60_000,
    ...(config.freshContext && { chapter: context.step.chapter ?? `${context.id}/plan` }),
  };
}

const TESTERS_CALLS = 80;

/** A tester that never ends must leave the agent enough to do the work. */
function testersLimits(context: LoopContext): Limits {
  const { enabled, maxActions, maxCostUsd } = limitsOf(context);
  return {
    enabled: true,
    maxActions: Math.min(TESTERS_CALLS, enabled ? Math.ceil(maxActions / 2) : NO_LIMIT),
    maxCostUsd: enabled ? maxCostUsd / 2 : NO_LIMIT,
  };
}

/** The tester's last call, in the form in which it would make it again. */
function lastCallOf({ tester: { spec, hasSubmitted } }: LoopContext): string | undefined {
  const written = spec.requirements.filter(({ isAdded }) => !isAdded);
  const requirements = written.map(({ text, quote, tests, keeps }) => ({ text, quote, tests, keeps }));
  const call = { requirements, files: readFiles(spec), command: spec.tests?.command, assumptions: spec.assumptions };
  return hasSubmitted ? JSON.stringify(call, null, 1) : undefined;
}

export async function testerPrompt({ workspace, prompts }: Environment, context: LoopContext): Promise<Prompt> {
  const { task, plan, tester } = context;
  const limits = testersLimits(context);
  const text = prompts("tester", {
    goal: task.goal,
    criteria: criteriaIn(task.goal),
    given: plan.given && plan.draft && writePlan(plan.draft).slice(0, 4 * CONTEXT_CHARACTERS),
    hints: task.hints,
    checks: (await gatherChecks(workspace.dir, task.config)).map(({ command }) => command),
    calls: limits.maxActions,
    earlier: lastCallOf(context),
    requests: tester.requests,
    isRevision: plan.approved,
  });
  const doing = tester.isWritten ? "brings the requirements up to date" : "writes tests from the goal";
  return { ...promptOf(context, "tester", `LoopCraft's tester ${doing}`, text), limits };
}

export async function planPrompt({ workspace: { dir }, prompts }: Environment, context: LoopContext): Promise<Prompt> {
  const { task, plan } = context;
  // A complaint about the user's own plan is not for the agent.
  const complaint = plan.given ? undefined : plan.complaint;
  const text = prompts("plan", {
    goal: task.goal,
    complaint,
    rules: task.config.rules,
    given: plan.given && plan.draft?.steps,
    architecture: existsSync(join(dir, FILES.architecture)),
    checks: (await gatherChecks(dir, task.config)).map(({ command }) => command),
  });
  const doing = plan.given ? `asks for ${FILES.architecture}` : "is planning";
  return promptOf(context, "planner", `LoopCraft ${complaint ? `sends the plan back: ${complaint}` : doing}`, text);
}

export function stepPrompt({ prompts, workspace }: Environment, context: LoopContext): Prompt {
  const { failures, question } = context.step;
  const { title = "", attempts = 0 } = currentStep(context) ?? {};
  const where = `step ${stepNumber(context)} of ${context.plan.steps.length}, ${question ? "a question" : `attempt ${attempts + 1}`}`;
  // A resume clears `failures`. The agent then gets the whole step and not a correction, as its session may be new.
  const name = question ? "question" : failures.length > 0 ? "correction" : "step";
  const { blocked } = workspace.record.facts;
  const text = prompts(name, { ...promptValues(context), findings: placed(question ?? []), blocked });
  return promptOf(context, "agent", `LoopCraft, ${where}: ${oneLine(title)}`, text);
}

export function reviewPrompt(
  { prompts }: Environment,
  context: LoopContext,
  { stage, prompt, values }: Question,
): Prompt {
  const label = `LoopCraft's review of ${currentStep(context) ? `step ${stepNumber(context)}` : "the whole change"}`;
  const architecture = protectedText(context.workspace.protectedFiles, FILES.architecture);
  return promptOf(context, stage, label, prompts(prompt, { ...promptValues(context), architecture, ...values }));
}
