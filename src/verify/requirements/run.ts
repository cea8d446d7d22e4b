import { posix } from "node:path";
import { isSuiteResult } from "../../checks/identity.ts";
import { hasFailed, hasPassed, type TestResult } from "../../checks/result.ts";
import type { CheckRun } from "../../checks/run.ts";
import type { Lab } from "../experiments/lab.ts";
import { isFrom, mainErrorLine } from "../experiments/results.ts";
import { isBuild, runTests, type Variant } from "../experiments/run.ts";
import type { SpecFile, TestState } from "./spec.ts";
import { lastPartOf, withTitle } from "./titles.ts";

// One run of the tester's files, in the copy.

export interface Tests {
  command: string;
  files: SpecFile[];
  timeoutMs: number;
}

export interface TitleResult {
  state: TestState;
  /** The failure, or why the test did not run. */
  message: string;
}

export interface SpecRun {
  run: CheckRun;
  /** The results of the tester's own tests. A test of the agent's never counts, whatever its title. */
  results: TestResult[];
  resultOf(title: string): TitleResult;
}

/** The files that have the title in their text, or all of them if the title is computed. */
export function filesWith(files: SpecFile[], title: string): SpecFile[] {
  const having = files.filter(({ content }) => content.includes(lastPartOf(title)));
  return having.length > 0 ? having : files;
}

function whyNotRun({ outcome, tests, incomplete, output, ms }: CheckRun, title: string): string {
  if (outcome === "timeout") return `The tests did not end within ${Math.round(ms / 1000)} s.`;
  if (outcome === "missing") return `The tests could not be started: ${mainErrorLine(output)}`;
  if (incomplete) return `The tests did not all run: ${incomplete}.`;
  return tests ? `No test with the title "${title}" ran.` : "The tests' results cannot be read test by test.";
}

export async function runSpec(lab: Lab, { command, files, timeoutMs }: Tests, variant: Variant): Promise<SpecRun> {
  const check = { name: "requirements", command, kind: "test" as const };
  const fromRoot = ({ path }: SpecFile): string => posix.join(lab.repository.prefix, path);
  const own: Lab = {
    ...lab,
    checks: [...lab.checks.filter(isBuild), check],
    timeoutMs: (each) => (each === check ? timeoutMs : lab.timeoutMs(each)),
  };
  const heldBack = new Map(files.map((file) => [fromRoot(file), file.content]));
  const run = (await runTests(own, { ...variant, heldBack })).checks.at(-1) as CheckRun;
  const from = (some: SpecFile[]): TestResult[] =>
    (run.tests ?? []).filter((result) => some.some((file) => isFrom(lab, fromRoot(file), result)));
  const results = from(files).filter((result) => !isSuiteResult(result));

  function resultOf(title: string): TitleResult {
    const found = withTitle(results, title);
    const failed = found.find(hasFailed);
    if (failed) return { state: "failed", message: failed.message ?? "" };
    if (found.some(hasPassed)) return { state: "passed", message: "" };
    const broken = from(filesWith(files, title)).find((result) => isSuiteResult(result) && hasFailed(result));
    if (broken) return { state: "not loaded", message: broken.message ?? "" };
    return { state: "not run", message: found.length > 0 ? `The test "${title}" was skipped.` : whyNotRun(run, title) };
  }
  return { run, results, resultOf };
}
