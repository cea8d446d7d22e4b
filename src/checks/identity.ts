import { grouped } from "../base/grouped.ts";
import type { LintError } from "./readers/lint.ts";
import { OUTSIDE, type TestResult } from "./result.ts";

export type Test = Pick<TestResult, "name" | "file" | "status">;
type Key<T> = (item: T) => string | undefined;

/** Text that differs between two runs of the same code. A time or duration that could be a wrong value is left alone. */
const VOLATILE = [
  /\b\d{4}-\d\d-\d\dT[\d:]+\.(?!000)\d+|(?<=^|\[|Start at {1,3})(\d{4}[-/]\d\d[-/]\d\d[ T])?\d\d:\d\d:\d\d([.,]\d+)?/gm,
  /\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (\w{3} \d+|\d+ \w{3}) \d{4} [\d:]+|\b1[7-9]\d{8}(\d{3}|\.\d+)?\b/g,
  /(?<=[([\t]|\b(in|after|took|time|duration|elapsed):? {1,8})[\d.]+ ?(µs|ms|s|seconds)\b|(?<=duration_ms:? )[\d.]+/gi,
  /^ *Duration .*|\b0x[\da-f]{9,}|\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b|(?<=-)[\da-f]{16}\b/gim,
  /(\/tmp|\/var\/folders)\/[^\s'"`:)]*/g,
  /(?<=(localhost|\d\.\d{1,3}\.\d{1,3}|::1?\]?):|\b(port|pid|goroutine|line|seed)[ :=]{1,2}|\(node:|' \()\d+/gi,
  /(?<=\.[a-z]{1,6})(:\d+(:\d+)?|\(\d+,\d+\))|^[ >]*\d+ +\|/gim,
];

export const maskVolatile = (text: string): string =>
  VOLATILE.reduce((rest, pattern) => rest.replace(pattern, "#"), text);

/** Whether a result stands for a whole file, package or suite. */
export const isSuiteResult = (test: Test): boolean => test.name.endsWith(OUTSIDE);

const withoutValues = (name: string): string =>
  maskVolatile(name).replace(/[\w.-]+/g, (word) => (/\d/.test(word) ? "#" : word));
const forSingleTests =
  (key: Key<Test>): Key<Test> =>
  (test) =>
    isSuiteResult(test) ? undefined : key(test);

/** Keys by which a test is recognised again: in place, in another file, with other values, in another suite. */
const SAME_TEST: Key<Test>[] = [
  ({ file, name, status }) => `${file}\0${name}\0${status}`,
  ({ file, name }) => `${file}\0${name}`,
  forSingleTests(({ name, status }) => `${name}\0${status}`),
  forSingleTests(({ name }) => name),
  forSingleTests(({ file, name, status }) => `${file}\0${withoutValues(name)}\0${status}`),
  forSingleTests(({ file, name }) => `${file}\0${withoutValues(name)}`),
  forSingleTests(({ name, status }) => `${name.split(/ > |::/).at(-1)}\0${status}`),
  forSingleTests(({ name }) => name.split(/ > |::/).at(-1)),
];

/** Keys by which a lint error is recognised again: in place, on another line, in another file. */
const SAME_ERROR: Key<LintError>[] = [
  ({ file, line, rule, message }) => `${file}\0${line}\0${rule}\0${message}`,
  ({ file, rule, message }) => `${file}\0${rule}\0${message}`,
  ({ rule, message }) => `${rule}\0${message.replace(/\b\d+\b/g, "#")}`,
];

export const pairTests = (before: Test[], now: Test[]): Map<Test, Test> => pair(before, now, SAME_TEST);

/** Pairs table rows whose names contain computed values. Rows match if they have the same file and suite or function. */
export const pairRows = (before: Test[], now: Test[]): Map<Test, Test> =>
  pair(before, now, [({ file, name }) => `${file}\0${/^.*?(?= > |\[)/s.exec(name)?.[0] ?? ""}`]);

/** A renamed test is most likely still in its file. */
export const pairRenamed = (before: Test[], now: Test[]): Map<Test, Test> =>
  pair(before, now, [({ file }) => file, () => "any"]);

export const pairErrors = (before: LintError[], now: LintError[]): Map<LintError, LintError> =>
  pair(before, now, SAME_ERROR);

/** Maps each item of `now` to an item of `before` with the same key, trying the keys in order. No item is used twice. */
function pair<T>(before: T[], now: T[], keys: Key<T>[]): Map<T, T> {
  const pairs = new Map<T, T>();
  const free = new Set(before.toReversed());
  for (const key of keys) {
    const waiting = grouped(free, key);
    for (const item of now) {
      const wanted = free.size > 0 && !pairs.has(item) && key(item);
      const match = wanted && waiting.get(wanted)?.pop();
      if (match && free.delete(match)) pairs.set(item, match);
    }
  }
  return pairs;
}
