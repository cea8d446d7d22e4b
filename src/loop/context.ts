import { z } from "zod";
import { union, without } from "../base/lists.ts";
import { dollars } from "../base/text.ts";
import type { Check } from "../checks/find.ts";
import { Config } from "../config/config.ts";
import { addSpent, describeBudget, type Limits, NOTHING_SPENT, Override, Spent } from "../session/budget.ts";
import { AgentModel } from "../session/host.ts";
import { Acceptance, Evidence, Finding, Mutants, OldTest, Results } from "../verify/evidence.ts";
import { Verdict } from "../verify/verdict.ts";
import { WorkspaceState } from "../workspace/state.ts";
import { type Flag, isFinished, Plan, Size, Step } from "./plan/steps.ts";

// The context is stored, and must open in every later release: give a new field a default, and change no old one.

const strings = z.array(z.string()).default([]);
const checks = z.array(z.custom<Check>()).default([]);

const Task = z.object({
  goal: z.string(),
  /** The goal on one line and with no secret, for reports. */
  title: z.string(),
  session: z.string(),
  agentModel: AgentModel,
  startedBy: z.enum(["user", "agent"]).default("user"),
  // A resume reads the config again, so one that a later release cannot read costs nothing.
  config: Config.catch(() => Config.parse({})),
  hints: strings,
  /** In the place of the project's checks. */
  checks: z.record(z.string(), z.string()).optional(),
  /** A background loop's name, and the branch that it is to land on. */
  background: z.object({ name: z.string(), base: z.string() }).optional(),
});

const Planning = Plan.extend({
  steps: z.array(Step).default([]),
  approved: z.boolean().default(false),
  /** The files before planning, and whether an ARCHITECTURE.md was among them. */
  opening: z.string().optional(),
  hadArchitecture: z.boolean().default(false),
  /** The user gave `draft`, so the agent is not asked for one. */
  given: z.boolean().default(false),
  draft: Plan.optional(),
  /** How often a draft was sent back, and why the last one was. */
  retries: z.number().default(0),
  complaint: z.string().optional(),
  /** A rollback counts a step's attempts from 1 again, so this keeps their logs apart. */
  rollbacks: z.number().default(0),
  /** What changed during the pause and needs approval. */
  changes: strings,
  /** What the user is asked to approve. If that is more than a plan, only a person may. */
  proposal: z.object({ text: z.string(), needsReading: z.boolean() }).optional(),
});

const Spending = z.object({
  spent: Spent.default(NOTHING_SPENT),
  override: Override.default({}),
  /** Where it shares the budget of a queue: what that queue's other loops have spent. */
  shared: z.object({ others: Spent }).optional(),
  /** Rate limits waited out in a row. */
  waits: z.number().default(0),
  /** The models that were limited or overloaded in this step, since the last wait. */
  limited: strings,
});

const Baseline = z.object({
  checks,
  /** By check, what it gave at the baseline or the last commit. Absent until the baseline is taken. */
  results: Results.optional(),
  ms: z.record(z.string(), z.number()).default({}),
});

const Failed = z.object({ name: z.string(), file: z.string().optional() });

/** The work on the current step. */
const Work = z.object({
  progress: z.enum(["closed", "unprobed", "unmerged", "working", "unjudged", "committing"]).default("closed"),
  /** Names the step's prompts, for folding. */
  chapter: z.string().optional(),
  /** It need change no file: its own check was red, or the user has made some of the agent's work theirs. */
  mayBeEmpty: z.boolean().default(false),
  /** The last turn has not been counted as an attempt. */
  attemptOpen: z.boolean().default(false),
  /** What the agent said at the end of that turn. */
  summary: z.string().default(""),
  /** The files that are being judged, and what each stage has found of them. */
  judged: z.object({ tree: z.string(), added: strings, unreachable: strings, hidden: strings }).optional(),
  evidence: z.array(Evidence).default([]),
  size: Size.optional(),
  /** Of a merge: the files in conflict, and the base as its other parent would have it. */
  merge: z.object({ conflicts: strings, other: z.string() }).optional(),
  /** Checks that appeared during the step. */
  checks,
  verdict: Verdict.optional(),
  /** Since the last resume. */
  failures: z
    .array(Verdict.pick({ stage: true, count: true, fingerprint: true }).extend({ keys: strings }))
    .default([]),
  reruns: z.number().default(0),
  rejudgings: z.number().default(0),
  /** Tests that failed in this step are guarded as they stood then. */
  failed: z.array(z.object({ tree: z.string(), tests: z.array(Failed) })).default([]),
  /** The lint and type errors that checks have failed on in this step. */
  complaints: z.array(z.object({ file: z.string(), line: z.number().optional(), rule: z.string() })).default([]),
  /** What the next turn is asked, and the keys of each question so far. */
  question: z.array(Finding).optional(),
  asked: z.array(z.array(z.string())).default([]),
  /** The pre-commit hook as it was when it refused this step, and when the user last got the files. */
  hook: z.object({ refusing: z.string(), atPause: z.string().optional() }).optional(),
  accepted: z.array(Acceptance).default([]),
});
export type Work = z.output<typeof Work>;

/** Every field is named, so that as a patch this leaves nothing of an earlier step. */
export const NO_WORK: Work = {
  ...Object.fromEntries(Object.keys(Work.shape).map((key) => [key, undefined])),
  ...Work.parse({}),
};

export const Report = z.object({ status: z.enum(["done", "blocked"]), summary: z.string() });
export type Report = z.output<typeof Report>;

const Turn = z.object({
  report: Report.optional(),
  /** Open permissions and questions, by id. */
  questions: z.record(z.string(), z.string()).default({}),
});

/** The permissions that the agent asked for, and was refused. `inRow` counts them since the step's start, or a resume. */
const Refusals = z.object({ all: strings, inRow: z.number().default(0) });

const CODES = [
  "user",
  "abort",
  "restart",
  "budget",
  "attempts",
  "oscillation",
  "finding",
  "stalled",
  "blocked",
  "permission",
  "provider",
  "git",
  "check",
  "plan",
  "error",
] as const;
export const Reason = z.object({ code: z.enum(CODES), message: z.string() });
export type Reason = z.output<typeof Reason>;

/** What `/loop_approve` would accept: the faults that this pause showed, or a baseline that cannot be read. */
const Offer = z.discriminatedUnion("of", [
  z.object({ of: z.enum(["step", "backup", "final", "end"]), faults: z.array(Acceptance), shown: strings }),
  z.object({ of: z.literal("baseline"), results: Results }),
]);
export type Offer = z.output<typeof Offer>;

const Pause = z.object({
  reason: Reason.optional(),
  /** What the chart's `because(…)` named. Several causes share a reason's code. */
  cause: z.string().optional(),
  /** The reason's message for a reader who cannot open the logs that it names. */
  withoutLogs: z.string().optional(),
  offer: Offer.optional(),
  rollbackTo: z.number().optional(),
  /** How many hints there were when it began. */
  hints: z.number().optional(),
});

const Final = z.object({
  outcome: z.enum(["pass", "accepted"]).optional(),
  caveats: strings,
  evidence: strings,
  mutants: Mutants.optional(),
  /** Tests that a step rewrote, whose old versions passed on that step's tree. */
  oldTests: z.array(OldTest.extend({ step: z.number(), tree: z.string() })).default([]),
  /** Steps added since the last resume, for work that came after the plan's last. */
  extraSteps: z.number().default(0),
});

export const LoopContext = z.object({
  id: z.string().regex(/^[\w-]+$/),
  task: Task,
  plan: Planning.prefault({}),
  spending: Spending.prefault({}),
  workspace: WorkspaceState,
  baseline: Baseline.prefault({}),
  step: Work.prefault({}),
  turn: Turn.prefault({}),
  refusals: Refusals.prefault({}),
  pause: Pause.prefault({}),
  final: Final.prefault({}),
});
export type LoopContext = z.output<typeof LoopContext>;

export type Group = Exclude<keyof LoopContext, "id">;

/** Some fields of some groups. The fields that it leaves out stay as they are. */
export type Patch = { [Name in Group]?: Partial<LoopContext[Name]> };

export const patched = (context: LoopContext, patch: Patch = {}): LoopContext => ({
  ...context,
  ...Object.fromEntries(
    Object.entries(patch).map(([name, fields]) => [name, { ...context[name as Group], ...fields }]),
  ),
});

/** The number, from 1, of the current step: the first that is not finished, or else the last. */
export const stepNumber = ({ plan: { steps } }: LoopContext): number =>
  steps.findIndex((step) => !isFinished(step)) + 1 || steps.length;

export const currentStep = ({ plan }: LoopContext): Step | undefined => plan.steps.find((step) => !isFinished(step));

export function withStep(context: LoopContext, change: (step: Step) => Partial<Step>): { steps: Step[] } {
  const current = currentStep(context);
  return { steps: context.plan.steps.map((step) => (step === current ? { ...step, ...change(step) } : step)) };
}

export const NOT_FINISHED = {
  outcome: undefined,
  caveats: [],
  evidence: [],
  mutants: undefined,
} satisfies Patch["final"];

/** The flags that are open, with their steps' numbers. */
export const flagsOf = ({ plan }: LoopContext): (Flag & { step: number })[] =>
  plan.steps.flatMap(({ flags = [] }, index) => flags.map((flag) => ({ step: index + 1, ...flag })));

/** The committed steps' own commands. */
export const ownChecks = ({ plan }: LoopContext): string[] =>
  union(plan.steps.flatMap(({ status, check }) => (status === "done" && check) || []));

export const limitsOf = ({ task, spending }: LoopContext): Limits => ({ ...task.config.budget, ...spending.override });

/** What counts against the limits. */
export const spentOf = ({ spending: { spent, shared } }: LoopContext): Spent =>
  shared ? addSpent(spent, shared.others) : spent;

export function describeSpending(context: LoopContext): string {
  const { spent, shared } = context.spending;
  if (!shared) return describeBudget(limitsOf(context), spent);
  return `${describeBudget(limitsOf(context), spentOf(context))} That is for its whole queue, and ${dollars(spent.costUsd)} of it is this loop's.`;
}

export const ROLES = ["plan", "execute", "review"] as const;
export type Role = (typeof ROLES)[number];

/** The model for a role, and then those to go on with. */
export function modelsFor({ task: { agentModel, config }, spending }: LoopContext, role: string): string[] {
  const { fallback = [], [role as Role]: first = agentModel.model } = config.models;
  return without(union([first], [fallback].flat()), spending.limited);
}

/** Where the work on a step begins. */
export const firstProgress = (step: Step | undefined): Work["progress"] =>
  step?.merges ? "unmerged" : step?.check ? "unprobed" : "working";

/** Whether tests that failed at the baseline may still fail after the current step. */
export const tolerates = (context: LoopContext): boolean =>
  context.plan.baseline === "tolerate" ||
  stepNumber(context) < context.plan.steps.length ||
  context.plan.steps.some(({ status }) => status === "skipped");
