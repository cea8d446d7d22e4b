import { posix } from "node:path";
import { oneLine } from "../../base/text.ts";
import { isSuiteResult, pairTests } from "../../checks/identity.ts";
import { hasFailed, OUTSIDE, type TestResult } from "../../checks/result.ts";
import type { CheckRun } from "../../checks/run.ts";
import { reportedAs } from "../../languages/index.ts";
import { isCalled } from "../inspector/names.ts";
import { isSupport } from "./files.ts";
import type { Lab, TestRef } from "./lab.ts";
import { type CopyRun, runTests, suitesOf, type Variant } from "./run.ts";

// Reads each test's result from a run in the copy.

/** The name of the one result that stands for a check whose tests cannot be read. */
const WHOLE_CHECK = "(the whole check)";
const NOT_LOADED = /SyntaxError|LoadError|ImportError|ModuleNotFoundError|Cannot find (module|package)|error TS\d+/;

export const isFailing = ({ outcome, incomplete }: CheckRun): boolean => outcome !== "passed" || Boolean(incomplete);

export const hasTimedOut = ({ checks }: CopyRun): boolean => checks.some(({ outcome }) => outcome === "timeout");

export function resultsOf(lab: Lab, { checks }: CopyRun): TestResult[] {
  const suites = checks.filter(({ check }) => suitesOf(lab).includes(check));
  return suites.some(({ tests }) => tests) ? suites.flatMap(({ tests }) => tests ?? []) : suites.flatMap(byExitCode);
}

function byExitCode({ check, outcome, output, incomplete }: CheckRun): TestResult[] {
  if (incomplete || (outcome !== "passed" && outcome !== "failed")) return [];
  const name = outcome === "failed" && NOT_LOADED.test(output) ? OUTSIDE : WHOLE_CHECK;
  return [{ id: check.name, name, status: outcome, message: output }];
}

const reportedPathOf = (path: string): string => (reportedAs(path) === "folder" ? posix.dirname(path) : path);

/** Whether a result may come from this file. Go names its folder, and Cargo the first file of its target. */
export function isFrom({ repository }: Lab, path: string, { file }: TestResult): boolean {
  if (file === undefined) return true;
  if (reportedAs(path) === "target") return reportedAs(file) === "target";
  // Tests in TypeScript may be run from the folder that they were compiled into.
  if (posix.basename(path).replace(/\.([cm]?)tsx?$/, ".$1js") === posix.basename(file) && /tsx?$/.test(path))
    return true;
  const place = reportedPathOf(path);
  // A check may change folder first, and some runners then give paths from there.
  return posix.join(repository.prefix, file, ".") === place || place.endsWith(`/${file}`) || file === ".";
}

/** The results that fit, or all of them if none does. */
function preferring(results: TestResult[], fits: (result: TestResult) => boolean): TestResult[] {
  return results.some(fits) ? results.filter(fits) : results;
}

/** The tests that ran and that `test` stands for: several for a table of cases, a file or a fixture. */
export function resultsFor(lab: Lab, test: TestRef, results: TestResult[]): TestResult[] {
  const ran = results.filter((result) => !isSuiteResult(result) && result.status !== "skipped");
  if (isSupport(test)) return ran;
  const inFile = ran.filter((result) => isFrom(lab, test.file, result));
  const named = inFile.filter(({ name }) => !test.name || name === WHOLE_CHECK || isCalled(test, name));
  const module = posix.basename(test.file.replace(/(\/mod)?\.\w+$/, ""));
  const parts = (name: string): string[] => name.split(reportedAs(test.file) === "folder" ? "/" : / > |::/);
  const hints: ((result: TestResult) => boolean)[] = [
    ({ name }) => reportedAs(test.file) === "target" && `::${name}`.includes(`::${module}::`),
    ({ file = "" }) => posix.join(lab.repository.prefix, file, ".") === reportedPathOf(test.file),
    ({ name }) => parts(name).includes(test.name),
    ({ name }) => test.name !== "" && parts(test.title).every((part) => parts(name).includes(part)),
    ({ name }) => parts(test.title).every((part, index) => parts(name)[index] === part),
  ];
  return hints.reduce(preferring, named);
}

/** The failure that kept the file of `test` from loading. */
export const loadFailure = (lab: Lab, test: TestRef, results: TestResult[]): TestResult | undefined =>
  results.find(
    (result) => isSuiteResult(result) && hasFailed(result) && (isSupport(test) || isFrom(lab, test.file, result)),
  );

/** The line of a message that names the error, or else its first line. */
export function mainErrorLine(message = ""): string {
  const lines = message.split("\n").filter((line) => line.trim());
  const telling = lines.find((line) => /(Error|error)(\[\w+\]| \[\w+\])?: |^\S+\.go:\d+:\d+: /.test(line));
  return oneLine(telling ?? lines[0] ?? "no reason was given", 160);
}

/** Why a run gave no result, or none that passed. */
export function whyNoResult(lab: Lab, run: CopyRun): string {
  const broken = run.checks.find(isFailing);
  if (!broken) return "no check ran the tests in the copy";
  const command = `\`${oneLine(broken.check.command, 80)}\``;
  if (broken.outcome === "timeout") return `${command} did not end in time in the copy`;
  const hint = run.hasSetup ? "" : ", which has no `setup`";
  if (broken.outcome === "missing") return `${command} could not be started in the copy${hint}`;
  const printed = resultsOf(lab, run).find(hasFailed)?.message ?? broken.incomplete ?? broken.output;
  return `${command} fails in the copy${hint}: ${mainErrorLine(printed)}`;
}

/** Whether something fails in `after` that did not in `before`. */
export function isWorse(lab: Lab, before: CopyRun, after: CopyRun): boolean {
  const now = resultsOf(lab, after);
  const was = pairTests(resultsOf(lab, before), now);
  const hasNewFailure = now.some((test) => hasFailed(test) && was.get(test)?.status !== "failed");
  const wasGreen = ({ check }: CheckRun): boolean =>
    before.checks.some((old) => old.check === check && !isFailing(old));
  return hasNewFailure || after.checks.some((run) => isFailing(run) && wasGreen(run));
}

/** A check that ran tests in `before`, and now fails before it runs any. `lint && test` can do that. */
export const stoppedEarly = (before: CopyRun, after: CopyRun): CheckRun | undefined =>
  after.checks.find(
    ({ check, outcome, tests }) =>
      outcome === "failed" && !tests && before.checks.some((old) => old.check === check && old.tests),
  );

export interface Trial {
  variant: Variant;
  /** The files that the run was narrowed to. */
  only?: string[];
  run: CopyRun;
  results: TestResult[];
}

/** Altered code may run for ever. So its time limit is `spareMs` more than three times what the control took. */
export function withLimitFrom(lab: Lab, control: Trial, spareMs: number): Lab {
  const limit = spareMs + 3 * slowestMs(control);
  return { ...lab, timeoutMs: (check) => Math.min(lab.timeoutMs(check), limit) };
}

export const slowestMs = ({ run }: Trial): number => Math.max(...run.checks.map(({ ms }) => ms));

export async function runVariant(lab: Lab, variant: Variant, only?: string[]): Promise<Trial> {
  const run = await runTests(lab, variant, { only });
  return { variant, only, run, results: resultsOf(lab, run) };
}

/** Runs the files of these tests, or the whole suite if narrowing it loses one of them. */
export async function runFilesOf(lab: Lab, variant: Variant, tests: TestRef[]): Promise<Trial> {
  if (tests.some(isSupport)) return runVariant(lab, variant);
  const only = [...new Set(tests.map(({ file }) => file))];
  const trial = await runVariant(lab, variant, only);
  const wasRun = (path: string): boolean =>
    trial.results.some((result) => isFrom(lab, path, result) && showsTestRan(result));
  return hasTimedOut(trial.run) || only.every(wasRun) ? trial : runVariant(lab, variant);
}

/** A file that was left out may be reported as passed. A runner that cannot be narrowed may fail before any test runs. */
function showsTestRan(result: TestResult): boolean {
  if (!hasFailed(result)) return !isSuiteResult(result);
  return result.name !== WHOLE_CHECK && !result.message?.includes("loopcraft_probe");
}
