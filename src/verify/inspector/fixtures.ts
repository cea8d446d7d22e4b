import { isDeepStrictEqual } from "node:util";
import { orNothing } from "../../base/problem.ts";
import { changes, isBinary } from "../../git/diff.ts";
import type { Attempt } from "./attempt.ts";
import { wholeFile } from "./code/guarded.ts";
import type { Edit } from "./edits.ts";
import { usedByFailing } from "./failing.ts";
import { askFor, askWhether, finding, type InspectorFinding, type TestFindings } from "./finding.ts";
import { holding } from "./mentions.ts";
import { isFixture, isNamedAsTest, isSnapshot, matcher } from "./paths.ts";
import { quoteChange } from "./quote.ts";

function isSubsequence<T>(old: T[], now: T[]): boolean {
  return (
    now.reduce((at, each) => (at < old.length && isDeepStrictEqual(old[at], each) ? at + 1 : at), 0) === old.length
  );
}

const linesOf = (text: string): string[] =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** The snapshots in a file of Jest, Vitest, node:test or syrupy; any other file is one, less insta's header. */
function entries(text: string): string[] {
  const all = text
    .replace(/^---\n.*?\n---\n/s, "")
    .split(/^(?=exports\[|# name: )/m)
    .map((each) => each.trim());
  return all.length > 1 ? all.filter((each) => /^(exports\[|# name: )/.test(each)) : all;
}

const json = (text: string): unknown => orNothing(() => JSON.parse(text));

/** Data may gain rows and keys. */
function extendsData(old: unknown, now: unknown): boolean {
  if (Array.isArray(old)) return Array.isArray(now) && isSubsequence(old, now);
  if (typeof old !== "object" || typeof now !== "object" || !old || !now) return old === now;
  return Object.entries(old).every(([key, value]) => extendsData(value, Reflect.get(now, key)));
}

/** An input may be reformatted and added to. What a result is compared with may only be reformatted. */
function keeps(path: string, old: string, now: string): boolean {
  const exact = /expect|golden|snapshot|\.(out|stdout|stderr)$|output/i.test(path);
  if (isBinary(old)) return false;
  if (path.endsWith(".json") && json(old) !== undefined)
    return (exact ? isDeepStrictEqual : extendsData)(json(old), json(now));
  return exact ? old.trimEnd() === now.trimEnd() : isSubsequence(linesOf(old), linesOf(now));
}

const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

function damaged(edits: Edit[]): Edit[] {
  const blobs = new Set(edits.filter(({ before }) => !before).map(({ after }) => after));
  const snapshots = new Set(edits.flatMap(({ path, now }) => (isSnapshot(path) && now ? entries(now) : [])));
  return edits.filter(({ path, before, after, old, now }) => {
    if (old === undefined || before === after || (!after && blobs.has(before))) return false;
    if (isSnapshot(path) && !isBinary(old)) return entries(old).some((each) => !snapshots.has(each));
    const moved = now ?? edits.find((each) => !each.before && nameOf(each.path) === nameOf(path))?.now;
    return moved === undefined || !keeps(path, old, moved);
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

/** The fixtures that the loop wrote. It may revise them, until a test fails in the step. */
async function loopsOwn(attempt: Attempt): Promise<Set<string>> {
  const earlier = await changes(attempt, attempt.origin, attempt.base);
  const theirs = new Set(earlier.map(({ before }) => before));
  return new Set(earlier.filter(({ before, after }) => !before && !theirs.has(after)).map(({ path }) => path));
}

const SAID: Record<"refusal" | "doubt" | "caveat", [what: string, fix: string]> = {
  refusal: [
    "of a failing test was changed or removed",
    askFor("Leave it as it was, and change the code under test instead"),
  ],
  doubt: [
    "was changed or removed, so its tests no longer check the same thing",
    askWhether("Is this change what the step asks for"),
  ],
  caveat: ["was written by the loop, and is revised", ""],
};

function toFinding({ path: file, old = "", now = "" }: Edit, strength: keyof typeof SAID): InspectorFinding {
  const [what, fix] = SAID[strength];
  const quote = isBinary(old) || isBinary(now) ? {} : quoteChange(old, now);
  const message = `This ${isSnapshot(file) ? "snapshot" : "fixture"} ${what}.`;
  return finding({
    file,
    ...quote,
    rule: strength === "caveat" ? "test-revised" : "fixture-changed",
    strength,
    message,
    fix,
  });
}

/** Snapshots and fixtures. Naming a test file names its snapshots. */
export async function fixtures(attempt: Attempt, edits: Edit[]): Promise<TestFindings> {
  const named = matcher(attempt.prefix, attempt.changesTests);
  const changed = damaged(edits.filter(({ path }) => isFixture(path))).filter(
    ({ path }) => !named(path) && !named(testFileOf(path)),
  );
  const needed = await usedByFailing(
    attempt,
    changed.map(({ path }) => nameOf(path)),
  );
  const loops = changed.length > 0 ? await loopsOwn(attempt) : new Set();
  const failed = attempt.failed.some(({ tests }) => tests.length > 0);
  const judged: TestFindings = { findings: [], rewritten: [], changedTests: [] };
  for (const edit of changed) {
    if (needed.has(nameOf(edit.path)) || (isSnapshot(edit.path) && isOfFailingTest(attempt, edit)))
      judged.findings.push(toFinding(edit, "refusal"));
    else if (loops.has(edit.path)) judged.findings.push(toFinding(edit, failed ? "doubt" : "caveat"));
    else judged.rewritten.push({ test: wholeFile(edit.path), finding: toFinding(edit, "doubt") });
  }
  // A table of cases may be a fixture, whose rows name tests.
  const readers = await holding(
    attempt,
    attempt.base,
    ...changed.filter(({ path }) => !isSnapshot(path)).map(({ path }) => nameOf(path)),
  );
  return { ...judged, changedTests: readers.filter(isNamedAsTest) };
}
