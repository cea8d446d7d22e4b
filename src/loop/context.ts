import { z } from "zod";
import { union, without } from "../base/lists.ts";
import { dollars } from "../base/text.ts";
import type { Check } from "../checks/find.ts";
import { Config } from "../config/config.ts";
import { ATTENDED, addSpent, describeBudget, Limits, NOTHING_SPENT, Override, Spent } from "../session/budget.ts";
import { AgentModel } from "../session/host.ts";
import { Acceptance, Evidence, Finding, Mutants, OldTest, Results } from "../verify/evidence.ts";
import { TestFiles } from "../verify/protections.ts";
import { Outcome, Spec, UNMET } from "../verify/requirements/spec.ts";
import { StageFile } from "../verify/stages/stage-files.ts";
import { stageName } from "../verify/stages/user.ts";
import { Verdict } from "../verify/verdict.ts";
import { WorkspaceState } from "../workspace/state.ts";
import { LaterVerdict } from "./later.ts";
import { type Flag, isFinished, Plan, Size, Step } from "./plan/steps.ts";
import { roleOf } from "./roles.ts";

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
  // A resume reads the config again, so nothing is lost if a later release cannot read the stored one.
  config: Config.catch(() => Config.parse({})),
  stages: z.array(StageFile).default([]),
  hints: strings,
  /** The ids of all that revisions were about. They are stored with the step, so that none is taken twice. */
  handled: strings,
  /** Why a person must read the plan, whatever `--yes` and `autoApprove` say. */
  warning: z.string().optional(),
  /** Checks that were given for this loop, instead of the project's. */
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
  /** The keys of the sign-offs and waivers that the user has given. */
  signedOff: strings,
  /** What the planner has guessed. */
  assumptions: strings,
  /** What the user is asked to approve. If that is more than a plan, only a person may. */
  proposal: z.object({ text: z.string(), needsReading: z.boolean() }).optional(),
});

export const Tester = z.object({
  spec: Spec.prefault({}),
  /** The tester has called its tool with success, and its first turn is over. */
  hasSubmitted: z.boolean().default(false),
  isWritten: z.boolean().default(false),
  /** What went wrong in its last turn. */
  why: z.string().optional(),
  /** The user's answers at approval and revisions, and how many of them the tester has read. */
  requests: strings,
  answered: z.number().default(0),
  /** Its part of what the loop has spent. */
  spent: Spent.default(NOTHING_SPENT),
  /** The steps that were added for unmet requirements, and the agent's side of the last of them. */
  repairs: z.number().default(0),
  objection: z.string().optional(),
});

const Spending = z.object({
  spent: Spent.default(NOTHING_SPENT),
  /** The limits where neither the config nor `override` gives one. */
  defaults: Limits.default(ATTENDED),
  override: Override.default({}),
  /** If the loop shares a queue's budget: what the queue's other loops have spent. */
  shared: z.object({ others: Spent }).optional(),
  /** Rate limits waited out in a row. */
  waits: z.number().default(0),
  /** The models that were limited or overloaded in this step, since the last wait. */
  limited: strings,
});

const Baseline = z.object({
  checks,
  /** Each check's results at the baseline or the last commit. Absent until the baseline is taken. */
  results: Results.optional(),
  ms: z.record(z.string(), z.number()).default({}),
  /** How many tests ran at the baseline itself. */
  tests: z.number().optional(),
  /** Counted at the baseline, and again at the end. */
  testFiles: TestFiles.optional(),
  /** The commands that passed on the last step's tree. A pause clears this, since anything may change meanwhile. */
  lastPass: z.object({ tree: z.string(), commands: strings }).optional(),
  /** The ids of the failures that the base branch had when it was last merged in. */
  failingOnBase: strings,
});

const Failed = z.object({ name: z.string(), file: z.string().optional() });

const Scope = z.object({ since: z.string().optional(), paths: strings });

const Judged = Scope.extend({
  tree: z.string(),
  added: strings,
  unreachable: strings,
  hidden: strings,
  prefix: z.string().default(""),
  /** At the end: the uncommitted paths that the final checks see. */
  changed: z.array(z.string()).optional(),
  /** In a merge: how the files differ from the commit that is merged in. */
  whole: Scope.optional(),
});

/** The work on the current step. After the last step, the judging of the whole. */
export const Work = z.object({
  progress: z.enum(["closed", "unprobed", "unmerged", "working", "unjudged", "committing"]).default("closed"),
  /** The id of the step's part of the chat. With `freshContext`, the model is not sent the earlier parts. */
  chapter: z.string().optional(),
  /** The step need not change a file: its own check was red, or the user has taken over some of the agent's work. */
  mayBeEmpty: z.boolean().default(false),
  /** The last turn has not been counted as an attempt. */
  attemptOpen: z.boolean().default(false),
  /** What the agent said at the end of that turn. */
  summary: z.string().default(""),
  /** The files that are being judged, and what each stage has found in them. */
  judged: Judged.optional(),
  evidence: z.array(Evidence).default([]),
  /** By stage, a reviewer's latest objections. */
  objections: z.record(z.string(), strings).default({}),
  size: Size.optional(),
  /** In a merge: the files in conflict, and the merged tree with the other side's lines wherever the two clash. */
  merge: z.object({ conflicts: strings, other: z.string() }).optional(),
  /** Checks that appeared during the step. */
  checks,
  verdict: Verdict.optional(),
  /** The failed attempts since the last resume. The failing tests are in `failed`. */
  failures: z
    .array(Verdict.pick({ stage: true, count: true, fingerprint: true }).extend({ keys: strings }))
    .default([]),
  reruns: z.number().default(0),
  rejudgings: z.number().default(0),
  /** The tests that have failed in this step, with the tree that they failed on. The agent may not change them. */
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

/** This names every field, so as a patch it clears all of an earlier step's. */
export const NO_WORK: Work = {
  ...Object.fromEntries(Object.keys(Work.shape).map((key) => [key, undefined])),
  ...Work.parse({}),
};

export const AgentReport = z.object({
  status: z.enum(["done", "blocked"]),
  summary: z.string(),
  assumptions: z.array(z.string()).optional(),
});
export type AgentReport = z.output<typeof AgentReport>;

const Turn = z.object({
  report: AgentReport.optional(),
  /** Open permissions and questions, by id. */
  questions: z.record(z.string(), z.string()).default({}),
});

/** The permissions that the agent was denied. `inRow` counts them since the step's start, or a resume. */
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

/** What `/loop_approve` would accept: the findings that this pause showed, or a baseline that cannot be read. */
export const Offer = z.discriminatedUnion("of", [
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
  /** The paths of those logs, with ", " between them. */
  log: z.string().optional(),
  offer: Offer.optional(),
  rollbackTo: z.number().optional(),
  /** How many hints there were when the pause began. */
  hints: z.number().optional(),
});

const Final = z.object({
  outcome: z.enum(["pass", "accepted"]).optional(),
  /** The commit that the outcome is about. */
  commit: z.string().optional(),
  caveats: strings,
  evidence: strings,
  mutants: Mutants.optional(),
  requirements: z.array(Outcome).default([]),
  /** Tests that a step rewrote, whose old versions passed on that step's tree. */
  oldTests: z.array(OldTest.extend({ step: z.number(), tree: z.string() })).default([]),
  /** Steps added since the last resume, for work that came after the plan's last. */
  extraSteps: z.number().default(0),
  /** The stages whose refusal at the end has been sent to the agent. Each is sent once. */
  sentBack: strings,
});

export const LoopContext = z.object({
  id: z.string().regex(/^[\w-]+$/),
  task: Task,
  tester: Tester.prefault({}),
  plan: Planning.prefault({}),
  spending: Spending.prefault({}),
  workspace: WorkspaceState,
  baseline: Baseline.prefault({}),
  step: Work.prefault({}),
  turn: Turn.prefault({}),
  refusals: Refusals.prefault({}),
  pause: Pause.prefault({}),
  final: Final.prefault({}),
  later: z.object({ verdicts: z.array(LaterVerdict).default([]) }).prefault({}),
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

export const reasonWithoutLogs = ({ pause }: LoopContext): string =>
  pause.reason ? (pause.withoutLogs ?? pause.reason.message) : "";

export const NOT_FINISHED = {
  outcome: undefined,
  commit: undefined,
  caveats: [],
  evidence: [],
  mutants: undefined,
  requirements: [],
} satisfies Patch["final"];

/** The open flags, with their steps' numbers. A flag on a commit from after the loop's end counts as the last step's. */
export function flagsOf(context: LoopContext): (Flag & { step: number; isLater?: true })[] {
  const { steps } = context.plan;
  // Those commits were tried against the requirements again, and have flags of their own for what is still unmet.
  const isOutdated = ({ rule }: Flag): boolean =>
    rule === UNMET && laterVerdictsOf(context).at(-1)?.requirements !== undefined;
  return [
    ...steps.flatMap(({ flags = [] }, index) =>
      flags.filter((flag) => !isOutdated(flag)).map((flag) => ({ step: index + 1, ...flag })),
    ),
    ...context.later.verdicts.flatMap(({ flags }) =>
      flags.map((flag) => ({ step: steps.length, ...flag, isLater: true as const })),
    ),
  ];
}

/** Whether the loop had ended, and is now at a landing's merge that is not committed yet. */
export const isRepairing = (context: LoopContext): boolean =>
  currentStep(context)?.merges !== undefined && context.final.outcome !== undefined;

/** The last commit that the loop itself has judged. */
export const endOf = ({ final, workspace }: LoopContext): string | undefined => final.commit ?? workspace.head;

/** The verdicts on commits that came after that one, oldest first. */
export const laterVerdictsOf = (context: LoopContext): LaterVerdict[] =>
  context.later.verdicts.filter(({ end }) => end === endOf(context));

/** The last commit of the branch that the gate has judged. */
export const judgedTipOf = (context: LoopContext): string | undefined =>
  laterVerdictsOf(context).at(-1)?.tip ?? endOf(context);

/** The committed steps' own commands. */
export const ownChecks = ({ plan }: LoopContext): string[] =>
  union(plan.steps.flatMap(({ status, check }) => (status === "done" && check) || []));

export const limitsOf = ({ task, spending }: LoopContext): Limits => ({
  ...spending.defaults,
  ...task.config.budget,
  ...spending.override,
});

/** What counts against the limits. */
export const spentOf = ({ spending: { spent, shared } }: LoopContext): Spent =>
  shared ? addSpent(spent, shared.others) : spent;

export function describeSpending(context: LoopContext): string {
  const { spent, shared } = context.spending;
  const { tokens, costUsd } = context.tester.spent;
  const parts = [
    describeBudget(limitsOf(context), spentOf(context)),
    shared && `That is for its whole queue, and ${dollars(spent.costUsd)} of it is this loop's.`,
    tokens > 0 && `The tester's part is ${tokens.toLocaleString("en")} tokens and ${dollars(costUsd)}.`,
  ];
  return parts.filter(Boolean).join(" ");
}

/** The user's stage of this name, if `asker` is one. */
export const stageFileOf = ({ task }: LoopContext, asker: string): StageFile | undefined =>
  task.stages.find((file) => stageName(file) === asker);

/** The model that a role or a stage asks, and then its fallbacks, less those that have just hit a rate limit. */
export function modelsFor(context: LoopContext, asker: string): string[] {
  const { agentModel, config } = context.task;
  const ofRole = roleOf(asker).models.map((key) => config.models[key]);
  const first = stageFileOf(context, asker)?.model ?? ofRole.find(Boolean) ?? agentModel.model;
  return without(union([first], [config.models.fallback ?? []].flat()), context.spending.limited);
}

/** Where the work on a step begins. */
export const firstProgress = (step: Step | undefined): Work["progress"] =>
  step?.merges ? "unmerged" : step?.check ? "unprobed" : "working";

/** Whether tests that failed at the baseline may still fail after the current step. */
export const tolerates = (context: LoopContext): boolean =>
  context.plan.baseline === "tolerate" ||
  stepNumber(context) < context.plan.steps.length ||
  context.plan.steps.some(({ status }) => status === "skipped");
