import { isReadable } from "../checks/failures.ts";
import type { Check } from "../checks/find.ts";
import type { WorkTreeFiles } from "../git/snapshot.ts";
import { type LoggedRun, type RunContext, runEach } from "./run-checks.ts";

/** The agent's unjudged work may have caused these failures, so they must not count as failures of the baseline. */
const withoutFailures = (each: LoggedRun): LoggedRun => ({
  ...each,
  outcome: isReadable(each) ? "passed" : each.outcome,
  tests: each.tests?.filter(({ status }) => status !== "failed"),
  lint: each.lint && [],
});

/** Runs every check on `base`. If the work tree holds the agent's unjudged work, the checks run in the copy. */
export async function runBaselineChecks(
  context: RunContext,
  checks: Check[],
  base: string,
  now: WorkTreeFiles,
): Promise<{ runs: LoggedRun[]; after: WorkTreeFiles }> {
  const { workspace, signal } = context;
  const isClean = now.tree === base;
  const inCopy = isClean
    ? undefined
    : await workspace
        .copyFor(context.config)
        .use(base, (dir, { env }) => runEach(context, checks, { dir, env }), signal)
        .catch(() => undefined);
  if (inCopy?.every(isReadable)) return { runs: inCopy, after: now };
  const { result, after } = await workspace.whileChecking({ ...now, restores: true }, () => runEach(context, checks));
  return { runs: isClean ? result : result.map(withoutFailures), after };
}
