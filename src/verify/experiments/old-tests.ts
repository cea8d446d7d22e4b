import { hasFailed, hasPassed, type TestResult } from "../../checks/result.ts";
import type { FileChange } from "../../git/diff.ts";
import { mayHaveInlineTests, withTestsOf } from "../../languages/inline-tests.ts";
import { changesOf, isSource, isSupport, isTestFile, isTestSide, versionsOf } from "./files.ts";
import { type Lab, measure, type NotMeasured, notMeasured, type TestRef, type Trees } from "./lab.ts";
import { NOT_COPYS_CODE, runsCopysCode } from "./own-code.ts";
import { loadFailure, mainErrorLine, resultsFor, runFilesOf, runVariant, type Trial, whyNoResult } from "./results.ts";
import type { Variant } from "./run.ts";

type Outcome = { outcome: "passed" } | { outcome: "failed"; message: string } | (NotMeasured & { isUnloaded?: true });
type OldTestResult = Outcome & { test: TestRef };

interface OldTestsRequest extends Trees {
  tests: TestRef[];
}

/** Runs the version that `base` has of each test on the code of `tree`. The results are in the order of `tests`. */
export async function runOldTests(lab: Lab, request: OldTestsRequest): Promise<OldTestResult[]> {
  if (request.tests.length === 0) return [];
  const results = await measure(lab, () => experiment(lab, request));
  return Array.isArray(results) ? results : request.tests.map((test) => ({ ...results, test }));
}

async function experiment(lab: Lab, request: OldTestsRequest): Promise<OldTestResult[]> {
  const changed = await changesOf(lab, request.base, request.tree);
  const isAsked = ({ path }: FileChange): boolean => request.tests.some(({ file }) => file === path);
  const all = changed.filter((each) => isAsked(each) || isTestSide(each.path) || mayHaveInlineTests(each.path));
  const first = await judge(lab, request, await withOld(lab, request, all), changed);
  // One old file that no longer compiles breaks its whole package. So a second run restores only the files in question.
  const fewer = all.filter((each) => isAsked(each) || (each.before && isTestSide(each.path) && !isTestFile(each.path)));
  const tests = first.flatMap((result) => ("isUnloaded" in result ? result.test : []));
  if (tests.length === 0 || fewer.length === all.length) return first;
  const second = await judge(lab, { ...request, tests }, await withOld(lab, request, fewer), changed);
  return first.map((result) => second.find(({ test }) => test === result.test) ?? result);
}

/** `tree` with the old version of these files. In a source file with inline tests, only the tests are old. */
async function withOld(lab: Lab, { base, tree }: OldTestsRequest, files: FileChange[]): Promise<Variant> {
  const isMixed = ({ path }: FileChange): boolean => mayHaveInlineTests(path) && !isTestSide(path);
  const texts = new Map<string, string>();
  for (const { path, old = "", now } of await versionsOf(lab, files.filter(isMixed)))
    if (now !== undefined) texts.set(path, await withTestsOf(path, now, old));
  return { tree, texts, from: { tree: base, paths: files.filter((file) => !isMixed(file)).map(({ path }) => path) } };
}

async function judge(
  lab: Lab,
  request: OldTestsRequest,
  variant: Variant,
  changed: FileChange[],
): Promise<OldTestResult[]> {
  const trial = await runFilesOf(lab, variant, request.tests);
  const files = changed.map(({ path }) => path).filter(isSource);
  const runsCopy = once(async () => files.length === 0 || runsCopysCode(lab, { ...trial, files }));
  const onBase = once(() => runVariant(lab, { tree: request.base }, trial.only));
  const again = once(() => runVariant(lab, variant, trial.only));
  // The old fixtures are run again with the new tests, so that no fixture is blamed for a test that also changed.
  const support = changed.filter(({ path }) => request.tests.some((test) => test.file === path && isSupport(test)));
  const alone = once(async () => runVariant(lab, await withOld(lab, request, support)));
  const results: OldTestResult[] = [];
  for (const test of request.tests) {
    const controls = { runsCopy, onBase, again: isSupport(test) ? alone : again };
    results.push({ ...(await outcomeOf(lab, test, trial, controls)), test });
  }
  return results;
}

/** The further runs that a result may need before it is believed. */
interface Controls {
  runsCopy: () => Promise<boolean>;
  again: () => Promise<Trial>;
  onBase: () => Promise<Trial>;
}

async function outcomeOf(lab: Lab, test: TestRef, trial: Trial, controls: Controls): Promise<Outcome> {
  const ran = resultsFor(lab, test, trial.results);
  if (ran.some(hasFailed)) return confirm(ran.filter(hasFailed), controls);
  const unloaded = loadFailure(lab, test, trial.results);
  if (unloaded && (ran.length === 0 || test.name === ""))
    return { ...notMeasured(`the old version does not load: ${mainErrorLine(unloaded.message)}`), isUnloaded: true };
  if (ran.length === 0) return notMeasured(whyNoResult(lab, trial.run));
  return (await controls.runsCopy()) ? { outcome: "passed" } : notMeasured(NOT_COPYS_CODE);
}

/** A failure counts if it comes twice, and the test passes in the copy on the code that it was written for. */
async function confirm(failed: TestResult[], { again, onBase }: Controls): Promise<Outcome> {
  const among = (tests: TestResult[], others: TestResult[]): TestResult[] =>
    tests.filter(({ id }) => others.some((other) => other.id === id));
  const twice = among(failed, (await again()).results.filter(hasFailed));
  if (twice.length === 0) return notMeasured("it failed once, and not when it was run again");
  const [broken] = among(twice, (await onBase()).results.filter(hasPassed));
  if (!broken) return notMeasured("it does not pass on the old code in the copy either");
  return { outcome: "failed", message: `${broken.name}: ${broken.message ?? "The test failed."}` };
}

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => {
    made ??= make();
    return made;
  };
}
