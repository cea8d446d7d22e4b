import { Problem } from "../../base/problem.ts";
import { oneLine } from "../../base/text.ts";
import { hasFailed, hasPassed, type TestResult } from "../../checks/result.ts";
import { isManifest } from "../../checks/setup.ts";
import type { Copy } from "../../workspace/copy.ts";
import { changesOf, isAnySource } from "./files.ts";
import { type Lab, measure, type NotMeasured, type TestRef, type Trees } from "./lab.ts";
import { markAsRun, NOT_COPYS_CODE, runsCopysCode } from "./own-code.ts";
import {
  hasTimedOut,
  resultsFor,
  runFilesOf,
  runVariant,
  stoppedEarly,
  type Trial,
  whyNoResult,
  withLimitFrom,
} from "./results.ts";
import { MISSING_NAME, type Undone, withoutChange } from "./without-change.ts";

/** Of the tests that were asked for, how many ran without the change, and how many of those failed. */
type Count = { ran: number; failed: number };

type NewTests = (Count & { outcome: "measured" }) | NotMeasured;

/** A test may wait for ever on a function that now does nothing. */
const SPARE_MS = 15_000;

interface NewTestsRequest extends Trees {
  tests: TestRef[];
  /** The files whose change is taken out, from the git root. */
  source: string[];
}

/** Runs the tests that `tree` adds, with the change to `source` taken out. */
export function runNewTests(lab: Lab, request: NewTestsRequest): Promise<NewTests> {
  return measure(lab, async () => {
    const changed = await changesOf(lab, request.base, request.tree);
    const source = changed.filter(({ path }) => request.source.includes(path) && !isManifest(path));
    if (source.length === 0 || request.tests.length === 0)
      throw new Problem("there is no new test for the changed source");
    const ways = await withoutChange(lab, request, source);
    const plain = await countPlainFailures(lab, request.tests, ways[0]);
    if (plain) return { outcome: "measured", ...plain };
    const control = await runControl(lab, request);
    const count = await countFailures(lab, request.tests, control, ways);
    const question = { ...control, files: source.map(({ path }) => path).filter(isAnySource) };
    if (count.failed === 0 && !(await runsCopysCode(lab, question))) throw new Problem(NOT_COPYS_CODE);
    if (count.failed > 0 && question.files.length === source.length) await markAsRun(lab, question);
    return { outcome: "measured", ...count };
  });
}

const FAILED_ASSERTION = /AssertionError|assertion .*failed|\bexpect\(/;
const failsAnAssertion = (result: TestResult): boolean =>
  hasFailed(result) && FAILED_ASSERTION.test(result.message ?? "");

/** For each copy, the last run in which new tests passed that then failed an assertion without their change. */
const goodControls = new WeakMap<Copy, Trial>();

/**
 * A short cut for a copy in which an earlier control has worked. If the new tests fail an assertion without the change,
 * that is proof enough, and they are not run with the change. Returns undefined if the short cut does not apply.
 */
async function countPlainFailures(lab: Lab, tests: TestRef[], way: Undone | undefined): Promise<Count | undefined> {
  const earlier = goodControls.get(lab.copy);
  goodControls.delete(lab.copy);
  if (!earlier || !way) return undefined;
  const { results, run } = await runFilesOf(withLimitFrom(lab, earlier, SPARE_MS), way.variant, tests);
  const ran = tests.map((test) => resultsFor(lab, test, results)).filter((each) => each.length > 0);
  const failed = ran.filter((each) => each.some(hasFailed));
  const isPlain = failed.length > 0 && failed.every((each) => each.some(failsAnAssertion));
  if (!isPlain || run.setting !== earlier.run.setting) return undefined;
  goodControls.set(lab.copy, earlier);
  return { ran: ran.length, failed: failed.length };
}

/** Runs the tests with the change first. Only a test that passes here tells anything by failing without the change. */
async function runControl(lab: Lab, { tree, tests }: NewTestsRequest): Promise<Trial> {
  const passes = ({ results }: Trial): boolean => tests.some((test) => resultsFor(lab, test, results).some(hasPassed));
  const first = await runFilesOf(lab, { tree }, tests);
  const mayBeFlaky = !passes(first) && first.results.some(hasFailed);
  const control = mayBeFlaky ? await runVariant(lab, { tree }, first.only) : first;
  if (!passes(control)) throw new Problem(whyNoResult(lab, control.run));
  return control;
}

/** Tries each way to take the change out, until a test fails. "None fails" is only believed if all the tests ran. */
async function countFailures(lab: Lab, tests: TestRef[], control: Trial, ways: Undone[]): Promise<Count> {
  const passing = new Set(control.results.filter(hasPassed).map(({ id }) => id));
  const expected = tests.filter((test) => resultsFor(lab, test, control.results).some(hasPassed)).length;
  const quick = withLimitFrom(lab, control, SPARE_MS);
  let allPassed = false;
  let why = "the new tests do not load without the change";
  for (const { variant, lacksNames, isComplete, isLastResort } of ways) {
    if (allPassed && isLastResort) continue;
    const { results, run } = await runVariant(quick, variant, control.only);
    if (hasTimedOut(run)) throw new Problem("the new tests do not end without the change");
    const stopped = !isLastResort && stoppedEarly(control.run, run);
    if (stopped) why = `without the change, \`${oneLine(stopped.check.command, 80)}\` fails before it runs a test`;
    const counts = ({ id, message = "" }: TestResult): boolean =>
      passing.has(id) && !(lacksNames && MISSING_NAME.test(message));
    const ran = tests.map((test) => resultsFor(lab, test, results).filter(counts)).filter((each) => each.length > 0);
    const failed = ran.filter((each) => each.some(hasFailed)).length;
    if (ran.flat().some(failsAnAssertion)) goodControls.set(lab.copy, control);
    if (failed > 0) return { ran: ran.length, failed };
    allPassed ||= isComplete && ran.length >= expected;
  }
  if (!allPassed) throw new Problem(why);
  if (expected < tests.length) throw new Problem("some of the new tests do not run or pass in the copy");
  return { ran: expected, failed: 0 };
}
