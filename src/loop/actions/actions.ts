import { common, union } from "../../base/lists.ts";
import { lines, oneLine, some } from "../../base/text.ts";
import { addAction, addUsage } from "../../session/budget.ts";
import { findingsIn } from "../../verify/evidence.ts";
import { describeFindings, headline, refusalsIn } from "../../verify/verdict.ts";
import { markOwnerUnknown } from "../../workspace/state.ts";
import { type LoopContext, NO_WORK, type Patch, patched } from "../context.ts";
import { HANDS_OVER, type Update, update } from "../contracts.ts";
import { endOf } from "../ending.ts";
import type { Event } from "../events.ts";
import { lastBegun, refusedAtEnd, unasked } from "../guards.ts";
import { modelsFor } from "../models.ts";
import { pending } from "../plan/steps.ts";
import { currentStep, firstProgress, reasonWithoutLogs, stepNumber, withStep } from "../progress.ts";
import { acceptFlags, closeStep, conclude } from "./closing.ts";
import { because } from "./reasons.ts";
import { addRepairStep, closeSpec, keepObjection, keepSpec, unmetIn, withRequest } from "./requirements.ts";

/** These limits are reset at each step, and by a resume. */
const RETRIES = ["attempts", "reruns", "rejudgings"] as const;

/** The agent is shown only this many findings. The rest mostly have the same cause. */
const MAX_ASKED = 30;

function openStep(context: LoopContext): Patch {
  const chapter = `${context.id}/${stepNumber(context)}/${context.workspace.head?.slice(0, 7)}`;
  return {
    plan: withStep(context, () => ({ status: "active" })),
    step: { ...NO_WORK, chapter, progress: firstProgress(currentStep(context)) },
    spending: { limited: [] },
  };
}

const countAttempt = (context: LoopContext): Patch => ({
  plan: withStep(context, ({ attempts }) => ({ attempts: attempts + Number(context.step.attemptOpen) })),
  step: { attemptOpen: false, progress: "working" },
});

function recordFailedAttempt(context: LoopContext): Patch {
  const { verdict, failures } = context.step;
  if (!verdict) return {};
  const { stage, count, acceptable, fingerprint } = verdict;
  return {
    plan: withStep(context, ({ verdicts }) => ({ verdicts: [...verdicts, headline(verdict)].slice(-20) })),
    step: {
      failures: [...failures, { stage, count, fingerprint, keys: acceptable.map(({ key }) => key) }],
      rejudgings: 0,
    },
  };
}

function askQuestion(context: LoopContext): Patch {
  const question = unasked(context);
  const asked = [...context.step.asked, question.map(({ key = "" }) => key)];
  return { step: { question: question.slice(0, MAX_ASKED), asked, verdict: undefined, progress: "working" } };
}

/** Accepts the findings that this pause showed, and no others. */
function accept(context: LoopContext): Patch {
  const { offer } = context.pause;
  if (!offer) return {};
  if (offer.of === "baseline") return { baseline: { results: offer.results } };
  const accepted = [...context.step.accepted, ...offer.faults];
  const lines = offer.shown.map((fault) => `Accepted by you: ${fault}`);
  // At the end, the stages themselves report what was accepted.
  if (offer.of === "final") return { step: { accepted } };
  if (offer.of !== "step") {
    const unmet = unmetIn(context).flatMap(({ key }) => key ?? []);
    const waived = common(
      offer.faults.map(({ key }) => key),
      unmet,
    );
    return {
      step: { accepted },
      plan: { signedOff: union(context.plan.signedOff, waived) },
      workspace: { notes: [...context.workspace.notes, ...lines] },
    };
  }
  return {
    step: { accepted, progress: "unjudged" },
    plan: withStep(context, ({ caveats }) => ({ caveats: [...caveats, ...lines] })),
  };
}

/** A step that LoopCraft skips by itself keeps the reason, for the report. */
const skipStep = (context: LoopContext, _: unknown, why: string): Patch => ({
  plan: withStep(context, () => ({
    status: "skipped",
    caveats: why ? [oneLine(reasonWithoutLogs(context), 600)] : [],
  })),
  pause: { reason: undefined, offer: undefined },
  refusals: { inRow: 0 },
  step: NO_WORK,
});

/** Work that came after the plan's last step is judged like any other, with no turn before its first verdict. */
function addStep({ id, plan, final }: LoopContext): Patch {
  const step = pending({ title: "Changes made after the plan's last step", added: true });
  return {
    plan: { steps: [...plan.steps, { ...step, status: "active" }] },
    step: {
      ...NO_WORK,
      chapter: `${id}/${plan.steps.length + 1}`,
      progress: "unjudged",
      attemptOpen: true,
      mayBeEmpty: true,
    },
    final: { extraSteps: final.extraSteps + 1 },
  };
}

function extend(context: LoopContext, event: Event): Patch {
  const { steps, failingOnBase = context.baseline.failingOnBase, revision, goal, title, handles = [] } = event;
  return {
    task: { ...(goal && title && { goal, title }), handled: union(context.task.handled, handles) },
    tester: { ...withRequest(context, revision), repairs: 0, objection: undefined },
    plan: { steps: [...context.plan.steps, ...steps.map((step) => pending({ ...step, added: true }))] },
    baseline: { failingOnBase },
    // An extension that is given up goes back to this commit's verdict.
    final: { commit: context.final.outcome && endOf(context) },
    ...(steps.length > 0 && { step: NO_WORK }),
  };
}

/** One more step, in which the agent may put right what the user's stages have refused at the end. */
function addFixStep(context: LoopContext): Patch {
  const { plan, final } = context;
  const verdict = refusalsIn(context.step.evidence);
  const rules = some(union(verdict.faults.map(({ source }) => source)));
  const fixes = union(verdict.faults.flatMap(({ fix }) => fix ?? []));
  const details = lines(
    "The work is finished, and the user's own stages refuse it:",
    describeFindings(verdict, 3000),
    fixes,
  );
  return {
    plan: {
      steps: [...plan.steps, pending({ title: `Pass the stage ${rules}`, details, added: true, optional: true })],
    },
    final: {
      extraSteps: final.extraSteps + 1,
      sentBack: [...final.sentBack, ...refusedAtEnd(context).map(({ stage }) => stage)],
    },
    step: NO_WORK,
  };
}

/** Before the approval, a report's assumptions are the planner's. */
function keepReport(context: LoopContext, { report }: Event): Patch {
  const { assumptions: given = [] } = report;
  const plan = context.plan.approved
    ? withStep(context, ({ assumptions = [] }) => ({ assumptions: union(assumptions, given).slice(-20) }))
    : { assumptions: union(context.plan.assumptions, given) };
  return { turn: { report }, ...(given.length > 0 && { plan }) };
}

/** Takes the current step out of the plan. */
const dropStep = (context: LoopContext): Patch => ({
  plan: { steps: context.plan.steps.filter((step) => step !== currentStep(context)) },
  pause: { reason: undefined, offer: undefined },
  step: NO_WORK,
});

function countDenial(context: LoopContext, { id }: Event): Patch {
  const { plan, turn, refusals } = context;
  const what = `${plan.approved ? `Step ${stepNumber(context)}` : "Planning"}: ${oneLine(turn.questions[id] ?? "a permission")}`;
  return { refusals: { all: [...refusals.all, what].slice(-100), inRow: refusals.inRow + 1 } };
}

/** If the loop is paused for its budget, the pause's message gets the new limits. */
function setLimits(context: LoopContext, event: Event): Patch {
  const spending = { override: event.override };
  const isWhy = context.pause.reason?.code === "budget";
  return { spending, ...(isWhy && because(patched(context, { spending }), event, "budget")) };
}

export const updates: Record<string, Update> = {
  because,
  follow_user: (_, { session, agentModel }) => ({ task: { session, agentModel } }),
  keep_hint: ({ task }, { text }) => ({ task: { hints: [...task.hints, text] } }),
  set_limits: setLimits,
  keep_shared: ({ task, spending }, { shared, limits = spending.override, hints = task.hints }) => ({
    task: { hints },
    spending: { shared, override: limits },
  }),
  count_denial: countDenial,
  extend: update({ resets: ["steps", "questions", "repairs", ...RETRIES] }, extend),
  keep_later_verdicts: ({ workspace }, { verdicts, protectedFiles = workspace.protectedFiles }) => ({
    later: { verdicts },
    workspace: { protectedFiles },
  }),
  count_usage: (context, usage) => ({
    spending: { spent: addUsage(context.spending.spent, usage) },
    ...(usage.isTesters && { tester: { spent: addUsage(context.tester.spent, usage) } }),
    ...(context.step.progress !== "closed" && {
      plan: withStep(context, ({ costUsd }) => ({ costUsd: costUsd + usage.costUsd })),
    }),
  }),
  count_action: update({ needs: ["action_left"], invalidates: ["action_left"] }, ({ spending }) => ({
    spending: { spent: addAction(spending.spent) },
  })),
  keep_question: ({ turn }, { id, text }) => ({ turn: { questions: { ...turn.questions, [id]: text } } }),
  drop_question: ({ turn }, { id }) => ({
    turn: { questions: Object.fromEntries(Object.entries(turn.questions).filter(([key]) => key !== id)) },
  }),
  keep_answer: (context, { text }) => ({ tester: withRequest(context, text) }),
  keep_spec: keepSpec,
  close_spec: update({ ensures: ["specified"] }, closeSpec),
  keep_draft: (_, { plan, assumptions = [] }) => ({ plan: { draft: plan, assumptions } }),
  keep_report: keepReport,
  keep_summary: ({ turn, step }, { output }) => ({
    step: { summary: (turn.report?.summary ?? output?.ending?.text ?? "").trim() || step.summary },
  }),
  open_turn: () => ({ turn: { report: undefined, questions: {} } }),
  count_wait: update({ spends: ["retry_time"], resets: ["models"] }, ({ spending }) => ({
    spending: { waits: spending.waits + 1, limited: [] },
  })),
  next_model: update({ spends: ["models"] }, (context, _, asker) => ({
    spending: { limited: [...context.spending.limited, ...modelsFor(context, asker).slice(0, 1)] },
  })),
  count_plan_retry: update({ spends: ["plan_retries"] }, ({ plan }) => ({ plan: { retries: plan.retries + 1 } })),
  approve: update(
    {
      needs: ["consent", "nothing_unread"],
      ensures: ["approved"],
      invalidates: ["consent", "nothing_unread", "user_approval"],
    },
    () => ({
      plan: { approved: true, changes: [], proposal: undefined },
      refusals: { inRow: 0 },
    }),
  ),
  open_step: update({ needs: ["approved"], resets: ["models"] }, openStep),
  add_step: update(
    { needs: ["approved"], spends: ["extra_steps"], resets: ["steps", "questions", ...RETRIES] },
    addStep,
  ),
  add_fix_step: update({ spends: ["extra_steps"], resets: ["steps", "questions", ...RETRIES] }, addFixStep),
  add_repair_step: update({ spends: ["repairs"], resets: ["steps", "questions", ...RETRIES] }, addRepairStep),
  keep_objection: keepObjection,
  drop_step: update({ spends: ["steps"], resets: ["questions", ...RETRIES] }, dropStep),
  mark_unjudged: () => ({ step: { progress: "unjudged", attemptOpen: true, question: undefined } }),
  count_attempt: countAttempt,
  // After a resume the work is judged again, and the agent is asked about the doubts again, with any hint.
  await_user: ({ step }) => ({
    step: { progress: "unjudged", asked: [findingsIn(step.evidence, "reminder").map(({ key = "" }) => key)] },
  }),
  conclude: update({ needs: ["no_refusal", "doubts_resolved"], ensures: ["concluded"] }, conclude),
  accept_flags: update(
    { needs: ["user_approval"], invalidates: ["user_approval", "consent", "nothing_unread"] },
    acceptFlags,
  ),
  count_rerun: update({ spends: ["reruns"] }, ({ step }) => ({ step: { reruns: step.reruns + 1 } })),
  count_rejudging: update({ spends: ["rejudgings"] }, ({ step }) => ({ step: { rejudgings: step.rejudgings + 1 } })),
  ask_question: update({ spends: ["questions"] }, askQuestion),
  begin_commit: () => ({ step: { progress: "committing" } }),
  record_failed_attempt: update({ spends: ["attempts"], resets: ["rejudgings"] }, recordFailedAttempt),
  close_step: update({ spends: ["steps"], resets: ["questions", ...RETRIES] }, closeStep),
  skip_step: update({ spends: ["steps"], resets: ["questions", ...RETRIES] }, skipStep),
  aim_rollback: (context, { step }) => ({ pause: { rollbackTo: step ?? lastBegun(context) } }),
  accept: update({ needs: ["user_approval"], invalidates: ["user_approval", "consent", "nothing_unread"] }, accept),
  reset_attempts: update({ resets: ["plan_retries", "retry_time", "models", "extra_steps", ...RETRIES] }, () => ({
    pause: { reason: undefined, offer: undefined },
    plan: { retries: 0 },
    refusals: { inRow: 0 },
    spending: { waits: 0, limited: [] },
    step: { failures: [], reruns: 0, rejudgings: 0 },
    final: { extraSteps: 0 },
  })),
  // An OpenCode that shuts down normally still records the files itself.
  mark_owner_unknown: update(HANDS_OVER, ({ workspace }, { type, at }) =>
    type === "restart" && at === undefined ? {} : { workspace: markOwnerUnknown(workspace, at ?? Date.now()) },
  ),
  // The files could not be recorded before a chat, so the user's edits cannot be told from the agent's.
  doubt_owner: ({ workspace: { owner } }) =>
    owner.is === "user" ? { workspace: { owner: { is: "unknown", at: owner.at } } } : {},
};
