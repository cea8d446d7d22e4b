import { Problem } from "../../base/problem.ts";
import { isWhole } from "../../checks/identity.ts";
import { changesOf, isTestFile } from "./files.ts";
import { type Lab, measure, type NotMeasured } from "./lab.ts";
import { NOT_COPYS_CODE, runsCopysCode } from "./own-code.ts";
import { type Mutant, pickMutants } from "./pick-mutants.ts";
import { hasFailed, hasPassed, isWorse, runVariant, stoppedEarly, type Trial, whyNoResult } from "./results.ts";
import { suitesOf } from "./run.ts";

type Survivor = Omit<Mutant, "text">;
export type Mutants = { outcome: "measured"; tried: number; survived: Survivor[] } | NotMeasured;

interface MutantsRequest {
  base: string;
  tree: string;
  most?: number;
  budgetMs?: number;
}

/** A mutant that the compiler or a linter refuses never reaches the tests. */
type Fate = "caught" | "survived" | "not tested";

const NOT_COMPILED = /could not compile|\[(build|setup) failed\]|error TS\d+|Transform failed|IndentationError/;
/** Below this, a second run for the survivors costs more than narrowing the first saves. */
const SLOW_SUITE_MS = 4000;

/** Puts faults, one at a time, into the source lines that changed, and names those that no test catches. */
export function runMutants(lab: Lab, { budgetMs = 120_000, ...request }: MutantsRequest): Promise<Mutants> {
  return measure(lab, async () => {
    const deadline = AbortSignal.timeout(budgetMs);
    const fates = new Map<Mutant, Fate>();
    await tryAll({ ...lab, signal: AbortSignal.any([lab.signal, deadline]) }, request, fates).catch(
      (error: unknown) => {
        if (lab.signal.aborted || !deadline.aborted) throw error;
        if (tested(fates).length === 0) throw new Problem(`no mutant was done within ${budgetMs / 1000} s`);
      },
    );
    const survived = tested(fates).filter((mutant) => fates.get(mutant) === "survived");
    survived.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
    return {
      outcome: "measured",
      tried: tested(fates).length,
      survived: survived.map(({ text: _, ...rest }) => rest),
    };
  });
}

const tested = (fates: Map<Mutant, Fate>): Mutant[] =>
  [...fates.keys()].filter((mutant) => fates.get(mutant) !== "not tested");

/** Fills `fates` as it goes, so that what is done by the deadline is kept. */
async function tryAll(lab: Lab, { base, tree, most = 8 }: MutantsRequest, fates: Map<Mutant, Fate>): Promise<void> {
  const changed = await changesOf(lab, base, tree);
  // The second half stands in for those that never reach the tests.
  const mutants = await pickMutants(lab, changed, 2 * most);
  if (mutants.length === 0) return;
  const control = await runControl(lab, tree);
  const likeliest = changed.filter(({ path, after }) => after && isTestFile(path)).map(({ path }) => path);
  const unseen = new Set<string>();
  for (const mutant of mutants) {
    if (tested(fates).length === most || unseen.has(mutant.file)) continue;
    const fate = await fateOf(lab, mutant, control, likeliest);
    if (fate === "survived" && !(await runsCopysCode(lab, { ...control, files: [mutant.file] })))
      unseen.add(mutant.file);
    else fates.set(mutant, fate);
  }
  if (unseen.size > 0 && tested(fates).every(({ file }) => unseen.has(file))) throw new Problem(NOT_COPYS_CODE);
}

/** A few tests may need what the copy lacks. Were it more, a survivor would say little. */
async function runControl(lab: Lab, tree: string): Promise<Trial> {
  const isFit = ({ results, run }: Trial): boolean =>
    results.filter((test) => hasPassed(test) && !isWhole(test)).length > 10 * results.filter(hasFailed).length &&
    !run.checks.some(({ outcome, incomplete }) => outcome === "timeout" || incomplete);
  const first = await runVariant(lab, { tree });
  const control = !isFit(first) && first.results.some(hasFailed) ? await runVariant(lab, { tree }) : first;
  if (!isFit(control)) throw new Problem(whyNoResult(lab, control.run));
  return control;
}

async function fateOf(lab: Lab, { file, text }: Mutant, control: Trial, likeliest: string[]): Promise<Fate> {
  const variant = { ...control.variant, texts: new Map([[file, text]]) };
  const usualMs = Math.max(...control.run.checks.map(({ ms }) => ms));
  const quick: Lab = { ...lab, timeoutMs: (check) => Math.min(lab.timeoutMs(check), 3000 + 3 * usualMs) };
  if (usualMs > SLOW_SUITE_MS && likeliest.length > 0) {
    const narrow = await runVariant(quick, variant, likeliest);
    const fate = compare(lab, control, narrow);
    // A narrowed run can fail for its coverage alone.
    if (fate !== "survived" && narrow.results.some((test) => hasFailed(test) && test.file)) return fate;
  }
  return compare(lab, control, await runVariant(quick, variant));
}

function compare(lab: Lab, control: Trial, { run, results }: Trial): Fate {
  if (run.checks.some(({ outcome }) => outcome === "timeout")) return "caught";
  if (!isWorse(lab, control.run, run)) return "survived";
  if (stoppedEarly(control.run, run)) return "not tested";
  const red = run.checks.filter(({ outcome }) => outcome === "failed");
  const isBuildError = red.some(({ check, output }) => !suitesOf(lab).includes(check) || NOT_COMPILED.test(output));
  const testFailed = results.some((test) => hasFailed(test) && !isWhole(test));
  return isBuildError && !testFailed ? "not tested" : "caught";
}
