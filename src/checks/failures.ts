import { deflateSync, inflateSync } from "node:zlib";
import { cut } from "../base/excerpt.ts";
import { sha256 } from "../base/hash.ts";
import { isSuiteResult, maskVolatile, pairErrors, pairRenamed, pairRows, pairTests, type Test } from "./identity.ts";
import type { LintError } from "./readers/lint.ts";
import { hasFailed, type TestResult } from "./result.ts";
import type { CheckRun } from "./run.ts";

// Compares a run of a check with its earlier result, to find the failures that count.

/** What one check gave at the baseline, or at the last committed step. */
export interface EarlierResult {
  green: boolean;
  /** Packed, since the state file is written at every save. Absent when the results could not be read. */
  tests?: string;
  lint?: string;
  runners?: number;
  incomplete?: string;
}

export interface Failure {
  check: string;
  kind: "test" | "gone" | "lint" | "exit" | "timeout" | "missing" | "incomplete";
  name: string;
  file?: string;
  line?: number;
  message: string;
  /** The test passed before, so it may be flaky and is worth a second run. */
  passedBefore: boolean;
}

export interface Allowances {
  /** Whether tests that are known to fail may go on failing. Old lint errors always may. */
  tolerate: boolean;
  /** Whether tests may vanish from this file. For Go it is a folder, and some runners name no file. */
  mayChange: (file: string | undefined) => boolean;
  /** Whether a test's name is made as it runs, and is not written in its file. */
  isComputed: (test: Test) => boolean;
  /** Whether the source shows that a test has a new name. It must then pass under a name that is new. */
  wasRenamed?: (test: Test) => boolean;
}

type Cause = Omit<Failure, "check">;

const pack = (items: object[]): string => deflateSync(JSON.stringify(items)).toString("base64");
const unpack = <T>(packed: string | undefined): T[] =>
  packed ? JSON.parse(inflateSync(Buffer.from(packed, "base64")).toString()) : [];
const filesOf = (tests: Test[]): Set<string | undefined> => new Set(tests.map(({ file }) => file));

export function toEarlierResult({ outcome, tests, lint, runners, incomplete }: CheckRun): EarlierResult {
  const ran = tests?.filter(({ status }) => status !== "skipped");
  return {
    green: outcome === "passed",
    ...(ran && { tests: pack(ran.map(({ file, name, status }) => ({ file, name, status }))) }),
    ...(lint && { lint: pack(lint) }),
    ...(runners && { runners }),
    ...(incomplete && { incomplete }),
  };
}

/** False for a red run whose failures cannot be named. */
export const isReadable = ({ outcome, tests, lint }: CheckRun): boolean =>
  outcome === "passed" || (outcome === "failed" && Boolean(tests?.some(hasFailed) || lint?.length));

export const failingTests = (known: EarlierResult | undefined): Test[] => unpack<Test>(known?.tests).filter(hasFailed);

/** How many single tests ran, whether they passed or failed. */
export const testsRun = (known: EarlierResult | undefined): number =>
  unpack<Test>(known?.tests).filter((test) => !isSuiteResult(test)).length;

export function knownFailures(known: EarlierResult): string[] {
  const tests = failingTests(known);
  const names = tests.map((test) => (isSuiteResult(test) && test.file ? `${test.file} ${test.name}` : test.name));
  return known.incomplete ? [...names, known.incomplete] : names;
}

/** The failures of `run` that count. If no earlier result is known, every failure counts. */
export function failuresThatCount(run: CheckRun, known: EarlierResult | undefined, allowances: Allowances): Failure[] {
  return causesOf(run, known, allowances).map((cause) => ({ check: run.check.name, ...cause }));
}

function causesOf(run: CheckRun, known: EarlierResult | undefined, allowances: Allowances): Cause[] {
  const whole = (kind: Cause["kind"], why: string): Cause => {
    const message = `\`${run.check.command}\` ${why}\n${cut(run.output, 4000)}`.trim();
    return { kind, name: run.check.name, message, passedBefore: kind !== "missing" && Boolean(known?.green) };
  };
  if (run.outcome === "timeout") return [whole("timeout", "did not end in time.")];
  if (run.outcome === "missing")
    return [whole("missing", "could not be run: something was not found, or could not start.")];
  const { fresh, old, gone } = compare(run, known, allowances);
  const found = [...fresh, ...newLint(unpack(known?.lint), run.lint ?? [])];
  if (run.incomplete && !(allowances.tolerate && run.incomplete === known?.incomplete)) {
    found.push(whole("incomplete", `has not passed: ${run.incomplete}.`));
  } else if (!isReadable(run)) found.push(whole("exit", "failed."));
  // A new failure can keep other tests from running, as in `a && b`. Those tests are not reported as gone.
  return [...(found.length > 0 ? found : gone), ...(allowances.tolerate ? [] : old)];
}

function compare(
  run: CheckRun,
  known: EarlierResult | undefined,
  allowances: Allowances,
): Record<"fresh" | "old" | "gone", Cause[]> {
  const before = unpack<Test>(known?.tests);
  const now = run.tests ?? [];
  const was = pairTests(before, now);
  const wasHidden = hiddenByOldFailure(before, run, known);
  const isOld = (test: Test): boolean => (was.has(test) ? was.get(test)?.status === "failed" : wasHidden(test));
  const passing = filesOf(before.filter((test) => !hasFailed(test)));
  const passedBefore = (test: Test): boolean => was.has(test) || (isSuiteResult(test) && passing.has(test.file));
  const failing = now.filter(hasFailed);
  return {
    fresh: failing.filter((test) => !isOld(test)).map((test) => failure(test, passedBefore(test))),
    old: failing.filter(isOld).map((test) => failure(test, false)),
    gone: losses(before, now, withNewNames(before, now, was, allowances)).filter(
      ({ file }) => !allowances.mayChange(file),
    ),
  };
}

/** Adds to `was` the tests that pass as before under another name: those that were renamed, and then computed rows. */
function withNewNames(before: Test[], now: Test[], was: Map<Test, Test>, allowances: Allowances): Map<Test, Test> {
  const unpaired = (tests: Test[], pairs: Map<Test, Test>): Test[] => {
    const paired = new Set([...pairs].flat());
    return tests.filter((test) => !paired.has(test) && test.status === "passed");
  };
  const { wasRenamed = () => false, isComputed } = allowances;
  const renamed = new Map([...was, ...pairRenamed(unpaired(before, was).filter(wasRenamed), unpaired(now, was))]);
  const rows = pairRows(unpaired(before, renamed).filter(isComputed), unpaired(now, renamed).filter(isComputed));
  return new Map([...renamed, ...rows]);
}

/** Whether a known failure kept a test from running before: its file did not load, or it came after `&&`. */
function hiddenByOldFailure(before: Test[], run: CheckRun, known: EarlierResult | undefined): (test: Test) => boolean {
  const broken = (tests: Test[] = []): Set<string | undefined> =>
    filesOf(tests.filter(isSuiteResult).filter(hasFailed));
  const unloaded = broken(before);
  const seen = filesOf(before);
  const nowBuilds = unloaded.has(undefined) && !broken(run.tests).has(undefined);
  const wentOn = known?.green === false && (run.runners ?? 0) > Math.max(known.runners ?? 0, 1);
  return ({ file }) => nowBuilds || (file !== undefined && (unloaded.has(file) || (wentOn && !seen.has(file))));
}

/** The tests that no longer run. A file that failed to load counts too, unless it now runs a test. */
function losses(before: Test[], now: Test[], was: Map<Test, Test>): Cause[] {
  const became = new Map([...was].map(([test, earlier]) => [earlier, test]));
  const running = filesOf(now.filter(({ status }) => status !== "skipped"));
  const isLost = (test: Test): boolean =>
    isSuiteResult(test)
      ? hasFailed(test) && (test.file ? !running.has(test.file) : running.size === 0)
      : (became.get(test)?.status ?? "skipped") === "skipped";
  return before.filter(isLost).map((test) => loss(test, became.has(test)));
}

function failure({ name, file, message = "It failed." }: TestResult, passedBefore: boolean): Cause {
  return { kind: "test", name, file, message, passedBefore };
}

function loss({ name, file, status }: Test, skipped: boolean): Cause {
  const message = `It ${status} before, and ${skipped ? "is now skipped" : "is no longer run"}. It must run and pass.`;
  return { kind: "gone", name, file, message, passedBefore: status === "passed" };
}

function newLint(before: LintError[], now: LintError[]): Cause[] {
  const old = pairErrors(before, now);
  const fresh = now.filter((error) => !old.has(error));
  return fresh.map(({ rule, ...error }) => ({ kind: "lint", name: rule, ...error, passedBefore: false }));
}

/** A hash that is equal for two attempts that fail in the same way. Different wrong values give different hashes. */
export function fingerprint(failures: { file?: string; name: string; message: string }[]): string {
  const lines = failures.map(({ file, name, message }) => `${file}\0${maskVolatile(`${name}\n${message}`)}`);
  return sha256(lines.sort().join("\n").replace(/\s+/g, " "), 16);
}
