import { Problem } from "../../base/problem.ts";
import type { Check } from "../../checks/find.ts";
import { isSuiteResult, pairErrors, pairTests } from "../../checks/identity.ts";
import { hasFailed, type TestResult } from "../../checks/result.ts";
import type { CheckRun } from "../../checks/run.ts";
import { isManifest } from "../../checks/setup.ts";
import { entriesOf } from "../../workspace/copy-files.ts";
import { SetupFailed } from "../../workspace/copy-state.ts";
import { isProse } from "../inspector/paths.ts";
import { changesOf, contentsOf, isSource, isTestSide } from "./files.ts";
import { type Lab, measure, type NotMeasured } from "./lab.ts";
import { NOT_COPYS_CODE, runsCopysCode } from "./own-code.ts";
import { hasTimedOut, isFailing, mainErrorLine, whyNoResult } from "./results.ts";
import { type CopyRun, runChecksInCopy, suitesOf } from "./run.ts";

/** `runs` leaves out flaky and tolerated failures. A failed install is the run of a check named "setup". */
export type CleanCopy = { outcome: "passed" } | { outcome: "failed"; runs: CheckRun[] } | NotMeasured;

interface CleanCopyRequest {
  tree: string;
  start: string;
  /** The copy's last install may be used, if only code, tests and prose have changed since. */
  mayKeepInstall?: boolean;
  /** Whether this test fails in the checkout too. */
  tolerated?: (check: Check, test: TestResult) => boolean;
}

const FROM_SCRATCH = { clean: true, fresh: true };
const NETWORK =
  /ENOTFOUND|ENOTCACHED|ECONN|EAI_AGAIN|ETIMEDOUT|\bE?(40[13]|50\d)\b|network|dns error|resolve host|dial tcp/i;

/** Runs all checks on a fresh install of `tree`. Failures are compared with a fresh install of `start`. */
export function runCleanCopy(lab: Lab, request: CleanCopyRequest): Promise<CleanCopy> {
  return measure(lab, () =>
    experiment(lab, request).catch((error: unknown) => {
      if (error instanceof SetupFailed) return judgeSetup(lab, request, error);
      throw error;
    }),
  );
}

const PACKAGE_FOLDER = /(^|\/)(node_modules|\.?venv)\/?$/;

/** Setup would give the same result again if it only installed packages, and none of its input has changed. */
async function canKeepInstall(lab: Lab, { tree, mayKeepInstall }: CleanCopyRequest): Promise<boolean> {
  const { installed } = lab.copy;
  if (!mayKeepInstall || !installed?.paths.every((path) => PACKAGE_FOLDER.test(path))) return false;
  const changed = await changesOf(lab, installed.tree, tree);
  return changed.every(({ path }) => isSource(path) || isTestSide(path) || isProse(path));
}

async function experiment(lab: Lab, request: CleanCopyRequest): Promise<CleanCopy> {
  const variant = { tree: request.tree };
  const isKept = await canKeepInstall(lab, request);
  const first = await runChecksInCopy(lab, lab.checks, variant, { clean: true, fresh: !isKept });
  if (hasTimedOut(first)) throw new Problem(whyNoResult(lab, first));
  const isRed = first.checks.some((run) => isFailing(withoutTolerated(run, request)));
  const run = isRed ? await runChecksInCopy(lab, lab.checks, variant, { clean: true, fresh: isKept }) : first;
  const failing = run.checks
    .map((each, index) => withoutFlakes(withoutTolerated(each, request), first.checks[index]))
    .filter(isFailing);
  const runs = failing.length > 0 ? await worseThanStart(lab, request, { ...run, checks: failing }) : [];
  if (runs.length > 0) return { outcome: "failed", runs };
  const files = (await changesOf(lab, request.start, request.tree)).map(({ path }) => path).filter(isSource);
  const canTell = files.length > 0 && suitesOf(lab).length > 0;
  if (canTell && !(await runsCopysCode(lab, { variant, run, files, clean: true }))) throw new Problem(NOT_COPYS_CODE);
  return { outcome: "passed" };
}

/** Drops the failed tests that `counts` rejects. A run with no failed test left has passed. */
function keepingFailures(run: CheckRun, counts: (test: TestResult) => boolean): CheckRun {
  if (!run.tests?.some(hasFailed)) return run;
  const tests = run.tests.filter((test) => !hasFailed(test) || counts(test));
  return tests.some(hasFailed) ? { ...run, tests } : { ...run, tests, outcome: "passed", incomplete: undefined };
}

const withoutTolerated = (run: CheckRun, { tolerated }: CleanCopyRequest): CheckRun =>
  keepingFailures(run, (test) => !tolerated?.(run.check, test));

/** A test that failed in only one of the two runs is flaky. */
function withoutFlakes(run: CheckRun, earlier: CheckRun | undefined): CheckRun {
  if (!earlier || !isFailing(earlier)) return earlier ?? run;
  const was = pairTests(earlier.tests ?? [], run.tests ?? []);
  return keepingFailures(run, (test) => was.get(test)?.status === "failed");
}

/** The failures that `start` does not have. Throws if `start` fails in the same way, since nothing is then known. */
async function worseThanStart(lab: Lab, request: CleanCopyRequest, failing: CopyRun): Promise<CheckRun[]> {
  if (!failing.hasSetup) await refuseUninstalledPackages(lab, request.tree, failing.checks);
  if (hasTimedOut(failing)) throw new Problem(whyNoResult(lab, failing));
  const start = await runChecksInCopy(lab, lab.checks, { tree: request.start }, FROM_SCRATCH);
  const before = (run: CheckRun): CheckRun => start.checks.find(({ check }) => check === run.check) ?? run;
  const unexplained = failing.checks.filter((run) => !hasOnlyOldLint(run, before(run)));
  const runs = unexplained.map((run) => newFailures(run, before(run))).filter((run) => run !== undefined);
  if (runs.length > 0 || unexplained.length === 0) return runs;
  throw new Problem(`at the start too, ${whyNoResult(lab, { ...failing, checks: unexplained })}`);
}

const hasOnlyOldLint = ({ lint = [] }: CheckRun, before: CheckRun): boolean =>
  lint.length > 0 && pairErrors(before.lint ?? [], lint).size === lint.length;

function newFailures(run: CheckRun, before: CheckRun): CheckRun | undefined {
  if (!isFailing(before)) return run;
  if (!run.tests?.some(hasFailed) || before.outcome === "timeout") return undefined;
  const was = pairTests(before.tests ?? [], run.tests);
  const failedBefore = (test: TestResult): boolean =>
    was.get(test)?.status === "failed" ||
    (before.tests ?? []).some(
      (old) => hasFailed(old) && old.file === test.file && (isSuiteResult(old) || isSuiteResult(test)),
    );
  // When old tests fail in both copies, the copies lack something, and a new test may well need it too.
  const lacksSomething = run.tests.filter(hasFailed).some(failedBefore);
  const counted = keepingFailures(run, (test) =>
    was.has(test) ? was.get(test)?.status === "passed" : !lacksSomething,
  );
  return isFailing(counted) ? counted : undefined;
}

const NOT_INSTALLED =
  /(?:Cannot find (?:module|package)|Failed to resolve import|No module named) ['"](@?\w[\w-]*)(\.\w)?|(\w[\w-]*): (?:command )?not found/g;

/** With no setup, nothing installs the declared packages. The work is not to blame when one is missing. */
async function refuseUninstalledPackages(lab: Lab, tree: string, runs: CheckRun[]): Promise<void> {
  const all = await entriesOf(lab.repository.root, tree);
  const entries = all.filter(({ path }) => isManifest(path));
  const manifests = await contentsOf(lab, entries);
  const plain = (text = ""): string => text.toLowerCase().replaceAll("_", "-");
  const printed = runs.flatMap(({ output, tests = [] }) => [output, ...tests.map(({ message }) => message)]).join("\n");
  for (const [, module, inner, program] of printed.matchAll(NOT_INSTALLED)) {
    // A manifest names the project's own package too. Here that package was found, and one of its modules is missing.
    if (inner && all.some(({ path }) => `/${path}`.includes(`/${module}/`))) continue;
    const name = new RegExp(`(?<![a-z])(py)?${plain(module ?? program)}(?![a-z])`);
    if (manifests.some(({ now }) => name.test(plain(now))))
      throw new Problem(`the copy lacks ${module ?? program}: there is no lockfile, and no \`setup\` to install it`);
  }
  const offline = runs.find(({ output }) => /failed to (download|get `)|dial tcp/.test(output));
  if (offline) throw new Problem(`the copy could not fetch its packages: ${mainErrorLine(offline.output)}`);
}

/** A failed install counts only if the work broke it, as with an outdated lockfile. Otherwise it is "not measured". */
async function judgeSetup(lab: Lab, { tree, start }: CleanCopyRequest, error: SetupFailed): Promise<CleanCopy> {
  const { command, outcome, output, ms } = error.failure;
  const isOfThisTree = error.failure.tree === tree || /lock/i.test(output);
  if (outcome !== "failed" || !isOfThisTree || NETWORK.test(output)) throw error;
  await lab.copy.use(start, async () => {}, lab.signal, FROM_SCRATCH);
  return { outcome: "failed", runs: [{ check: { name: "setup", command, kind: "other" }, outcome, output, ms }] };
}
