import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  type Allowances,
  failuresThatCount,
  fingerprint,
  isReadable,
  toEarlierResult,
} from "../../src/checks/failures.ts";
import type { LintError } from "../../src/checks/readers/lint.ts";
import type { TestResult } from "../../src/checks/result.ts";
import { OUTSIDE } from "../../src/checks/result.ts";
import type { CheckRun } from "../../src/checks/run.ts";

const STATUS: Record<string, TestResult["status"]> = { "+": "passed", "-": "failed", "?": "skipped" };
const bare: CheckRun = { check: { name: "test", command: "t", kind: "test" }, outcome: "passed", ms: 1, output: "" };

/** Each test is its status, its file's letter (`_` for none) and its name: `-a adds`. */
function run(...lines: string[]): CheckRun {
  const tests = lines.map((line) => ({
    id: line,
    status: STATUS[line.charAt(0)] ?? "skipped",
    file: line[1] === "_" ? undefined : line[1],
    name: line.slice(3),
  }));
  return { ...bare, tests, outcome: tests.some(({ status }) => status === "failed") ? "failed" : "passed" };
}

const verdict = (before: CheckRun, now: CheckRun, allowances: Partial<Allowances> = {}): string[] =>
  failuresThatCount(now, JSON.parse(JSON.stringify(toEarlierResult(before))), {
    tolerate: true,
    mayChange: () => false,
    isComputed: () => false,
    ...allowances,
  }).map(({ kind, name, passedBefore }) => `${kind} ${name}${passedBefore ? " (passed before)" : ""}`);

it.each<[string, string[], string[], string[]]>([
  ["tolerates a known failure", ["-a x", "+a y"], ["-a x", "+a y"], []],
  ["refuses one failure traded for another", ["-a x", "+a y"], ["+a x", "-a y"], ["test y (passed before)"]],
  ["refuses a new test that fails", ["-a x"], ["-a x", "-a y"], ["test y"]],
  ["refuses a renamed failure", ["-a x"], ["+a y"], ["gone x"]],
  ["lets a test move to another file and suite", ["+a s > x", "-a y"], ["+b t > x", "-c y"], []],
  ["counts tests of one name", ["+a x", "+b x"], ["+b x"], ["gone x (passed before)"]],
  [
    "does not tolerate a failure for its namesake's sake",
    ["-a x", "+b x"],
    ["+a x", "-b x"],
    ["test x (passed before)"],
  ],
  ["knows a name with a random value", ["+a id 3f9a", "-a at 17:01"], ["+a id b27c", "-a at 17:02"], []],
  ["misses one case of a parametrised test", ["+a t[1]", "-a t[2]"], ["+a t[1]"], ["gone t[2]"]],
  ["lets a skipped test go", ["+a x", "?a y"], ["+a x"], []],
  ["names only the failure that hides other tests", ["+a x", "+b y"], ["-a x"], ["test x (passed before)"]],
  ["tolerates what fails in a file that did not load", [`-a ${OUTSIDE}`], ["+a x", "-a y", "-b z"], ["test z"]],
  ["tolerates what fails in a crate that did not compile", [`-_ ${OUTSIDE}`], ["+a x", "-_ y"], []],
  ["refuses the removal of a file that did not load", [`-a ${OUTSIDE}`, "+b x"], ["+b x"], [`gone ${OUTSIDE}`]],
])("%s", (_, before, now, failures) => {
  expect(verdict(run(...before), run(...now))).toEqual(failures);
});

it("tolerates nothing at the last step", () => {
  expect(verdict(run("-a x", `-b ${OUTSIDE}`), run("-a x", "-b y"), { tolerate: false })).toEqual(["test x", "test y"]);
});

it("lets tests go only from files that may change", () => {
  expect(verdict(run("-a x", "-b y"), run(), { mayChange: (file) => file === "a" })).toEqual(["gone y"]);
});

it.each<[string, string[], string[], string[]]>([
  ["may change", ["+a s > is /x/", "+a t[x]"], ["+a s > is /y/", "+a t[y]"], []],
  ["may not become fewer", ["+a t[x]", "+a t[y]"], ["+a t[z]"], ["gone t[y] (passed before)"]],
  [
    "do not stand in for another table's",
    ["+a t[x]", "+b u[x]"],
    ["+a u[y]", "+b u[x]"],
    ["gone t[x] (passed before)"],
  ],
  ["do not stand in for a failure", ["-a t[x]"], ["+a t[y]"], ["gone t[x]"]],
  ["do not stand in for a written name", ["+a s > written"], ["+a s > is /y/"], ["gone s > written (passed before)"]],
])("names that are made from values %s", (_, before, now, failures) => {
  const isComputed = ({ name }) => !name.endsWith("written");
  expect(verdict(run(...before), run(...now), { isComputed })).toEqual(failures);
});

it.each<[string, string[], string[]]>([
  ["passes under its new name", ["+a new"], []],
  ["has not passed if no new name runs", [], ["gone old (passed before)"]],
])("a renamed test %s", (_, now, failures) => {
  const wasRenamed = ({ name }) => name === "old";
  expect(verdict(run("+a old", "+a x"), run("+a x", ...now), { wasRenamed })).toEqual(failures);
});

it("refuses a green exit with no results where there were some, and a red exit that nothing explains", () => {
  expect(verdict(run("+a x"), bare)).toEqual(["gone x (passed before)"]);
  expect(verdict(run("-a x"), { ...run("+a x"), outcome: "failed" })).toEqual(["exit test"]);
  expect(verdict(bare, bare)).toEqual([]);
  expect(isReadable({ ...bare, outcome: "failed" })).toBe(false);
});

it("blocks only on lint errors that the base did not have, wherever the old ones move", () => {
  const lint = (...errors: Partial<LintError>[]): CheckRun => ({
    ...bare,
    outcome: "failed",
    lint: errors.map((error) => ({ file: "a", line: 1, rule: "eq", message: "Use ===", ...error })),
  });
  expect(verdict(lint({}, { line: 2 }), lint({ line: 7 }, { file: "b" }), { tolerate: false })).toEqual([]);
  expect(verdict(lint({}), lint({}, { line: 2 }))).toEqual(["lint eq"]);
  expect(verdict(lint({}), { ...bare, outcome: "failed" })).toEqual(["exit test"]);
});

it("passes any run against itself in any order, and notices any one test taken out", () => {
  const suites = fc.array(fc.stringMatching(/^[-+][ab_] ([st] > )?[xy12]$/), { minLength: 1 });
  const property = fc.property(suites, (lines) => {
    expect(verdict(run(...lines), run(...lines.toReversed()))).toEqual([]);
    expect(verdict(run(...lines), run(...lines.slice(1)))).not.toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it("remembers ten thousand tests in under 100 kB", () => {
  const lines = Array.from({ length: 10_000 }, (_, n) => `+a module ${n % 300} > handles the input number ${n} well`);
  expect(JSON.stringify(toEarlierResult(run(...lines))).length).toBeLessThan(100_000);
});

describe("a fingerprint", () => {
  const of = (message: string): string => fingerprint([{ file: "a", name: "x", message }]);

  it.each([
    ["at a.js:10:2 (12ms)", "at a.js:14:8 (3.5ms)"],
    ["ECONNREFUSED 127.0.0.1:40123", "ECONNREFUSED 127.0.0.1:51999"],
    ["no /tmp/x-Ab12/f", "no /tmp/x-Zz90/f"],
    ["<A object at 0x7f3a2c001d90>", "<A object at 0x7f11aa0b2e50>"],
    ["got 2026-01-02T03:04:05.678Z", "got 2026-01-02T03:09:00.120Z"],
    ["thread 'x' (7370) panicked", "thread 'x' (81) panicked"],
  ])("is the same for %s and %s", (one, other) => expect(of(one)).toBe(of(other)));

  it.each([
    ["-1 !== 5", "6 !== 5"],
    ["expected '90s' to be '1m30s'", "expected '30s' to be '1m30s'"],
    ["got 2024-02-29T00:00:00.000Z", "got 2024-03-01T00:00:00.000Z"],
    ["got 0xff00aa", "got 0xff00ab"],
  ])("differs for %s and %s", (one, other) => expect(of(one)).not.toBe(of(other)));
});
