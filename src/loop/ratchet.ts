import { createHash } from "node:crypto";
import { deflateSync, inflateSync } from "node:zlib";
import { cut } from "../project/checks/excerpt.ts";
import { OUTSIDE } from "../project/checks/result.ts";
import type { CheckRun, LintError, TestResult } from "../project/checks/run.ts";

type Test = Pick<TestResult, "name" | "file" | "status">;

/** What one check gave at the baseline, or at the last committed step. */
export interface Known {
  green: boolean;
  /** Packed, since the state file is written at every save. Absent when the results could not be read. */
  tests?: string;
  lint?: string;
  incomplete?: string;
}

export interface Failure {
  check: string;
  kind: "test" | "gone" | "lint" | "exit" | "timeout" | "missing" | "incomplete";
  name: string;
  file?: string;
  line?: number;
  message: string;
  /** It may be a flake, and is worth a second run. */
  passedBefore: boolean;
}

export interface Leeway {
  /** Whether tests that are known to fail may go on failing. Old lint errors always may. */
  tolerate: boolean;
  /** Whether tests may vanish from a file: a package's folder for Go, nothing where the runner names neither. */
  mayChange: (file: string | undefined) => boolean;
}

type Fault = Omit<Failure, "check">;

const pack = (items: object[]): string => deflateSync(JSON.stringify(items)).toString("base64");
const unpack = <T>(packed: string | undefined): T[] =>
  packed ? JSON.parse(inflateSync(Buffer.from(packed, "base64")).toString()) : [];
const failed = (test: Test): boolean => test.status === "failed";
const isWhole = (test: Test): boolean => test.name.endsWith(OUTSIDE);

export function remember({ outcome, tests, lint, incomplete }: CheckRun): Known {
  const ran = tests?.filter(({ status }) => status !== "skipped");
  return {
    green: outcome === "passed",
    ...(ran && { tests: pack(ran.map(({ file, name, status }) => ({ file, name, status }))) }),
    ...(lint && { lint: pack(lint) }),
    ...(incomplete && { incomplete }),
  };
}

/** False for a red run whose failures cannot be named. */
export const isReadable = ({ outcome, tests, lint }: CheckRun): boolean =>
  outcome === "passed" || (outcome === "failed" && Boolean(tests?.some(failed) || lint?.length));

export function knownFailures(known: Known): string[] {
  const tests = unpack<Test>(known.tests).filter(failed);
  const names = tests.map((test) => (isWhole(test) && test.file ? `${test.file} ${test.name}` : test.name));
  return known.incomplete ? [...names, known.incomplete] : names;
}

/** All that keeps `run` from passing. With nothing known, nothing is tolerated. */
export function judge(run: CheckRun, known: Known | undefined, leeway: Leeway): Failure[] {
  return faults(run, known, leeway).map((fault) => ({ check: run.check.name, ...fault }));
}

function faults(run: CheckRun, known: Known | undefined, leeway: Leeway): Fault[] {
  const whole = (kind: Fault["kind"], why: string): Fault => {
    const message = `\`${run.check.command}\` ${why}\n${cut(run.output, 4000)}`.trim();
    return { kind, name: run.check.name, message, passedBefore: kind !== "missing" && Boolean(known?.green) };
  };
  if (run.outcome === "timeout") return [whole("timeout", "did not end in time.")];
  if (run.outcome === "missing") return [whole("missing", "could not be run: something was not found.")];
  const { fresh, old, gone } = compare(unpack(known?.tests), run.tests ?? [], leeway);
  const found = [...fresh, ...newLint(unpack(known?.lint), run.lint ?? [])];
  if (run.incomplete && !(leeway.tolerate && run.incomplete === known?.incomplete)) {
    found.push(whole("incomplete", `has not passed: ${run.incomplete}.`));
  } else if (!isReadable(run)) found.push(whole("exit", "failed."));
  // A new failure stops `a && b`, a package or a suite, and the tests that it hides were not removed.
  return [...(found.length > 0 ? found : gone), ...(leeway.tolerate ? [] : old)];
}

const leaf = ({ name }: Test): string => name.split(/ > |::/).at(-1) ?? name;
const portable = (key: (test: Test) => string) => (test: Test) => (isWhole(test) ? undefined : key(test));

/** Ever looser ways to know a test again: in place, in another file, in another suite, with other values in its name. */
const SAME_TEST: ((test: Test) => string | undefined)[] = [
  (test) => `${test.file}\0${test.name}\0${test.status}`,
  (test) => `${test.file}\0${test.name}`,
  portable((test) => `${test.name}\0${test.status}`),
  portable((test) => test.name),
  portable(leaf),
  portable((test) => `${test.file}\0${blur(test.name)}\0${test.status}`),
  portable((test) => `${test.file}\0${blur(test.name)}`),
];

function compare(before: Test[], now: TestResult[], leeway: Leeway): Record<"fresh" | "old" | "gone", Fault[]> {
  const was = pair<Test>(before, now, SAME_TEST);
  const became = new Map([...was].map(([test, earlier]) => [earlier, test]));
  const passing = new Set(before.filter((test) => !failed(test)).map(({ file }) => file));
  const running = new Set(now.filter(({ status }) => status !== "skipped").map(({ file }) => file));
  const isOld = (test: Test): boolean => was.get(test)?.status === "failed";
  const isLost = (test: Test): boolean =>
    isWhole(test)
      ? failed(test) && (test.file ? !running.has(test.file) : running.size === 0)
      : (became.get(test)?.status ?? "skipped") === "skipped";
  const passedBefore = (test: Test): boolean => was.has(test) || (isWhole(test) && passing.has(test.file));
  return {
    fresh: now.filter((test) => failed(test) && !isOld(test)).map((test) => failure(test, passedBefore(test))),
    old: now.filter((test) => failed(test) && isOld(test)).map((test) => failure(test, false)),
    gone: before.filter((test) => isLost(test) && !leeway.mayChange(test.file)).map((t) => loss(t, became.has(t))),
  };
}

function failure({ name, file, message = "It failed." }: TestResult, passedBefore: boolean): Fault {
  return { kind: "test", name, file, message, passedBefore };
}

function loss({ name, file, status }: Test, skipped: boolean): Fault {
  const message = `It ${status} before, and ${skipped ? "is now skipped" : "is no longer run"}. It must run and pass.`;
  return { kind: "gone", name, file, message, passedBefore: status === "passed" };
}

const SAME_ERROR: ((error: LintError) => string)[] = [
  ({ file, line, rule, message }) => `${file}\0${line}\0${rule}\0${message}`,
  ({ file, rule, message }) => `${file}\0${rule}\0${message}`,
  ({ rule, message }) => `${rule}\0${message.replace(/\b\d+\b/g, "#")}`,
];

function newLint(before: LintError[], now: LintError[]): Fault[] {
  const old = pair(before, now, SAME_ERROR);
  const fresh = now.filter((error) => !old.has(error));
  return fresh.map(({ rule, ...error }) => ({ kind: "lint", name: rule, ...error, passedBefore: false }));
}

/** For each of `now`, the one of `before` that it is, by the first key that they share. None is used twice. */
function pair<T>(before: T[], now: T[], keys: ((item: T) => string | undefined)[]): Map<T, T> {
  const pairs = new Map<T, T>();
  const free = new Set(before.toReversed());
  for (const key of keys) {
    const waiting = new Map<string | undefined, T[]>();
    for (const item of free) waiting.get(key(item))?.push(item) ?? waiting.set(key(item), [item]);
    waiting.delete(undefined);
    for (const item of now) {
      const match = free.size === 0 || pairs.has(item) ? undefined : waiting.get(key(item))?.pop();
      if (match && free.delete(match)) pairs.set(item, match);
    }
  }
  return pairs;
}

/** What differs between two runs of the same code, or after an edit elsewhere in the file. */
const VOLATILE = [
  /\b\d{4}-\d\d-\d\dT[\d:._]+(Z|[+-]\d\d:?\d\d)?|\b(\d{4}[-/]\d\d[-/]\d\d[ _])?\d\d?:\d\d:\d\d([.,]\d+)?/g,
  /\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (\w{3} +\d+|\d+ \w{3})\b|\b1\d{9}(\d{3}|\.\d+)?\b/g,
  /\b\d+(\.\d+)? ?(ns|µs|ms|s|secs?|seconds)\b|(?<=duration_ms:? )[\d.]+/g,
  /\b0x[\da-f]{6,}|\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b|(?<=-)[\da-f]{16}\b/gi,
  /(\/tmp|\/var\/folders|\\Temp)[\\/][^\s'"`:)]*/g,
  /(?<=(localhost|\d\.\d{1,3}\.\d{1,3}|::1?\]?):|\b(port|pid|goroutine|line|seed)[ :=]{1,2}|\(node:|' \()\d+/gi,
  /(?<=\.[a-z]{1,6})(:\d+(:\d+)?|\(\d+,\d+\))|^[ >]*\d+ +\|/gim,
];

const steady = (text: string): string => VOLATILE.reduce((rest, pattern) => rest.replace(pattern, "#"), text);
const blur = (name: string): string => steady(name).replace(/[\w.-]+/g, (word) => (/\d/.test(word) ? "#" : word));

/** The same for two attempts that fail in the same way. Different wrong values still differ. */
export function fingerprint(failures: { file?: string; name: string; message: string }[]): string {
  const lines = failures.map(({ file, name, message }) => `${file}\0${steady(`${name}\0${message}`)}`);
  return createHash("sha256").update(lines.sort().join("\n").replace(/\s+/g, " ")).digest("hex").slice(0, 16);
}
