import { Problem } from "../../base/problem.ts";
import { isSuiteResult } from "../../checks/identity.ts";
import { hasFailed, hasPassed } from "../../checks/result.ts";
import type { Mutants } from "../evidence.ts";
import { changesOf, isTestFile } from "./files.ts";
import { type Lab, measure, type NotMeasured, type Trees } from "./lab.ts";
import { NOT_COPYS_CODE, runsCopysCode } from "./own-code.ts";
import { type Mutant, pickMutants } from "./pick-mutants.ts";
import {
  hasTimedOut,
  isWorse,
  runVariant,
  slowestMs,
  stoppedEarly,
  type Trial,
  whyNoResult,
  withLimitFrom,
} from "./results.ts";
import { suitesOf } from "./run.ts";

type MutantsResult = (Mutants & { outcome: "measured" }) | NotMeasured;

interface MutantsRequest extends Trees {
  most?: number;
  budgetMs?: number;
}

/** A mutant that the compiler or a linter refuses never reaches the tests. */
type Outcome = "caught" | "survived" | "not tested";

const NOT_COMPILED = /could not compile|\[(build|setup) failed\]|error TS\d+|Transform failed|IndentationError/;
/** For a slower suite, the changed test files are run first. For a faster one, the extra run would not pay. */
const SLOW_SUITE_MS = 4000;

/** Mutates the changed source lines, one mutant at a time, and reports the mutants that no test catches. */
export function runMutants(lab: Lab, { budgetMs = 120_000, ...request }: MutantsRequest): Promise<MutantsResult> {
  return measure(lab, async () => {
    const deadline = AbortSignal.timeout(budgetMs);
    const outcomes = new Map<Mutant, Outcome>();
    await tryAll({ ...lab, signal: AbortSignal.any([lab.signal, deadline]) }, request, outcomes).catch(
      (error: unknown) => {
        if (lab.signal.aborted || !deadline.aborted) throw error;
        if (tested(outcomes).length === 0) throw new Problem(`no mutant was tested within ${budgetMs / 1000} s`);
      },
    );
    const survived = tested(outcomes).filter((mutant) => outcomes.get(mutant) === "survived");
    survived.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
    return {
      outcome: "measured",
      tried: tested(outcomes).length,
      survived: survived.map(({ text: _, ...rest }) => rest),
    };
  });
}

const tested = (outcomes: Map<Mutant, Outcome>): Mutant[] =>
  [...outcomes.keys()].filter((mutant) => outcomes.get(mutant) !== "not tested");

/** Fills `outcomes` as it goes, so that the results so far are kept at the deadline. */
async function tryAll(
  lab: Lab,
  { base, tree, most = 8 }: MutantsRequest,
  outcomes: Map<Mutant, Outcome>,
): Promise<void> {
  const changed = await changesOf(lab, base, tree);
  // Twice as many are picked, to replace the mutants that do not compile.
  const mutants = await pickMutants(lab, changed, 2 * most);
  if (mutants.length === 0) return;
  const control = await runControl(lab, tree);
  const likeliest = changed.filter(({ path, after }) => after && isTestFile(path)).map(({ path }) => path);
  const notRun = new Set<string>();
  for (const mutant of mutants) {
    if (tested(outcomes).length === most || notRun.has(mutant.file)) continue;
    const outcome = await outcomeOf(lab, mutant, control, likeliest);
    if (outcome === "survived" && !(await runsCopysCode(lab, { ...control, files: [mutant.file] })))
      notRun.add(mutant.file);
    else outcomes.set(mutant, outcome);
  }
  if (notRun.size > 0 && tested(outcomes).every(({ file }) => notRun.has(file))) throw new Problem(NOT_COPYS_CODE);
}

/** Runs the tests with no mutant. A few may fail in the copy, but with more a surviving mutant would mean little. */
async function runControl(lab: Lab, tree: string): Promise<Trial> {
  const isUsable = ({ results, run }: Trial): boolean =>
    results.filter((test) => hasPassed(test) && !isSuiteResult(test)).length > 10 * results.filter(hasFailed).length &&
    !run.checks.some(({ outcome, incomplete }) => outcome === "timeout" || incomplete);
  const first = await runVariant(lab, { tree });
  const control = !isUsable(first) && first.results.some(hasFailed) ? await runVariant(lab, { tree }) : first;
  if (!isUsable(control)) throw new Problem(whyNoResult(lab, control.run));
  return control;
}

async function outcomeOf(lab: Lab, { file, text }: Mutant, control: Trial, likeliest: string[]): Promise<Outcome> {
  const variant = { ...control.variant, texts: new Map([[file, text]]) };
  const quick = withLimitFrom(lab, control, 3000);
  if (slowestMs(control) > SLOW_SUITE_MS && likeliest.length > 0) {
    const narrow = await runVariant(quick, variant, likeliest);
    const outcome = compare(lab, control, narrow);
    // A narrowed run can fail for its coverage alone.
    if (outcome !== "survived" && narrow.results.some((test) => hasFailed(test) && test.file)) return outcome;
  }
  return compare(lab, control, await runVariant(quick, variant));
}

function compare(lab: Lab, control: Trial, { run, results }: Trial): Outcome {
  if (hasTimedOut(run)) return "caught";
  if (!isWorse(lab, control.run, run)) return "survived";
  if (stoppedEarly(control.run, run)) return "not tested";
  const red = run.checks.filter(({ outcome }) => outcome === "failed");
  const isBuildError = red.some(({ check, output }) => !suitesOf(lab).includes(check) || NOT_COMPILED.test(output));
  const testFailed = results.some((test) => hasFailed(test) && !isSuiteResult(test));
  return isBuildError && !testFailed ? "not tested" : "caught";
}
