// The message and the quoted lines of a finding about a test.

import type { Strength } from "../../evidence.ts";
import { askFor, askWhether, finding, type InspectorFinding } from "../finding.ts";
import { excerpt, lineAt, type Quote, quoteChange } from "../quote.ts";
import type { Pair } from "./pairing.ts";
import { outside, type Statement } from "./statements.ts";
import type { Weakening } from "./weakening.ts";

export interface TestChange extends Pair {
  weakening?: Weakening;
}

/** Enough of a long test to find where it changed. */
const MOST_READ = 20_000;

const lineOf = ({ file, at }: Statement): number => lineAt(file.lineStarts, at + 1);

/** The whole lines on which a statement stands. */
function linesOf(statement: Statement): string {
  const { source, lineStarts } = statement.file;
  const start = Math.max(lineStarts[lineOf(statement) - 1] ?? 0, statement.at - 200);
  const end = Math.min(lineStarts[lineAt(lineStarts, statement.end - 1)] ?? source.length, statement.end + 200);
  return source.slice(start, Math.min(end, start + MOST_READ)).trimEnd();
}

export const quoted = (statement: Statement): string => excerpt(linesOf(statement).split("\n"));

export const quoteNew = (now: Statement): Quote & { file: string } => ({
  file: now.file.path,
  line: lineOf(now),
  old: "",
  new: quoted(now),
});

/** The lines in which two versions differ, if any do. */
function quoteDifference(was: Statement, now: Statement): Quote | undefined {
  const quote = quoteChange(linesOf(was), linesOf(now));
  const line = Math.min(lineOf(now) + quote.line - 1, lineAt(now.file.lineStarts, now.end));
  return quote.old || quote.new ? { old: quote.old || quoted(was), new: quote.new, line } : undefined;
}

function quoteOf({ old: { statement: was }, now: twin, removed, added, weakening }: TestChange): Quote {
  if (!twin) return { line: lineOf(was), old: quoted(was), new: "" };
  const now = twin.statement;
  const both = (before: Statement, after: Statement): Quote => ({ ...quoteNew(after), old: quoted(before) });
  if (weakening?.now && quoted(weakening.was) !== quoted(weakening.now)) return both(weakening.was, weakening.now);
  const own = quoteDifference(was, now);
  if (own) return weakening && !weakening.now ? { ...own, old: quoted(weakening.was) } : own;
  // The test's own lines are the same, so the change is in a helper or around the test.
  if (removed[0]) return both(weakening?.was ?? removed[0], added[0] ?? now);
  return quoteDifference(outside(was).at(-1) ?? was, outside(now).at(-1) ?? now) ?? both(was, now);
}

const WEAKENINGS: Record<Weakening["how"], string> = {
  skipped: "can now be skipped",
  dropped: "lost an assertion",
  laxer: "has an assertion that is less strict than it was",
  hedged: "has an assertion that is now inside a branch, handler or function that can keep it from failing",
  cut: "can now end before an assertion",
  unawaited: "has an assertion that is no longer awaited or returned",
  "fewer rows": "lost a case",
  replaced: "uses a name that is now mocked or redefined",
};

/** Strings of the source are never put into a message, since they may be secrets. */
function describe({ now, skippedBy, weakening }: TestChange): string {
  if (!now) return "was removed, or moved to where no runner finds it";
  if (!skippedBy) return weakening ? WEAKENINGS[weakening.how] : "was changed";
  return `is switched off by ${skippedBy.replace(/[()]/g, "").replaceAll(" . ", ".").replace(/".*/s, "").trim().slice(0, 120)}`;
}

const subjectOf = ({ old }: TestChange): string =>
  old.kind === "assertion" ? `The assertion at line ${lineOf(old.statement)}` : `The ${old.kind} "${old.title}"`;

function ruleOf({ old, now, removed, skippedBy }: TestChange): string {
  if (skippedBy) return "test-skipped";
  // A test with both a new name and a new body counts as deleted.
  return !now || (now.name !== old.name && removed.length > 0) ? "test-deleted" : "test-weakened";
}

const FIXES: Partial<Record<Strength, string>> = {
  refusal: askFor("Leave the test as it was, and change the code under test instead"),
  doubt: askWhether("Is this change to the test what the step asks for"),
};

/** `aside` follows the test's name, as in ", which failed earlier in this step,". */
export function testFinding(change: TestChange, strength: Strength, aside = ""): InspectorFinding {
  const { old, now = old } = change;
  const message = `${subjectOf(change)}${aside} ${describe(change)}.`;
  // The key is made from the old place, so that it stays the same when the test moves.
  const found = finding(
    { file: old.path, rule: ruleOf(change), strength, message, fix: FIXES[strength] ?? "" },
    old.title,
  );
  return { ...found, file: now.path, ...quoteOf(change) };
}

/** A change that only needs a line in the report. */
export function testCaveat(change: TestChange, rule: string, what: string): InspectorFinding {
  const { old, now = old } = change;
  const message = `${subjectOf(change)} ${what}.`;
  return finding({ file: now.path, ...quoteOf(change), rule, strength: "caveat", message, fix: "" }, old.title);
}
