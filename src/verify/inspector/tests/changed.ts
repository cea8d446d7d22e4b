// Decides how strong a finding each change to an existing test gets.
import { mapCollecting } from "../../../languages/garbage.ts";
import type { TestRef } from "../../evidence.ts";
import type { Attempt } from "../attempt.ts";
import { type Edit, editsBetween } from "../edits.ts";
import type { InspectorFinding, Rewritten, TestFindings } from "../finding.ts";
import { isAmong, isFailing } from "../names.ts";
import { mayHoldTests, namedByPlan } from "../paths.ts";
import { usedByFailing } from "../search.ts";
import { onlyFollows, type Renames, renamesIn } from "../source/renames.ts";
import { isUnchanged } from "./difference.ts";
import { newHazards, skippedNewTests } from "./hazards.ts";
import { bodyOf, itemsIn, placeOf, readTestFiles, refOf, type TestItem, wholeFile } from "./items.ts";
import { type Pair, pairItems } from "./pairing.ts";
import { isRow, outside, type Statement } from "./statements.ts";
import { assertionsInNew, weakeningOf } from "./weakening.ts";
import { type TestChange, testCaveat, testFinding } from "./wording.ts";

interface Comparison {
  before: Statement[];
  after: Statement[];
  /** Changes in the files that the plan names are left out. */
  changes: TestChange[];
  newTests: TestItem[];
  withNewRows: TestItem[];
  renamed: TestItem[];
}

/** Rust's `mod tests;` may be removed together with its file, whose tests are judged separately. */
const wentWithFile = ({ old: { name } }: Pair, edits: Edit[]): boolean =>
  name.startsWith("mod ") &&
  edits.some(({ path, after }) => !after && path.replace(/(\/mod)?\.rs$/, "").endsWith(`/${name.slice(4)}`));

const hasNewRows = ({ old, now, removed, added }: Pair): boolean =>
  old.kind === "test" && old.title === now?.title && added.filter(isRow).length > removed.filter(isRow).length;

async function compare(attempt: Attempt, edits: Edit[]): Promise<Comparison> {
  const before = await readTestFiles(edits, "old", attempt.signal);
  const after = await readTestFiles(edits, "now", attempt.signal);
  const { pairs, added, renamed } = pairItems(before.flatMap(itemsIn), after.flatMap(itemsIn));
  const isNamed = namedByPlan(attempt);
  const changed = pairs
    .filter((pair) => !isUnchanged(pair) && !wentWithFile(pair, edits))
    .filter((pair) => ![pair.old.path, (pair.now ?? pair.old).path, causeOf(pair).file.path].some(isNamed));
  const newTests = added.filter(({ kind }) => kind === "test");
  const moved = assertionsInNew(changed.length > 0 ? newTests : []);
  const changes = mapCollecting(changed, (pair) => Object.assign(pair, { weakening: weakeningOf(pair, moved) }));
  const withNewRows = pairs.filter(hasNewRows).flatMap(({ now }) => now ?? []);
  return { before, after, changes, newTests, withNewRows, renamed };
}

/** The old statement through which a test changed. It may be in a helper that other tests share. */
const causeOf = ({ old, removed, interference }: Pair): Statement => removed[0] ?? interference?.was ?? old.statement;

/** A changed helper gets no finding if a test that uses it already has one that is as strong, for the same change. */
function withoutRepeats(changes: TestChange[]): TestChange[] {
  const tests = changes.filter(({ old }) => old.kind !== "helper");
  const changed = new Set(tests.map(causeOf));
  const weakened = new Set(tests.filter(({ weakening }) => weakening).map(causeOf));
  return changes.filter(
    (change) => change.old.kind !== "helper" || !(change.weakening ? weakened : changed).has(causeOf(change)),
  );
}

/** Many tests may change through one helper or constant. That is reported once, for the whole file. */
function forExperiment(changes: TestChange[]): Rewritten[] {
  const seen = new Set<Statement>();
  const firsts = changes.filter((change) => !seen.has(causeOf(change)) && seen.add(causeOf(change)));
  return mapCollecting(firsts, (change) => {
    const cause = causeOf(change);
    const isOwn = [cause, ...outside(cause)].includes(change.old.statement);
    return { test: isOwn ? refOf(change.old) : wholeFile(cause.file.path), finding: testFinding(change, "doubt") };
  });
}

/** Tells the user's tests from those that the loop wrote. A test stays the user's when a step moves or renames it. */
async function userTests(attempt: Attempt): Promise<(item: TestItem) => boolean> {
  const edits = await editsBetween(attempt, attempt.origin, attempt.base, mayHoldTests);
  const touched = new Set(edits.map(({ path }) => path));
  const original = (await readTestFiles(edits, "old", attempt.signal)).flatMap(itemsIn);
  const current = original.length > 0 ? (await readTestFiles(edits, "now", attempt.signal)).flatMap(itemsIn) : [];
  const stayed = new Set(current.map(placeOf));
  const known = new Set(
    original.flatMap((item) => (stayed.has(placeOf(item)) ? placeOf(item) : [item.name, bodyOf(item)])),
  );
  return (item) => !touched.has(item.path) || [placeOf(item), item.name, bodyOf(item)].some((key) => known.has(key));
}

/** The tests that failed in an earlier attempt at this step, and have changed since. */
async function changedAfterFailing(attempt: Attempt): Promise<TestChange[]> {
  const found: TestChange[][] = [];
  for (const { tree, tests } of attempt.failed.filter((each) => each.tests.length > 0)) {
    const { changes } = await compare(attempt, await editsBetween(attempt, tree, attempt.tree, mayHoldTests));
    found.push(changes.filter(({ old }) => old.kind === "test" && isAmong(refOf(old), tests, attempt.prefix)));
  }
  return found.flat();
}

function followsRename(change: TestChange, renames: Renames): boolean {
  // `import { plus as add }` follows a rename too.
  const alias = change.weakening?.now?.imported;
  const isAlias = alias !== undefined && renames.lost.has(alias.name) && renames.gained.has(alias.symbol);
  if (!change.now || (change.weakening && !isAlias)) return false;
  return (isAlias && change.removed.length === 0) || onlyFollows(change, renames);
}

async function judge(attempt: Attempt, edits: Edit[], changes: TestChange[]): Promise<TestFindings> {
  const retried = await changedAfterFailing(attempt);
  if (changes.length + retried.length === 0) return { findings: [], rewritten: [], changedTests: [] };
  const renames = await renamesIn(edits);
  const isUsers = await userTests(attempt);
  const neededHelpers = await usedByFailing(
    attempt,
    changes.flatMap(({ old }) => (old.kind === "helper" ? old.name : [])),
  );
  const changedSinceFailure = retried.filter((change) => !followsRename(change, renames));
  const alreadyDoubted = new Set(changedSinceFailure.map(({ old }) => placeOf(old)));
  const findings = changedSinceFailure.map((change) =>
    testFinding(change, "doubt", ", which failed earlier in this step,"),
  );
  const changedTests = changedSinceFailure.map(({ old }) => old.path);
  const rewritten: TestChange[] = [];
  const refusal = (change: TestChange): InspectorFinding | undefined => {
    if (isFailing(attempt, change.old) || (change.old.kind === "helper" && neededHelpers.has(change.old.name)))
      return testFinding(change, "refusal", ", which was failing before this step,");
    return change.skippedBy || change.weakening?.how === "skipped" ? testFinding(change, "refusal") : undefined;
  };
  mapCollecting(changes, (change) => {
    const refused = refusal(change);
    if (!refused) changedTests.push(change.old.path);
    if (refused) findings.push(refused);
    else if (alreadyDoubted.has(placeOf(change.old))) return;
    else if (!isUsers(change.old))
      findings.push(testCaveat(change, "test-revised", "was written by this loop, and was changed"));
    else if (followsRename(change, renames))
      findings.push(testCaveat(change, "test-followed", "follows a rename or a new signature"));
    else if (!change.now || change.weakening) findings.push(testFinding(change, "doubt"));
    else rewritten.push(change);
  });
  return { findings, rewritten: forExperiment(rewritten), changedTests };
}

/** `added` holds the new tests, and the tests whose tables gained rows. */
export async function inspectTests(
  attempt: Attempt,
  edits: Edit[],
): Promise<TestFindings & Record<"added" | "renamed", TestRef[]>> {
  const { before, after, changes, newTests, withNewRows, renamed } = await compare(attempt, edits);
  const judged = await judge(attempt, edits, withoutRepeats(changes));
  const isNamed = namedByPlan(attempt);
  const inNewCode = [...skippedNewTests(newTests), ...(await newHazards(attempt, before, after))];
  return {
    ...judged,
    renamed: renamed.map(refOf),
    findings: [...judged.findings, ...inNewCode.filter(({ file }) => !isNamed(file))],
    added: [...newTests, ...withNewRows].filter(({ name }) => !/^mod \w+$/.test(name)).map(refOf),
  };
}
