import { posix } from "node:path";
import { cut } from "../../base/excerpt.ts";
import { common, without } from "../../base/lists.ts";
import { lines, some } from "../../base/text.ts";
import { type Failure, failuresThatCount, knownFailures } from "../../checks/failures.ts";
import { type Check, gatherChecks } from "../../checks/find.ts";
import { SetupFailed } from "../../workspace/copy-state.ts";
import { caveat, type Finding, type Results } from "../evidence.ts";
import { isNamedAsTest } from "../inspector/paths.ts";
import {
  asRefusal,
  failureId,
  inFolderOf,
  isComputed,
  type LoggedRun,
  mayChange,
  type RunContext,
  resultsOf,
  runContextFor,
  runEach,
  stepChecks,
} from "../run-checks.ts";
import type { Change, Stage, StageReport } from "../stage.ts";
import { vanishedKey } from "./checks.ts";

// The checks on a tree that no work tree holds: a landing's merge, or commits that came after the loop's end.

interface Trial {
  checks: Check[];
  runs: LoggedRun[];
  setupFailure?: SetupFailed;
}

function runOn(change: Change, context: RunContext): Promise<Trial> {
  return inFolderOf(change, context, async (folder) => {
    const checks = await gatherChecks(folder.dir, change.config, change.checkPlan.checks);
    return { checks, runs: await runEach(context, [...checks, ...stepChecks(change.checkPlan.own, checks)], folder) };
  }).catch((error: unknown) => {
    if (error instanceof SetupFailed) return { checks: [], runs: [], setupFailure: error };
    throw error;
  });
}

/** The steps' own checks are left out, since they are meant to fail without the work. */
const runWithout = (change: Change, commit: string | undefined, context: RunContext): Promise<Trial> =>
  runOn({ ...change, commit, checkPlan: { ...change.checkPlan, own: [] } }, { ...context, label: "base" });

/** Compares a trial with known results. Tests may vanish from `mayLoseTests`. */
function failuresIn(
  { runs, setupFailure }: Trial,
  known: Results,
  mayLoseTests: string[],
  context: RunContext,
): Failure[] {
  if (setupFailure) {
    const message = `${setupFailure.message}\n${setupFailure.failure.output}`;
    return [{ check: "setup", kind: "missing", name: "setup", message, passedBefore: false }];
  }
  const { prefix, dir } = context.workspace.repository;
  const allowances = { tolerate: true, mayChange: mayChange(prefix, [], mayLoseTests), isComputed: isComputed(dir) };
  return runs.flatMap((run) => failuresThatCount(run, known[run.check.name], allowances));
}

/** A check that hangs or cannot start shows nothing, so that never counts as a failure of the base. */
const failureIdsOf = (base: Trial, context: RunContext): string[] =>
  failuresIn(base, {}, [], context).flatMap((each) =>
    each.kind === "timeout" || each.kind === "missing" ? [] : failureId(each),
  );

/** The ids of the failures on the base's tip. */
export const failingOnBase = async (change: Change, context: RunContext): Promise<string[]> =>
  failureIdsOf(await runWithout(change, change.since, context), context);

/**
 * A failure is excused if the base has it too. If only the ticket's last commits are judged, the failure must also have
 * been there just before those commits. Otherwise they have broken a test that the ticket had fixed.
 */
async function excusedOf(change: Change, base: Trial, ids: string[], context: RunContext): Promise<string[]> {
  const shared = common(ids, failureIdsOf(base, context));
  if (shared.length === 0 || !change.whole || change.base === change.tree) return shared;
  return common(shared, failureIdsOf(await runWithout(change, change.since, context), context));
}

/** Whether the other side has changed a test file that did not run. Only the base's results can say if it should have. */
function lacksOthersTests({ runs }: Trial, { checkPlan, prefix }: Change): boolean {
  const ran = new Set(runs.flatMap(({ tests = [] }) => tests.map(({ file = "" }) => posix.join(prefix, file))));
  return checkPlan.changedByOthers.some((path) => isNamedAsTest(path) && !ran.has(path));
}

const notCounted = (where: string, failures: string[]): Finding[] =>
  failures.length > 0 ? [caveat("checks", `Failing ${where} too, so not counted: ${some(failures)}`)] : [];

/** A failure counts if the base does not have it, and if it comes again in a second trial. */
async function judgeTree(change: Change, context: RunContext): Promise<StageReport> {
  const { checkPlan, evidence, whole = change } = change;
  const mayLoseTests = [...checkPlan.changedByOthers, ...evidence.flatMap(({ changedTests = [] }) => changedTests)];
  const first = await runOn(change, context);
  const isGreen = failuresIn(first, checkPlan.known, mayLoseTests, context).length === 0;
  if (isGreen && !lacksOthersTests(first, change)) {
    const results = resultsOf(first.runs);
    return {
      findings: notCounted("earlier", Object.values(results).flatMap(knownFailures)),
      checks: first.checks,
      results,
    };
  }

  const base = await runWithout(change, whole.since, context);
  if (first.setupFailure && base.setupFailure) {
    const { message, failure } = base.setupFailure;
    return {
      findings: [],
      why: lines(`Nothing was checked, since ${message}. It does so on the base too.`, cut(failure.output, 800)),
    };
  }
  const failuresById = (trial: Trial): Map<string, Failure> => {
    // A test of the base's may vanish only from a file that the ticket has changed.
    const ofBase = failuresIn(trial, resultsOf(base.runs), whole.paths, context).filter(
      ({ passedBefore }) => passedBefore,
    );
    return new Map(
      [...ofBase, ...failuresIn(trial, checkPlan.known, mayLoseTests, context)].map((each) => [failureId(each), each]),
    );
  };
  const firstIds = [...failuresById(first).keys()];
  const excused = await excusedOf(change, base, first.setupFailure ? failureIdsOf(base, context) : firstIds, context);
  const last = without(firstIds, excused).length > 0 ? await runOn(change, context) : first;
  // If setup failed in one of the two trials, the checks ran only once.
  const cameTwice = (id: string): boolean => firstIds.includes(id) || Boolean(first.setupFailure ?? last.setupFailure);
  const failures = [...failuresById(last)].flatMap(([id, each]) =>
    cameTwice(id) && !excused.includes(id) ? each : [],
  );
  return {
    findings: [
      ...failures.map((failure) => asRefusal(failure, vanishedKey(failure))),
      ...notCounted("on the base", excused),
    ],
    checks: last.checks,
    results: resultsOf(last.runs),
    failingOnBase: failureIdsOf(base, context),
    log: last.runs.find(({ check }) => check.name === failures[0]?.check)?.log,
  };
}

export const checksInCopyStage: Stage = {
  name: "checks-in-copy",
  at: ["later", "merge"],
  does: "run",
  isDue: () => true,
  run: (change, tools, signal) => judgeTree(change, runContextFor(change, tools, signal)),
};
