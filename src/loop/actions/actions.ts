import { cut } from "../../base/excerpt.ts";
import { oneLine } from "../../base/text.ts";
import { addAction, addUsage } from "../../session/budget.ts";
import { findingsIn } from "../../verify/evidence.ts";
import { headline } from "../../verify/verdict.ts";
import { markOwnerUnknown } from "../../workspace/state.ts";
import {
  currentStep,
  firstProgress,
  type LoopContext,
  modelsFor,
  NO_WORK,
  NOT_FINISHED,
  type Patch,
  patched,
  stepNumber,
  withStep,
} from "../context.ts";
import { type Update, update } from "../contracts.ts";
import type { Event } from "../events.ts";
import { lastBegun, unasked } from "../guards.ts";
import { pending } from "../plan/steps.ts";
import { acceptFlags, closeStep, conclude } from "./closing.ts";
import { because } from "./reasons.ts";

/** Each step begins with these, and a resume grants them again. */
const RETRIES = ["attempts", "reruns", "rejudgings"] as const;

/** Of a crowd of findings the agent is shown the first, which mostly have the same cause as the rest. */
const MAX_ASKED = 30;

function openStep(context: LoopContext): Patch {
  const chapter = `${context.id}/${stepNumber(context)}/${context.workspace.head?.slice(0, 7)}`;
  return {
    plan: withStep(context, () => ({ status: "active" })),
    step: { ...NO_WORK, chapter, progress: firstProgress(currentStep(context)) },
    spending: { limited: [] },
    final: NOT_FINISHED,
  };
}

const countAttempt = (context: LoopContext): Patch => ({
  plan: withStep(context, ({ attempts }) => ({ attempts: attempts + Number(context.step.attemptOpen) })),
  step: { attemptOpen: false, progress: "working" },
});

function keepFailure(context: LoopContext): Patch {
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

/** All the faults of this pause are accepted, and no other. */
function accept(context: LoopContext): Patch {
  const { offer } = context.pause;
  if (!offer) return {};
  if (offer.of === "baseline") return { baseline: { results: offer.results } };
  const accepted = [...context.step.accepted, ...offer.faults];
  const lines = offer.shown.map((fault) => `Accepted by you: ${fault}`);
  // The final checks say themselves what of theirs was accepted.
  if (offer.of === "final") return { step: { accepted } };
  if (offer.of !== "step") return { step: { accepted }, workspace: { notes: [...context.workspace.notes, ...lines] } };
  return {
    step: { accepted, progress: "unjudged" },
    plan: withStep(context, ({ caveats }) => ({ caveats: [...caveats, ...lines] })),
  };
}

/** A step that LoopCraft skips by itself keeps the reason, for the report. */
const skipStep = (context: LoopContext, _: unknown, why: string): Patch => ({
  plan: withStep(context, () => ({
    status: "skipped",
    caveats: why ? [oneLine(context.pause.reason?.message ?? "", 600)] : [],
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

/** git's own words for the title, which linters of commit messages let through. */
function addMerge({ plan, task, workspace }: LoopContext, { merge }: Event): Patch {
  const title = `Merge branch '${task.background?.base ?? merge.commit}' into ${workspace.branch}`;
  const step = pending({ title, details: merge.why, merges: merge.commit, added: true });
  return { plan: { steps: [...plan.steps, step] }, step: NO_WORK, final: NOT_FINISHED };
}

function countRefusal(context: LoopContext, { id }: Event): Patch {
  const { plan, turn, refusals } = context;
  const what = `${plan.approved ? `Step ${stepNumber(context)}` : "Planning"}: ${oneLine(turn.questions[id] ?? "a permission")}`;
  return { refusals: { all: [...refusals.all, what].slice(-100), inRow: refusals.inRow + 1 } };
}

/** A pause for the budget says how that stands now. */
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
  keep_shared: (_, { shared }) => ({ spending: { shared } }),
  count_refusal: countRefusal,
  add_merge: update({ resets: ["steps", "questions", ...RETRIES] }, addMerge),
  count_usage: (context, usage) => ({
    spending: { spent: addUsage(context.spending.spent, usage) },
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
  keep_draft: (_, { plan }) => ({ plan: { draft: plan } }),
  keep_report: (_, { report }) => ({ turn: { report } }),
  keep_summary: ({ turn, step }, { output }) => ({
    step: { summary: cut((turn.report?.summary ?? output?.ending?.text ?? "").trim(), 1000) || step.summary },
  }),
  open_turn: () => ({ turn: { report: undefined, questions: {} } }),
  count_wait: update({ spends: ["patience"], resets: ["models"] }, ({ spending }) => ({
    spending: { waits: spending.waits + 1, limited: [] },
  })),
  next_model: update({ spends: ["models"] }, (context, _, role) => ({
    spending: { limited: [...context.spending.limited, ...modelsFor(context, role).slice(0, 1)] },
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
  await_verdict: () => ({ step: { progress: "unjudged", attemptOpen: true, question: undefined } }),
  count_attempt: countAttempt,
  // After a resume the work is judged again, and the agent is asked about the doubts again, with any hint.
  await_user: ({ step }) => ({
    step: { progress: "unjudged", asked: [findingsIn(step.evidence, "reminder").map(({ key = "" }) => key)] },
  }),
  conclude: update(
    { needs: ["final_checked", "experimented", "reviewed", "weighed"], ensures: ["concluded"] },
    conclude,
  ),
  accept_flags: update(
    { needs: ["user_approval"], invalidates: ["user_approval", "consent", "nothing_unread"] },
    acceptFlags,
  ),
  count_rerun: update({ spends: ["reruns"] }, ({ step }) => ({ step: { reruns: step.reruns + 1 } })),
  count_rejudging: update({ spends: ["rejudgings"] }, ({ step }) => ({ step: { rejudgings: step.rejudgings + 1 } })),
  ask_question: update({ spends: ["questions"] }, askQuestion),
  begin_commit: () => ({ step: { progress: "committing" } }),
  keep_failure: update({ spends: ["attempts"], resets: ["rejudgings"] }, keepFailure),
  close_step: update({ spends: ["steps"], resets: ["questions", ...RETRIES] }, closeStep),
  skip_step: update({ spends: ["steps"], resets: ["questions", ...RETRIES] }, skipStep),
  aim_rollback: (context, { step }) => ({ pause: { rollbackTo: step ?? lastBegun(context) } }),
  accept: update({ needs: ["user_approval"], invalidates: ["user_approval", "consent", "nothing_unread"] }, accept),
  reset_attempts: update({ resets: ["plan_retries", "patience", "models", "extra_steps", ...RETRIES] }, () => ({
    pause: { reason: undefined, offer: undefined },
    plan: { retries: 0 },
    refusals: { inRow: 0 },
    spending: { waits: 0, limited: [] },
    step: { failures: [], reruns: 0, rejudgings: 0 },
    final: { extraSteps: 0 },
  })),
  // An OpenCode that ends in good order still has the files, and notes them itself.
  mark_owner_unknown: ({ workspace }, { type, at }) =>
    type === "restart" && at === undefined ? {} : { workspace: markOwnerUnknown(workspace, at ?? Date.now()) },
  // The user's edits could not be noted before a turn, so they cannot be told from the turn's.
  doubt_owner: ({ workspace: { owner } }) =>
    owner.is === "user" ? { workspace: { owner: { is: "unknown", at: owner.at } } } : {},
};
