import { union } from "../base/lists.ts";
import type { Change, CheckPlan, Stage } from "../verify/stage.ts";
import { stagesWith } from "../verify/stages/index.ts";
import { treesOf } from "../workspace/state.ts";
import type { LoopContext, Work } from "./context.ts";
import { currentStep, ownChecks, stepNumber, tolerates } from "./progress.ts";

// What the gate is told about a loop. This reads the context alone, so that guards can use it.

export const stagesOf = ({ task }: LoopContext): Stage[] => stagesWith(task.stages);

export function stageOf(context: LoopContext, name: string): Stage {
  const stage = stagesOf(context).find((each) => each.name === name);
  if (!stage) throw new Error(`the loop has no stage named ${name}`);
  return stage;
}

export function judgedFiles({ step }: LoopContext): NonNullable<Work["judged"]> {
  if (!step.judged) throw new Error("the agent's changes were not collected");
  return step.judged;
}

/** The checks for a tree that has all of the loop's steps. */
export const checkPlanOf = (context: LoopContext): CheckPlan => ({
  checks: context.baseline.checks,
  own: ownChecks(context),
  known: context.baseline.results ?? {},
  ms: context.baseline.ms,
  justPassed: [],
  tolerate: tolerates(context),
  failingOnBase: context.baseline.failingOnBase,
  named: [],
  changedByOthers: context.workspace.userFiles,
});

/** The commands whose scripts the inspector guards. */
export const guardedCommands = ({ baseline, step, task }: LoopContext): string[] =>
  union(
    [...baseline.checks, ...step.checks].map(({ command }) => command),
    task.stages.flatMap(({ run }) => run ?? []),
  );

/** The current step's uncommitted work. */
function changeOfStep(context: LoopContext): Change {
  const { task, plan, baseline, step } = context;
  const { title = "", check, verifies = false, changes_tests: named = [], attempts = 0 } = currentStep(context) ?? {};
  const { tree, added, paths, prefix, whole, hidden, unreachable } = judgedFiles(context);
  const { base, origin } = treesOf(context.workspace);
  const own = check ? [check] : [];
  const again = plan.rollbacks > 0 ? `-after-rollback-${plan.rollbacks}` : "";
  // A test script that the agent added and then removed again is still run.
  const checks = [...baseline.checks, ...step.checks.filter(({ kind }) => kind === "test")];
  return {
    at: "step",
    base,
    tree,
    prefix,
    workTree: { tree, added },
    since: context.workspace.head,
    paths,
    whole,
    otherSide: step.merge?.other,
    title,
    label: `step-${stepNumber(context)}-attempt-${attempts + 1}${again}`,
    config: task.config,
    checkPlan: {
      ...checkPlanOf(context),
      checks: [...new Map(checks.map((each) => [each.name, each])).values()],
      own,
      named,
    },
    history: {
      origin,
      failed: step.failed,
      complaints: step.complaints,
      commands: [...guardedCommands(context), ...own],
      unreachable,
      hidden,
      refusingHook: step.hook?.refusing,
      mayBeEmpty: step.mayBeEmpty || verifies,
    },
    oldTests: [],
    objections: step.objections,
    accepted: step.accepted,
    signedOff: plan.signedOff,
    goal: task.goal,
    spec: context.tester.spec,
    evidence: step.evidence,
  };
}

/** All that the loop has committed. */
function changeOfWhole(context: LoopContext): Change {
  const { baseline, final, workspace } = context;
  const { origin, committed } = treesOf(workspace);
  const { tree, since } = judgedFiles(context);
  return {
    ...changeOfStep(context),
    at: "end",
    base: origin,
    tree: committed,
    since,
    title: context.task.title,
    label: "final",
    checkPlan: {
      ...checkPlanOf(context),
      justPassed: baseline.lastPass?.tree === tree ? baseline.lastPass.commands : [],
    },
    // The last step's old tests have just been run. A file that the user has changed is as they want it.
    oldTests: final.oldTests.filter((old) => old.tree !== committed && !workspace.userFiles.includes(old.test.file)),
  };
}

/** What the loop is judging now. */
export const changeOf = (context: LoopContext): Change =>
  currentStep(context) ? changeOfStep(context) : changeOfWhole(context);
