import { z } from "zod";
import type { Check } from "../checks/find.ts";
import { Config } from "../config/config.ts";
import { ATTENDED, Limits, NOTHING_SPENT, Override, Spent } from "../session/budget.ts";
import { AgentModel } from "../session/host.ts";
import { Acceptance, Evidence, Finding, Mutants, OldTest, Results } from "../verify/evidence.ts";
import { TestFiles } from "../verify/protections.ts";
import { Outcome, Spec } from "../verify/requirements/spec.ts";
import { StageFile } from "../verify/stages/stage-files.ts";
import { Verdict } from "../verify/verdict.ts";
import { WorkspaceState } from "../workspace/state.ts";
import { LaterVerdict } from "./later.ts";
import { Plan, Size, Step } from "./plan/steps.ts";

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
  /** What the user is asked to approve. With `needsReading`, neither `--yes` nor `autoApprove` approves it. */
  proposal: z.object({ text: z.string(), needsReading: z.boolean() }).optional(),
});

export const Tester = z.object({
  spec: Spec.prefault({}),
  /** The tester has called its tool with success, and its first turn is over. */
  hasSubmitted: z.boolean().default(false),
  isWritten: z.boolean().default(false),
  /** What went wrong in the tester's last turn. */
  why: z.string().optional(),
  /** The user's answers at approval and revisions, and how many of them the tester has read. */
  requests: strings,
  answered: z.number().default(0),
  /** The tester's part of what the loop has spent. */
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
