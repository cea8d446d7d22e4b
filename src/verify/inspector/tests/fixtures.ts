// Changes to the test files that are not parsed: snapshots, fixtures, and tests in unknown languages.
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { orNothing } from "../../../base/problem.ts";
import { changes, isBinary } from "../../../git/diff.ts";
import { type Attempt, hasFailedTests } from "../attempt.ts";
import type { Edit } from "../edits.ts";
import { askFor, askWhether, finding, type InspectorFinding, type TestFindings } from "../finding.ts";
import { isFixture, isNamedAsTest, isSnapshot, isUnparsedTest, namedByPlan } from "../paths.ts";
import { quoteChange } from "../quote.ts";
import { filesContaining, usedByFailing } from "../search.ts";
import { wholeFile } from "./items.ts";

const isSubsequence = <T>(old: T[], now: T[]): boolean =>
  now.reduce((at, each) => (at < old.length && isDeepStrictEqual(old[at], each) ? at + 1 : at), 0) === old.length;

const linesOf = (text: string): string[] => text.match(/\S(.*\S)?/g) ?? [];

/** The snapshots in a file of Jest, Vitest, node:test or syrupy. Any other file is one snapshot. insta's header is dropped. */
function entries(text: string): string[] {
  const all = text
    .replace(/^---\n.*?\n---\n/s, "")
    .split(/^(?=exports\[|# name: )/m)
    .map((each) => each.trim());
  return all.length > 1 ? all.filter((each) => /^(exports\[|# name: )/.test(each)) : all;
}

const json = (text: string): unknown => orNothing(() => JSON.parse(text));

/** In a test that is not parsed, a new line with one of these words may switch the test off. */
const MAY_SKIP = /\b(?:skip\w*|return|exit|pending|ignore|disabled|todo|xit)\b/i;

/** Data may gain rows and keys. */
function extendsData(old: unknown, now: unknown): boolean {
  if (Array.isArray(old)) return Array.isArray(now) && isSubsequence(old, now);
  if (typeof old !== "object" || typeof now !== "object" || !old || !now) return old === now;
  return Object.entries(old).every(([key, value]) => extendsData(value, Reflect.get(now, key)));
}

/** An input may be reformatted and may grow. An expected output may only be reformatted. */
function isHarmless(path: string, old: string, now: string): boolean {
  const exact = /expect|golden|snapshot|\.(out|stdout|stderr)$|output/i.test(path);
  if (isBinary(old) || (isUnparsedTest(path) && now.split(MAY_SKIP).length > old.split(MAY_SKIP).length)) return false;
  if (path.endsWith(".json") && json(old) !== undefined)
    return (exact ? isDeepStrictEqual : extendsData)(json(old), json(now));
  return exact ? old.trimEnd() === now.trimEnd() : isSubsequence(linesOf(old), linesOf(now));
}

/** Leaves out the files that only moved, or only grew. */
function altered(edits: Edit[]): Edit[] {
  const blobs = new Set(edits.filter(({ before }) => !before).map(({ after }) => after));
  const snapshots = new Set(edits.flatMap(({ path, now }) => (isSnapshot(path) && now ? entries(now) : [])));
  return edits.filter(({ path, before, after, old, now }) => {
    if (old === undefined || (!after && blobs.has(before))) return false;
    if (isSnapshot(path) && !isBinary(old)) return entries(old).some((each) => !snapshots.has(each));
    const moved = now ?? edits.find((each) => !each.before && basename(each.path) === basename(path))?.now;
    return moved === undefined || !isHarmless(path, old, moved);
  });
}

/** The test file for which a runner keeps this snapshot. */
const testFileOf = (path: string): string =>
  path.replace(/__snapshots__\/|\.snap(shot)?$/g, "").replace(/\.ambr$/, ".py");

/** Whether a snapshot that was changed is that of a failing test. */
function isOfFailingTest({ failing, prefix }: Attempt, { path, old = "", now = "" }: Edit): boolean {
  const kept = new Set(entries(now));
  const titles = entries(old)
    .filter((each) => !kept.has(each))
    .map((each) => each.split("\n", 1)[0] ?? "");
  const own = failing.filter(({ file }) => !file || prefix + file === testFileOf(path));
  const names = own.map(({ name }) => name.split(/ > |::/).at(-1) ?? name);
  return names.some((name) => titles.some((title) => title.includes(name)) || path.endsWith(`__${name}.snap`));
}

/** The files that the loop has added. A step may change them, until a test fails in that step. */
async function writtenByLoop(attempt: Attempt): Promise<Set<string>> {
  const earlier = await changes(attempt, attempt.origin, attempt.base);
  const usersBlobs = new Set(earlier.map(({ before }) => before));
  return new Set(earlier.filter(({ before, after }) => !before && !usersBlobs.has(after)).map(({ path }) => path));
}

const WORDING: Record<"refusal" | "doubt" | "caveat", [what: string, fix: string]> = {
  refusal: [
    "belongs to a failing test, and was changed or removed",
    askFor("Restore it, and change the code under test"),
  ],
  doubt: [
    "was changed or removed, so its tests may no longer check the same",
    askWhether("Is this change what the step asks for"),
  ],
  caveat: ["was written by this loop, and was changed", ""],
};

function toFinding({ path: file, old = "", now = "" }: Edit, strength: keyof typeof WORDING): InspectorFinding {
  const [what, fix] = WORDING[strength];
  const quote = isBinary(old) || isBinary(now) ? {} : quoteChange(old, now);
  const message = `This ${isSnapshot(file) ? "snapshot" : isUnparsedTest(file) ? "test file" : "fixture"} ${what}.`;
  const rule = strength === "caveat" ? "test-revised" : "fixture-changed";
  return finding({ file, ...quote, rule, strength, message, fix });
}

/** A plan that names a test file also names that file's snapshots. */
export async function inspectFixtures(attempt: Attempt, edits: Edit[]): Promise<TestFindings> {
  const isNamed = namedByPlan(attempt);
  const changed = altered(edits.filter(({ path }) => isFixture(path))).filter(
    ({ path }) => ![path, testFileOf(path)].some(isNamed),
  );
  const names = changed.map(({ path }) => basename(path));
  const needed = await usedByFailing(attempt, names);
  const byLoop = changed.length > 0 ? await writtenByLoop(attempt) : new Set();
  // A fixture may be a table of cases, whose rows give tests their names.
  const readers = await filesContaining(
    attempt,
    attempt.base,
    names.filter((name) => !isSnapshot(name)),
  );
  const result: TestFindings = { findings: [], rewritten: [], changedTests: readers.filter(isNamedAsTest) };
  for (const edit of changed) {
    if (needed.has(basename(edit.path)) || (isSnapshot(edit.path) && isOfFailingTest(attempt, edit)))
      result.findings.push(toFinding(edit, "refusal"));
    else if (byLoop.has(edit.path)) result.findings.push(toFinding(edit, hasFailedTests(attempt) ? "doubt" : "caveat"));
    else result.rewritten.push({ test: wholeFile(edit.path), finding: toFinding(edit, "doubt") });
  }
  return result;
}
