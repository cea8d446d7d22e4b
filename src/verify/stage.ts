import type { Check } from "../checks/find.ts";
import type { Config } from "../config/config.ts";
import type { WorkTreeFiles } from "../git/snapshot.ts";
import type { Exec } from "../sandbox/sandbox.ts";
import type { Ending } from "../session/host.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Acceptance, Evidence, OldTest, Results } from "./evidence.ts";
import type { Attempt } from "./inspector/index.ts";
import type { Spec } from "./requirements/spec.ts";

/**
 * Where the gate stands: before a step's commit, at the loop's end, before commits that were added after the end are
 * landed or pushed, and before a landing's merge reaches the base.
 */
export type Point = "step" | "end" | "later" | "merge";

/** What commands are told about a change, in LOOPCRAFT_BASE and LOOPCRAFT_FILES. */
export interface Scope {
  /** The commit that the change began from. */
  since?: string;
  /** The changed paths, from the git root. */
  paths: string[];
}

/** The checks that a change must pass, and what their results are compared with. */
export interface CheckPlan {
  /** The project's checks, as far as they are known. More may be found in the files. */
  checks: Check[];
  /** The steps' own commands. */
  own: string[];
  /** By check, its results and its duration at the baseline or the last commit. */
  known: Results;
  ms: Record<string, number>;
  /** Commands that have just passed on these very files. They are not run again. */
  justPassed: string[];
  /** Whether tests that are known to fail may go on failing. */
  tolerate: boolean;
  /** The ids of failures that the base branch has too. They are not this loop's to fix. */
  failingOnBase: string[];
  /** Tests may vanish from the files that the plan names, and from those that someone else has changed. */
  named: string[];
  changedByOthers: string[];
}

/** What the inspector must know beyond the diff. */
interface History extends Pick<Attempt, "origin" | "failed" | "complaints" | "commands"> {
  /** Submodules and nested repositories that have changes of their own. */
  unreachable: string[];
  /** The pre-commit hook as it was when it refused this step. */
  refusingHook?: string;
  mayBeEmpty: boolean;
  /** Files that the step wrote and that its commit would lack. */
  hidden: string[];
}

/** What the gate judges: how `tree` differs from `base`, and all that is known about that so far. */
export interface Change extends Scope {
  at: Point;
  /** `base` and `tree` are ids of git trees. */
  base: string;
  tree: string;
  /** The project's folder, from the git root. */
  prefix: string;
  /** The work tree's files, if the change is in the work tree. Otherwise commands run in the copy. */
  workTree?: Pick<WorkTreeFiles, "tree" | "added">;
  /** The commit of `tree`, if there is one. */
  commit?: string;
  /** All that the ticket changes, if this change is only the last part of that. */
  whole?: Scope;
  /** For a merge with conflicts: `base`, but with the other side's lines wherever the two sides clash. */
  otherSide?: string;
  title: string;
  /** The name of the log files. */
  label: string;
  config: Config;
  checkPlan: CheckPlan;
  history: History;
  /** Tests that a step rewrote, whose old versions must still pass at the end. */
  oldTests: OldTest[];
  /** By stage, a reviewer's objections to the last attempt. */
  objections: Record<string, string[]>;
  accepted: Acceptance[];
  /** The keys of the sign-offs and waivers that the user has given. */
  signedOff: string[];
  goal: string;
  spec: Spec;
  /** What the earlier stages found. */
  evidence: Evidence[];
}

/** A question for a model that can only read. */
export interface Question {
  /** The stage that asks. It decides which agent and model answer. */
  stage: string;
  /** A file of `prompts/`, and its values. */
  prompt: string;
  values: Record<string, unknown>;
}

export type Ask = (question: Question) => Promise<Ending>;

export interface Tools {
  workspace: Workspace;
  exec: Exec;
  ask: Ask;
}

/** A stage returns its findings, and `runStage` makes evidence of them. */
export type StageReport = Omit<Evidence, "stage" | "tree" | "outcome">;

export interface Stage {
  name: string;
  at: Point[];
  /** What the stage does: read the diff, run commands on the files, run experiments in the copy, or ask a model. */
  does: "read" | "run" | "experiment" | "ask";
  /** The stage raises no doubt, so it runs after the doubts are resolved. */
  raisesNoDoubt?: boolean;
  /** If the stage refuses at the loop's end, the agent gets one more step to put that right. */
  sendsBackAtEnd?: boolean;
  isDue(change: Change): boolean;
  /** What the stage's commands are told, if that is not the change itself. */
  scopeOf?(change: Change): Scope;
  run(change: Change, tools: Tools, signal: AbortSignal): Promise<StageReport>;
}
