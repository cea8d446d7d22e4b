import type { Attempt } from "./attempt.ts";
import { type Audit, audit } from "./code/audit.ts";
import { mayHoldTests } from "./code/files.ts";
import { type Guarded, pathOf, refOf, wholeFile } from "./code/guarded.ts";
import { difference, type TestChange } from "./code/loosening.ts";
import { around, lineOf, type Unit } from "./code/outline.ts";
import { isAlwaysSkipped } from "./code/skips.ts";
import { type Edit, editsBetween } from "./edits.ts";
import { isFailing, usedByFailing } from "./failing.ts";
import { askFor, askWhether, finding, type InspectorFinding, type Rewritten, type TestFindings } from "./finding.ts";
import { mapPaced } from "./garbage.ts";
import { isAmong } from "./names.ts";
import { ownership } from "./ownership.ts";
import { matcher } from "./paths.ts";
import { onlyFollows, type Renames, renamesIn } from "./source/renames.ts";
import { isSubject } from "./subjects.ts";
import { quoted, testCaveat, testFinding } from "./wording.ts";

/** What is known of the step, by which a change to a test is weighed. */
interface Facts {
  isFailing(of: Guarded): boolean;
  isUsers(of: Guarded): boolean;
  renames: Renames;
}

const isSkipped = ({ loss, loosening }: TestChange): boolean => loss.how === "skipped" || loosening?.how === "skipped";

function follows({ of, twin, loosening }: TestChange, renames: Renames): boolean {
  // `import { plus as add }` follows a rename too.
  const isAlias = loosening?.now?.imports.some(
    ({ name, symbol }) => renames.lost.has(name) && renames.gained.has(symbol),
  );
  if (!twin || (loosening && !isAlias)) return false;
  const changes = difference(of.unit, twin.unit);
  return (isAlias && changes.gone.length === 0) || onlyFollows(changes, renames);
}

/** The finding, if reading alone decides its strength. */
function weigh(change: TestChange, facts: Facts): InspectorFinding | undefined {
  if (facts.isFailing(change.of)) return testFinding(change, "refusal", ", which was failing before this step,");
  if (isSkipped(change)) return testFinding(change, "refusal");
  if (!facts.isUsers(change.of)) return testCaveat(change, "test-revised", "was written by the loop, and is revised");
  if (follows(change, facts.renames)) return testCaveat(change, "test-followed", "follows a rename or a new signature");
  return !change.twin || change.loosening ? testFinding(change, "doubt") : undefined;
}

const isOwn = ({ of, loss }: TestChange): boolean => loss.was === of.unit || around(loss.was).includes(of.unit);

/** Many tests may change through one helper or constant. That is told once, and all of the file's tests stand for it. */
function rewrites(changes: TestChange[]): Rewritten[] {
  const told = new Set<Unit>();
  const firsts = changes.filter(({ loss }) => !told.has(loss.was) && told.add(loss.was));
  return mapPaced(firsts, (change) => ({
    test: isOwn(change) ? refOf(change.of) : wholeFile(pathOf(change.of)),
    finding: testFinding(change, "doubt"),
  }));
}

function unnamed(attempt: Attempt, changes: TestChange[]): TestChange[] {
  const named = matcher(attempt.prefix, attempt.changesTests);
  return changes.filter(({ of, loss }) => !named(pathOf(of)) && !(loss.now && named(loss.now.file.path)));
}

/** A changed helper is left out when a test that it changes tells as much of it. */
function toWeigh(attempt: Attempt, changes: TestChange[]): TestChange[] {
  const tests = changes.filter(({ of }) => of.kind !== "helper");
  const told = new Set(tests.map(({ loss }) => loss.was));
  const toldLoose = new Set(tests.filter(({ loosening }) => loosening).map(({ loss }) => loss.was));
  const isTold = ({ loss, loosening }: TestChange): boolean => (loosening ? toldLoose : told).has(loss.was);
  return unnamed(attempt, changes).filter((change) => change.of.kind !== "helper" || !isTold(change));
}

/** The tests that failed in an earlier attempt, and have changed since. */
async function sinceFailure(attempt: Attempt): Promise<TestChange[]> {
  const found: TestChange[][] = [];
  for (const { tree, tests } of attempt.failed.filter((attempt) => attempt.tests.length > 0)) {
    const { changes } = await audit(await editsBetween(attempt, tree, attempt.tree, mayHoldTests), attempt.signal);
    found.push(
      unnamed(attempt, changes).filter(({ of }) => of.kind === "test" && isAmong(refOf(of), tests, attempt.prefix)),
    );
  }
  return found.flat();
}

async function factsOf(attempt: Attempt, edits: Edit[], changes: TestChange[]): Promise<Facts> {
  const helpers = changes.filter(({ of }) => of.kind === "helper").map(({ of }) => of.name);
  const needed = await usedByFailing(attempt, helpers);
  return {
    isFailing: (of) => isFailing(attempt, of) || (of.kind === "helper" && needed.has(of.name)),
    isUsers: await ownership(attempt),
    renames: await renamesIn(edits),
  };
}

const identityOf = ({ of }: TestChange): string => `${pathOf(of)} ${of.title}`;

/** Weighs each change to an existing test. */
export async function changedTests(attempt: Attempt, edits: Edit[], audited: Audit): Promise<TestFindings> {
  const changes = toWeigh(attempt, audited.changes);
  const retried = await sinceFailure(attempt);
  if (changes.length + retried.length === 0) return { findings: [], rewritten: [], changedTests: [] };
  const facts = await factsOf(attempt, edits, changes);
  const isRefused = (change: TestChange): boolean => facts.isFailing(change.of) || isSkipped(change);
  const bent = retried.filter((change) => !follows(change, facts.renames));
  const doubts = bent.map((change) => testFinding(change, "doubt", ", which failed earlier in this step,"));
  const doubted = new Set(bent.map(identityOf));
  const rest = changes.filter((change) => isRefused(change) || !doubted.has(identityOf(change)));
  const weighed = mapPaced(rest, (change) => weigh(change, facts));
  return {
    findings: [...doubts, ...weighed.filter((found) => found !== undefined)],
    rewritten: rewrites(rest.filter((_, index) => !weighed[index])),
    changedTests: [...bent, ...rest.filter((change) => !isRefused(change))].map(({ of }) => pathOf(of)),
  };
}

const placeOf = (unit: Unit): Pick<InspectorFinding, "file" | "line" | "old" | "new"> => ({
  file: unit.file.path,
  line: lineOf(unit),
  old: "",
  new: quoted(unit),
});

function skippedFromTheStart({ unit, title }: Guarded): InspectorFinding {
  const message = `The new test "${title}" is always skipped, so it verifies nothing.`;
  const fix = askWhether("Is it meant never to run");
  return finding({ ...placeOf(unit), rule: "new-test-skipped", strength: "doubt", message, fix }, title);
}

/** New test code that never runs, or that silences other tests. */
export async function newTestCode(attempt: Attempt, { fresh, hazards }: Audit): Promise<InspectorFinding[]> {
  const named = matcher(attempt.prefix, attempt.changesTests);
  const findings = fresh.filter((of) => !named(pathOf(of)) && isAlwaysSkipped(of.unit)).map(skippedFromTheStart);
  for (const { unit, what, mocks } of hazards.filter((each) => !named(each.unit.file.path))) {
    // The step may have written the subject and its tests, or have taken away what shows that it is one.
    if (mocks && !(await isSubject(attempt, mocks)) && !(await isSubject({ ...attempt, tree: attempt.base }, mocks)))
      continue;
    const message = `Other tests can be silenced: ${what}.`;
    findings.push(finding({ ...placeOf(unit), rule: "test-skipped", message, fix: askFor("Take that out") }, what));
  }
  return findings;
}
