import { type Guarded, pathOf } from "./code/guarded.ts";
import { difference, type Loosening, type TestChange } from "./code/loosening.ts";
import { around, lineOf, type Unit } from "./code/outline.ts";
import { askFor, askWhether, finding, type InspectorFinding, type Strength } from "./finding.ts";
import { excerpt, lineAt, type Quote, quoteChange } from "./quote.ts";

/** Enough of a long test to find where it changed. */
const MOST_READ = 20_000;

/** The whole lines on which a unit stands. */
function linesOf(unit: Unit): string {
  const { source, lines } = unit.file;
  const start = Math.max(lines[lineOf(unit) - 1] ?? 0, unit.node.at - 200);
  const end = Math.min(lines[lineAt(lines, unit.node.end - 1)] ?? source.length, unit.node.end + 200);
  return source.slice(start, Math.min(end, start + MOST_READ)).trimEnd();
}

export const quoted = (unit: Unit | undefined): string => (unit ? excerpt(linesOf(unit).split("\n")) : "");

/** The lines in which the two versions differ, if any do. */
function quoteBoth(was: Unit, now: Unit): Required<Quote> | undefined {
  const quote = quoteChange(linesOf(was), linesOf(now));
  const line = Math.min(lineOf(now) + quote.line - 1, lineAt(now.file.lines, now.node.end));
  return quote.old || quote.new ? { old: quote.old || quoted(was), new: quote.new, line } : undefined;
}

/** The suite or file whose mark switches a test off. */
function quoteSkip(was: Unit, now: Unit): Quote | undefined {
  const marked = [now, ...around(now)].findIndex(({ marks }) => marks.length > 0);
  const [before = was, after = now] = [[was, ...around(was)][marked], [now, ...around(now)][marked]];
  return quoteBoth(before, after);
}

function quoteOf({ of, twin, loss, loosening }: TestChange): Quote {
  if (!twin) return { line: lineOf(of.unit), old: quoted(of.unit), new: "" };
  const side = (was = of.unit, now = twin.unit): Quote => ({ line: lineOf(now), old: quoted(was), new: quoted(now) });
  if (loss.how === "skipped") return quoteSkip(of.unit, twin.unit) ?? side();
  if (loosening?.now && !/^(hedged|cut)$/.test(loosening.how) && quoted(loosening.was) !== quoted(loosening.now))
    return side(loosening.was, loosening.now);
  const own = quoteBoth(of.unit, twin.unit);
  if (own) return loosening && !loosening.now ? { ...own, old: quoted(loosening.was) } : own;
  const { gone, fresh } = difference(of.unit, twin.unit);
  const was = loosening?.was ?? gone[0] ?? loss.was;
  const now = fresh[0] ?? loss.now;
  return (now && gone.length === 0 && quoteBoth(was.parent ?? was, now.parent ?? now)) || side(was, now);
}

const LOOSENED: Record<Loosening["how"], string> = {
  skipped: "can now be skipped",
  dropped: "lost an assertion",
  laxer: "has an assertion that is less strict than it was",
  hedged: "has an assertion that is now inside a branch, handler or function that can keep it from failing",
  cut: "has a new way out before an assertion",
  unawaited: "has an assertion that is no longer awaited or returned",
  "fewer rows": "lost a case",
  replaced: "uses a name that now stands for a mock, or for something else",
  overwritten: "now overwrites a value before it is checked",
};

/** Source is never quoted here, since it may hold a secret. */
function described({ loss, loosening }: TestChange): string {
  if (loss.how === "removed") return "is gone, or no longer where a runner finds it";
  if (loss.how !== "skipped") return loosening ? LOOSENED[loosening.how] : "was changed";
  return `is switched off by ${loss.detail?.replace(/[()]/g, "").replaceAll(" . ", ".").replace(/".*/s, "").trim().slice(0, 120)}`;
}

const subjectOf = (of: Guarded): string =>
  of.kind === "assertion" ? `The assertion at line ${lineOf(of.unit)}` : `The ${of.kind} "${of.title}"`;

function ruleOf({ of, twin, loss }: TestChange): string {
  if (loss.how === "skipped") return "test-skipped";
  // What has a new name as well as a new body is, by its old name, gone.
  return !twin || (twin.name !== of.name && difference(of.unit, twin.unit).gone.length > 0)
    ? "test-deleted"
    : "test-weakened";
}

const FIXES: Partial<Record<Strength, string>> = {
  refusal: askFor("Leave the test as it was, and change the code under test instead"),
  doubt: askWhether("Is this change to the test what the step asks for"),
};

/** `why` follows the test's name, as in ", which failed earlier in this step,". */
export function testFinding(change: TestChange, strength: Strength, why = ""): InspectorFinding {
  const { of, twin } = change;
  const message = `${subjectOf(of)}${why} ${described(change)}.`;
  const found = { file: pathOf(of), rule: ruleOf(change), strength, message, fix: FIXES[strength] ?? "" };
  // The key is of the old place, and the line of the new.
  return { ...finding(found, of.title), file: pathOf(twin ?? of), ...quoteOf(change) };
}

/** A change that only the report need mention. */
export function testCaveat(change: TestChange, rule: string, what: string): InspectorFinding {
  const { of, twin } = change;
  const found = { file: pathOf(twin ?? of), rule, message: `${subjectOf(of)} ${what}.`, fix: "" };
  return finding({ ...found, strength: "caveat", ...quoteOf(change) }, of.title);
}
