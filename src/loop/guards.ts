import { yesOrNo } from "../session/yes-or-no.ts";
import { type Evidence, type Finding, findingsIn } from "../verify/evidence.ts";
import { isPending } from "../verify/gate.ts";
import { isJudgment, listsFailures } from "../verify/stages/traits.ts";
import { MAX_REPAIRS, unmetIn } from "./actions/requirements.ts";
import { changeOf, stageOf } from "./change.ts";
import type { LoopContext } from "./context.ts";
import { type Guard, guard } from "./contracts.ts";
import { flagsOf, isRepairing } from "./ending.ts";
import { modelsFor } from "./models.ts";
import { currentStep } from "./progress.ts";
import { isActionsSpent, isBudgetSpent, isCostSpent } from "./spending.ts";

const MAX_REJUDGINGS = 3;
const MAX_QUESTIONS = 3;
const MAX_DENIALS = 5;
const RETRY_TIME_MS = 60 * 60_000;

/** The nth wait in a row for a rate limit: 5 s, doubling up to 5 minutes. */
export const backoff = (waits: number): number => Math.min(5000 * 2 ** (waits - 1), 300_000);

const waited = (waits: number): number => (waits > 0 ? backoff(waits) + waited(waits - 1) : 0);

/** An attempt with fewer failures than any before it is free. Only the checks' failures can be compared by number. */
function attemptsLeft({ step: { failures }, task: { config } }: LoopContext): boolean {
  const counts = failures.filter(({ stage }) => listsFailures(stage)).map(({ count }) => count);
  const free = counts.filter((count, index) => index > 0 && count < Math.min(...counts.slice(0, index))).length;
  return failures.length - free < config.maxAttempts && failures.length < 2 * config.maxAttempts;
}

function oscillating({ step, task }: LoopContext): boolean {
  const { window, repeats } = task.config.oscillation;
  const recent = step.failures.slice(-window).map(({ fingerprint }) => fingerprint);
  return recent.filter((each) => each === recent.at(-1)).length >= repeats;
}

function findingSurvived({ step }: LoopContext): boolean {
  const [last, before] = step.failures.toReversed();
  const isFinding = last !== undefined && isJudgment(last.stage);
  return isFinding && last.keys.some((key) => before?.keys.includes(key));
}

/** The doubts and reminders that the agent has not been asked about. */
export const unasked = ({ step: { evidence, asked } }: LoopContext): Finding[] =>
  findingsIn(evidence, "doubt", "reminder").filter(({ key = "" }) => !asked.flat().includes(key));

export const lastBegun = ({ plan }: LoopContext): number =>
  plan.steps.findLastIndex(({ status }) => status !== "pending") + 1;

/** A committed merge cannot be rolled back. That would undo the base's own work when the branch lands. */
function canGoBack(context: LoopContext, { step = lastBegun(context) }: { step?: number }): boolean {
  const { steps } = context.plan;
  const hasBegun = (steps[step - 1]?.status ?? "pending") !== "pending";
  return hasBegun && !steps.slice(step - 1).some(({ merges, commit }) => merges && commit);
}

export const refusedAtEnd = ({ step }: LoopContext): Evidence[] =>
  step.evidence.filter(({ outcome }) => outcome === "fail");

/** Whether only the user's stages have refused at the end, and the agent has not heard of any of them yet. */
function agentCanFix(context: LoopContext): boolean {
  const stages = refusedAtEnd(context).map(({ stage }) => stageOf(context, stage));
  return (
    stages.length > 0 &&
    stages.every(({ name, sendsBackAtEnd }) => sendsBackAtEnd && !context.final.sentBack.includes(name))
  );
}

const hasUnreadRequest = ({ task, tester }: LoopContext): boolean =>
  task.config.acceptance && tester.requests.length > tester.answered;

const isTesterDue = (context: LoopContext): boolean =>
  hasUnreadRequest(context) || (context.task.config.acceptance && !context.tester.isWritten && !context.plan.approved);

export const guards: Record<string, Guard> = {
  outcome: guard({ readsOutcome: true }, (_, { output }, outcome) => output?.outcome === outcome),
  our_turn: (_, { ours }) => ours,
  says_yes: (_, { text }) => yesOrNo(text ?? "") === "yes",
  last_denial: ({ refusals }) => refusals.inRow + 1 >= MAX_DENIALS,
  reported_blocked: ({ turn }) => turn.report?.status === "blocked",

  actions_spent: guard({ ifFalse: { ensures: ["action_left"] } }, isActionsSpent),
  cost_spent: guard({ ifFalse: { ensures: ["cost_watched"] } }, isCostSpent),
  budget_spent: guard({ ifFalse: { ensures: ["within_budget"] } }, isBudgetSpent),
  retry_time_left: guard(
    { ifTrue: { checks: ["retry_time"] } },
    ({ spending }) => waited(spending.waits) < RETRY_TIME_MS,
  ),

  fallback_left: guard({ ifTrue: { checks: ["models"] } }, (context, _, asker) => modelsFor(context, asker).length > 1),

  tester_due: guard({ ifFalse: { ensures: ["specified"] } }, isTesterDue),
  request_unread: hasUnreadRequest,
  requirement_unmet: (context) => unmetIn(context).length > 0,
  repair_left: guard({ ifTrue: { checks: ["repairs"] } }, ({ tester }) => tester.repairs < MAX_REPAIRS),
  step_skipped: ({ plan }) => plan.steps.some(({ status }) => status === "skipped"),

  plan_given: ({ plan }) => plan.given,
  sent_back: ({ plan }) => plan.complaint !== undefined,
  plan_turns_left: guard(
    { ifTrue: { checks: ["plan_retries"] } },
    ({ plan, task }) => plan.retries + Number(!plan.given) < task.config.maxAttempts,
  ),
  plan_exists: ({ plan }) => plan.steps.length > 0,
  auto_approve: guard(
    { ifTrue: { ensures: ["consent"] } },
    ({ task, plan }) => task.config.autoApprove && task.startedBy === "user" && !plan.approved,
  ),
  plan_only: guard({ ifTrue: { ensures: ["nothing_unread"] } }, ({ plan }) => plan.proposal?.needsReading === false),
  approved: guard({ ifTrue: { ensures: ["approved"] } }, ({ plan }) => plan.approved),

  baseline_taken: guard(
    { ifTrue: { ensures: ["baseline_taken"] }, ifFalse: { checks: ["baseline"] } },
    ({ baseline }) => baseline.results !== undefined,
  ),
  steps_left: guard({ ifTrue: { checks: ["steps"] } }, (context) => currentStep(context) !== undefined),
  extra_step_left: guard({ ifTrue: { checks: ["extra_steps"] } }, ({ final }) => final.extraSteps < 3),
  progress: ({ step }, _, progress) => step.progress === progress,
  step_is_optional: (context) => currentStep(context)?.optional === true,
  repairing: isRepairing,
  due: (context, _, stage) =>
    context.step.judged !== undefined && isPending(stageOf(context, stage), changeOf(context)),
  question_due: guard(
    { ifTrue: { checks: ["questions"] }, ifFalse: { ensures: ["agent_asked"] } },
    (context) => unasked(context).length > 0 && context.step.asked.length < MAX_QUESTIONS,
  ),
  doubt_waits: guard(
    { ifFalse: { ensures: ["doubts_resolved"] } },
    ({ step, task }) => task.config.onDoubt !== "flag" && findingsIn(step.evidence, "doubt").length > 0,
  ),
  agent_can_fix: agentCanFix,
  refusals_stand: guard({ ifFalse: { ensures: ["no_refusal"] } }, (context) => refusedAtEnd(context).length > 0),
  flags_open: (context) => flagsOf(context).length > 0,
  rerun_left: guard({ ifTrue: { checks: ["reruns"] } }, ({ step }) => step.reruns < 1),
  rejudging_left: guard({ ifTrue: { checks: ["rejudgings"] } }, ({ step }) => step.rejudgings < MAX_REJUDGINGS),
  finding_survived: findingSurvived,
  oscillating,
  check_cannot_start: ({ step }) => step.verdict?.faults[0]?.kind === "missing",
  attempts_left: guard({ ifTrue: { checks: ["attempts"] } }, attemptsLeft),
  on_failure: ({ task }, _, choice) => task.config.onFailure === choice,
  acceptable: ({ pause }) => pause.offer !== undefined,
  // Only the steps of an approved plan begin.
  can_go_back: guard({ ifTrue: { ensures: ["approved"] } }, canGoBack),
};
