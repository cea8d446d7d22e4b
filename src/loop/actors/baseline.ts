import { counted, lines, some } from "../../base/text.ts";
import { isReadable, knownFailures } from "../../checks/failures.ts";
import { gatherChecks, toCheck } from "../../checks/find.ts";
import type { WorkTreeFiles } from "../../git/snapshot.ts";
import { runBaselineChecks } from "../../verify/baseline.ts";
import { execFor } from "../../verify/exec.ts";
import { countTestFiles, countTests, NO_BASELINE_TESTS } from "../../verify/protections.ts";
import { describeUnusable, type RunContext, resultsOf, runLogged } from "../../verify/run-checks.ts";
import { mask } from "../../verify/secrets.ts";
import { whyForbidden } from "../../workspace/forbidden-branch.ts";
import { adoptOthersChanges, uncommitAgentWork } from "../../workspace/history.ts";
import { treesOf } from "../../workspace/state.ts";
import type { LoopContext } from "../context.ts";
import { actor, READY } from "../contracts.ts";
import type { Environment } from "../environment.ts";
import { currentStep, stepNumber } from "../progress.ts";
import { endLeftovers } from "./turns.ts";

// Checks that run before the work, to know what it changes.

/** The files, once no turn is writing them. */
export async function quietFiles(
  environment: Environment,
  context: LoopContext,
  signal: AbortSignal,
): Promise<WorkTreeFiles> {
  const { sessions, workspace } = environment;
  await sessions.quiet(context.task.session, signal);
  await endLeftovers(environment, context);
  return uncommitAgentWork(workspace, context.workspace);
}

function runContextOf(
  { workspace }: Environment,
  context: LoopContext,
  label: string,
  signal: AbortSignal,
): RunContext {
  const exec = execFor(workspace, currentStep(context)?.title ?? "", { since: context.workspace.head, paths: [] });
  return { workspace, exec, config: context.task.config, ms: context.baseline.ms, label, signal };
}

/** The backup skips git's hooks, so it would go even where they forbid any commit. */
export const tryHook = actor({
  needs: ["approved", "loop_has_files"],
  outcomes: { allowed: { writes: [] }, forbidden: { writes: [] } },
  async run({ workspace }, { task }, signal) {
    const news = await whyForbidden(workspace, task.config, signal);
    return news ? { outcome: "forbidden", news: await mask(news, workspace) } : { outcome: "allowed" };
  },
});

export const runBaseline = actor({
  needs: ["approved", "loop_has_files", "backed_up"],
  outcomes: {
    usable: { writes: ["baseline", "workspace"], spends: ["baseline"] },
    unusable: { writes: ["baseline", "workspace"] },
  },
  async run(environment, context, signal) {
    const { workspace } = environment;
    const before = await quietFiles(environment, context, signal);
    const checks = await gatherChecks(workspace.dir, context.task.config, context.baseline.checks);
    const { runs, after } = await runBaselineChecks(
      runContextOf(environment, context, "baseline", signal),
      checks,
      treesOf(context.workspace).base,
      before,
    );
    const state = { ...(await adoptOthersChanges(workspace, context.workspace, [before, after])), userFiles: [] };
    const results = resultsOf(runs);
    // If a check fails, the step may be meant to commit what that check writes.
    const isGreen = runs.every(({ outcome }) => outcome === "passed");
    workspace.record.update({ buildOutput: isGreen ? workspace.record.facts.restored : {} });
    const ms = Object.fromEntries(
      runs.filter(({ outcome }) => outcome !== "timeout").map((each) => [each.check.name, each.ms]),
    );
    const tests = countTests(results);
    const testFiles = await countTestFiles(workspace.repository, treesOf(context.workspace).base);
    const baseline = { checks, ms, tests, testFiles };
    const unusable = runs.filter((each) => !isReadable(each));
    if (unusable.length > 0) {
      const news = await mask(
        lines(unusable.map(describeUnusable), "If you accept this, the first step has to make it pass."),
        workspace,
      );
      const logs = unusable.map(({ log }) => log);
      return { outcome: "unusable", news, logs, results, patch: { workspace: state, baseline } };
    }
    const failing = Object.values(results).flatMap(knownFailures);
    const news = lines(
      tests === 0 ? `! ${NO_BASELINE_TESTS}` : `${counted(tests, "test")} ran at the baseline, before any work.`,
      failing.length > 0 && `Failing already: ${some(failing)}`,
    );
    return { outcome: "usable", news, patch: { workspace: state, baseline: { ...baseline, results } } };
  },
});

export const tryStepCheck = actor({
  needs: READY,
  outcomes: { probed: { writes: ["step"] } },
  async run(environment, context, signal) {
    const runContext = runContextOf(environment, context, `step-${stepNumber(context)}-before`, signal);
    const check = toCheck("step", currentStep(context)?.check ?? "");
    const files = { ...(await quietFiles(environment, context, signal)), restores: true };
    const { result } = await environment.workspace.whileChecking(files, () => runLogged(runContext, check));
    return { outcome: "probed", patch: { step: { progress: "working", mayBeEmpty: result.outcome !== "passed" } } };
  },
});
