import { lines } from "../../base/text.ts";
import { findUnrecordedCommit } from "../../workspace/history.ts";
import { readProtected } from "../../workspace/protected.ts";
import { describeKept, discard, revert } from "../../workspace/rollback.ts";
import { type LoopContext, NO_WORK, type Patch, patched } from "../context.ts";
import { ABOUT_THE_FILES, actor, HANDS_OVER } from "../contracts.ts";
import { NOT_FINISHED } from "../ending.ts";
import type { Environment } from "../environment.ts";
import { PlannedStep, pending, type Step } from "../plan/steps.ts";
import { currentStep, stepNumber } from "../progress.ts";
import { trailersOf } from "./committing.ts";
import { guardProtected, handBack, newNotes, takeBack } from "./owning.ts";
import { endTurn } from "./turns.ts";

type Rolled = Pick<Patch, "workspace" | "step" | "plan" | "baseline" | "final" | "tester">;

/** Removes the agent's unjudged work, after shelving it. The files are then the loop's, whoever had them. */
async function discardWork(
  environment: Environment,
  stored: LoopContext,
): Promise<{ context: LoopContext; news: string }> {
  const { workspace } = environment;
  await endTurn(environment, stored);
  guardProtected(environment, stored);
  if (stored.step.progress === "committing")
    await findUnrecordedCommit(workspace, stored.workspace, { trailers: trailersOf(stored) });
  const context = patched(stored, (await takeBack(environment, stored, "loop")).patch);
  const { state, refs } = await discard(workspace, context.workspace, `step-${stepNumber(context)}`);
  const { progress, chapter, mayBeEmpty, verdict, failures, hook, summary } = context.step;
  // The merge was rolled back too. It must be made again, or the commit would drop the base's changes.
  const again = currentStep(context)?.merges ? "unmerged" : "working";
  const step = {
    ...NO_WORK,
    chapter,
    verdict,
    failures,
    hook,
    mayBeEmpty,
    summary: currentStep(context)?.repairs ? summary : "",
    progress: progress === "closed" || progress === "unprobed" ? progress : again,
  } as const;
  const news = lines(
    refs.length > 0 && `The work on step ${stepNumber(context)} was rolled back. It is kept in ${refs.join(" and ")}.`,
  );
  // The merge may have brought other versions of the protected files.
  const protectedFiles = context.step.merge ? readProtected(workspace.dir) : state.protectedFiles;
  return { context: patched(context, { workspace: { ...state, protectedFiles }, step }), news };
}

/** Hands the files back if the user had them, so that the user's edits of protected files are not undone. */
async function finish(
  environment: Environment,
  before: LoopContext,
  after: LoopContext,
  news: string,
): Promise<{ news: string; patch: Pick<Patch, "workspace" | "step" | "baseline"> }> {
  const { workspace, step, baseline } =
    before.workspace.owner.is === "loop" ? after : patched(after, (await handBack(environment, after)).patch);
  return {
    news: lines(news, newNotes(before.workspace, workspace), describeKept(workspace)),
    patch: { workspace, step, baseline },
  };
}

export const discardStep = actor({
  needs: ["approved"],
  invalidates: ABOUT_THE_FILES,
  outcomes: { discarded: { writes: ["workspace", "step", "baseline", "pause"] } },
  async run(environment, stored) {
    const { context, news } = await discardWork(environment, stored);
    const done = await finish(environment, stored, context, news);
    return { outcome: "discarded", news: done.news, patch: { ...done.patch, pause: { offer: undefined } } };
  },
});

/** Undoes a landing's repair. The loop is then as it was when it ended, and can be landed later. */
export const abandonRepair = actor({
  invalidates: ABOUT_THE_FILES,
  outcomes: { abandoned: { writes: ["workspace", "step"], ...HANDS_OVER, ensures: ["user_has_files", "concluded"] } },
  async run(environment, stored) {
    const { context, news } = await discardWork(environment, stored);
    const { patch } = await handBack(environment, context);
    await environment.workspace.close(context.task.config);
    const said = lines(
      news,
      describeKept(patch.workspace),
      "The merge is given up. The finished work can be landed later.",
    );
    return { outcome: "abandoned", news: said, patch };
  },
});

export const rollbackTrailer = ({ pause }: LoopContext): string => `Loopcraft-Rollback: ${pause.rollbackTo}`;

/** Reverting steps removes their tests and checks, so the baseline is then taken again. */
export function afterRollback({ plan, final, pause: { rollbackTo = 1 } }: LoopContext, reverted: boolean): Rolled {
  const reset = (step: Step): Step[] =>
    step.added ? [] : [pending({ ...PlannedStep.parse(step), costUsd: step.costUsd })];
  return {
    plan: {
      steps: plan.steps.flatMap((step, index) => (index + 1 < rollbackTo ? step : reset(step))),
      rollbacks: plan.rollbacks + 1,
    },
    step: NO_WORK,
    tester: { repairs: 0, objection: undefined },
    final: { ...NOT_FINISHED, sentBack: [], oldTests: final.oldTests.filter(({ step }) => step < rollbackTo) },
    ...(reverted && { baseline: { results: undefined, checks: [] } }),
  };
}

/** Undoes the commits of a step and all later ones, by a new commit. */
export const goBack = actor({
  needs: ["approved"],
  invalidates: [...ABOUT_THE_FILES, "baseline_taken"],
  outcomes: {
    back: {
      writes: ["workspace", "step", "plan", "baseline", "final", "tester"],
      resets: ["steps", "baseline", "repairs"],
    },
  },
  async run(environment, stored) {
    const { rollbackTo = 1 } = stored.pause;
    const { context, news } = await discardWork(environment, stored);
    const commits = context.plan.steps.slice(rollbackTo - 1).flatMap((step) => step.commit ?? []);
    const message = `revert(loopcraft): go back to before step ${rollbackTo}\n\n${rollbackTrailer(context)}\n`;
    const workspace =
      commits.length > 0 ? await revert(environment.workspace, context.workspace, commits, message) : context.workspace;
    const said = commits.length > 0 && `Commit ${workspace.head?.slice(0, 7)} goes back to before step ${rollbackTo}.`;
    const back = afterRollback(context, commits.length > 0);
    const done = await finish(environment, stored, patched(context, { ...back, workspace }), lines(news, said));
    return { outcome: "back", news: done.news, patch: { ...back, ...done.patch } };
  },
});
