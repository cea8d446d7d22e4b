import { without } from "../../base/lists.ts";
import { some } from "../../base/text.ts";
import { type Check, gatherChecks, toCheck } from "../../checks/find.ts";
import { gitOrNothing } from "../../git/git.ts";
import { changedPaths } from "../../git/trees.ts";
import { isTransientError } from "../../session/host.ts";
import { finalStage } from "../../verify/checks.ts";
import { confirmStage, mutantStage } from "../../verify/confirm.ts";
import { caveat } from "../../verify/evidence.ts";
import { goalReviewStage } from "../../verify/review.ts";
import type { Stage } from "../../verify/stage.ts";
import { verdictOf } from "../../verify/verdict.ts";
import { adoptOthersChanges } from "../../workspace/history.ts";
import { treesOf } from "../../workspace/state.ts";
import { type LoopContext, ownChecks } from "../context.ts";
import { ABOUT_THE_FILES, actor } from "../contracts.ts";
import type { Environment } from "../environment.ts";
import { quietFiles } from "./baseline.ts";
import { checked, experimenting } from "./judging.ts";
import { guardProtected } from "./owning.ts";
import { type Judgment, judge } from "./stages.ts";
import { MODEL_CALL } from "./turns.ts";

export const runFinalChecks = actor({
  needs: ["approved"],
  invalidates: ABOUT_THE_FILES,
  outcomes: {
    pass: { writes: ["step", "workspace"], ensures: ["final_checked"] },
    fail: { writes: ["workspace"] },
    /** The agent has changed files since the last step, in answer to a message. */
    unjudged: { writes: [] },
  },
  async run(environment, context, signal) {
    const { workspace } = environment;
    const { task, plan, baseline, workspace: state } = context;
    await environment.sessions.quiet(task.session, signal);
    guardProtected(environment, context);
    const before = await quietFiles(environment, context, signal);
    const unjudged = without(await changedPaths(workspace.repository, treesOf(state).base, before.tree), state.mixed);
    if (unjudged.length > 0) return { outcome: "unjudged", news: some(unjudged) };
    const checks = await gatherChecks(workspace.dir, task.config, baseline.checks);
    const first = plan.steps.find(({ commit }) => commit)?.commit;
    const since = (first && (await gitOrNothing(workspace.dir, ["rev-parse", `${first}^`]))) || state.head;
    const stage = finalStage({ ...checked(context, checks, "final"), since, own: ownChecks(context), named: [] });
    const { evidence, after = before } = await judge(environment, context, stage, signal, before);
    const patch = { workspace: await adoptOthersChanges(workspace, state, [before, after]) };
    if (evidence.outcome === "fail") return { outcome: "fail", verdict: verdictOf(evidence), patch };
    const dirty =
      before.changed.length > 0
        ? [caveat("final", `The final checks ran with uncommitted changes: ${some(before.changed)}`)]
        : [];
    const all = [{ ...evidence, findings: [...evidence.findings, ...dirty] }];
    return { outcome: "pass", patch: { ...patch, step: { evidence: all } } };
  },
});

/** Runs a stage on all that the loop has committed. */
function judgeWhole(
  environment: Environment,
  context: LoopContext,
  stage: Stage,
  signal: AbortSignal,
): Promise<Judgment> {
  const { origin, committed } = treesOf(context.workspace);
  return judge(environment, context, { ...stage, leavesFiles: true }, signal, {
    base: origin,
    tree: committed,
    added: [],
  });
}

const checksOf = (context: LoopContext): Check[] => [
  ...context.baseline.checks,
  ...ownChecks(context).map((command) => toCheck("step", command)),
];

export const confirmInCopy = actor({
  needs: ["final_checked"],
  outcomes: { pass: { writes: ["step"], ensures: ["experimented"] }, fail: { writes: [] } },
  async run(environment, context, signal) {
    const { final, workspace } = context;
    // The last step's have just been run, and a file that the user has changed is as they want it.
    const old = final.oldTests.filter(
      ({ tree, test }) => tree !== treesOf(workspace).committed && !workspace.userFiles.includes(test.file),
    );
    const { evidence, all } = await judgeWhole(
      environment,
      context,
      confirmStage(experimenting(context, checksOf(context)), old),
      signal,
    );
    return evidence.outcome === "fail"
      ? { outcome: "fail", verdict: verdictOf(evidence) }
      : { outcome: "pass", patch: { step: { evidence: all } } };
  },
});

export const reviewGoal = actor({
  needs: [...MODEL_CALL.needs, "final_checked"],
  invalidates: [...MODEL_CALL.invalidates, "weighed"],
  outcomes: {
    answered: { writes: ["step", "spending"], ensures: ["reviewed"], resets: ["patience"] },
    rate_limited: { writes: [] },
    silent: { writes: [] },
  },
  async run(environment, context, signal) {
    const { evidence, all, ending } = await judgeWhole(environment, context, goalReviewStage, signal);
    if (evidence.outcome !== "not measured")
      return { outcome: "answered", patch: { spending: { waits: 0 }, step: { evidence: all } } };
    return { outcome: isTransientError(ending) ? "rate_limited" : "silent", ending, news: evidence.why };
  },
});

export const tryMutants = actor({
  needs: ["final_checked"],
  outcomes: { tried: { writes: ["step"] } },
  async run(environment, context, signal) {
    const { all } = await judgeWhole(
      environment,
      context,
      mutantStage(experimenting(context, checksOf(context))),
      signal,
    );
    return { outcome: "tried", patch: { step: { evidence: all } } };
  },
});
