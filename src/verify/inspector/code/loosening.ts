import { grouped } from "../../../base/grouped.ts";
import { mapPaced } from "../garbage.ts";
import { type Claim, claimsOf } from "./claims.ts";
import { type Comparison, TRIES } from "./compare.ts";
import { skips } from "./flow.ts";
import type { Guarded } from "./guarded.ts";
import { hedgesAround } from "./hedges.ts";
import { type Unit, within } from "./outline.ts";
import type { Altered } from "./pairing.ts";
import { definers, isValue, reach, rowCount, wordsIn } from "./reach.ts";
import { isWidened } from "./strictness.ts";

/** How a test came to check less. No run can show these, since its old version may well pass. */
export interface Loosening {
  how: "skipped" | "dropped" | "laxer" | "hedged" | "cut" | "unawaited" | "fewer rows" | "replaced" | "overwritten";
  was: Unit;
  now?: Unit;
}

/** The statements that a test and its helpers have lost and gained. */
export interface Difference {
  gone: Unit[];
  fresh: Unit[];
}

function lacking(units: Unit[], others: Unit[]): Unit[] {
  const spare = grouped(others, ({ text }) => text);
  return units.filter(({ text }) => text !== "" && !spare.get(text)?.pop());
}

export function difference(was: Unit, now: Unit): Difference {
  const before = reach(was);
  const after = reach(now);
  return { gone: lacking(before, after), fresh: lacking(after, before) };
}

function shortfall(was: Claim, now: Claim): Loosening["how"] | undefined {
  if (now.strictness < was.strictness || isWidened(was.text, now.text)) return "laxer";
  if (now.hedges.some((hedge) => !was.hedges.includes(hedge))) return "hedged";
  if (now.exits > was.exits) return "cut";
  const isPromise =
    /resolves|rejects|Async\b|\. then\b/.test(now.text) || (was.text === now.text && !was.unit.parent?.isFunction);
  return isPromise && was.unit.waits > 0 && now.unit.waits === 0 ? "unawaited" : undefined;
}

function take(claims: Claim[] | undefined, was: Claim): boolean {
  const index = claims?.slice(0, TRIES).findIndex((now) => !shortfall(was, now)) ?? -1;
  if (index >= 0) claims?.splice(index, 1);
  return index >= 0;
}

const valuesIn = (units: Unit[]): string[] => wordsIn(units).filter(isValue);

/** Whether several assertions became one, over a table or a larger value, that still has all of their values. */
function isFolded(unmet: Claim[], changed: Claim[], { fresh }: Difference): boolean {
  const kept = grouped(valuesIn(fresh), (value) => value);
  const values = valuesIn(unmet.map(({ unit }) => unit));
  const covered = unmet.every((was) => changed.slice(0, TRIES).some((now) => !shortfall(was, now)));
  return covered && values.length > 0 && values.every((value) => kept.has(value));
}

function isAlike(was: Claim, now: Claim): boolean {
  const before = new Set(wordsIn([was.unit]));
  const after = wordsIn([now.unit]);
  return 2 * after.filter((word) => before.has(word)).length >= after.length;
}

/** Where a step's new code may hold an old assertion: in its new tests, by their text, or in its new helpers, by name. */
interface Elsewhere {
  claims: Map<string, Claim[]>;
  helpers: Map<string, Unit>;
}

/** What a test's new statements assert through new helpers of other files. */
const borrowed = ({ fresh }: Difference, { helpers }: Elsewhere): Claim[] =>
  fresh.flatMap(({ reads, file }) =>
    [...reads]
      .flatMap((name) => helpers.get(name) ?? [])
      .flatMap((helper) => (helper.file === file ? [] : claimsOf(helper))),
  );

/** Each old assertion needs one of its own that is as strict: the same one, here or in a new test, or a changed one. */
function lostClaim(was: Unit, now: Unit, elsewhere: Elsewhere, changes: Difference): Loosening | undefined {
  const same = grouped([...claimsOf(now), ...borrowed(changes, elsewhere)], ({ text }) => text);
  const gone = claimsOf(was).filter(
    (claim) => !take(same.get(claim.text), claim) && !take(elsewhere.claims.get(claim.text), claim),
  );
  const changed = [...same.values()].flat().sort((a, b) => a.strictness - b.strictness);
  const spare = [...changed];
  const unmet = gone.filter((claim) => same.get(claim.text)?.length || !take(spare, claim));
  const [lost] = unmet;
  if (!lost || (!same.get(lost.text)?.length && isFolded(unmet, changed, changes))) return undefined;
  const nearest = same.get(lost.text)?.[0] ?? spare.find((claim) => isAlike(lost, claim));
  return { how: (nearest && shortfall(lost, nearest)) ?? "dropped", was: lost.unit, now: nearest?.unit };
}

const isSkippedRow = ({ slot, text }: Unit): boolean => slot === "row" && /marks = .*(skip|xfail)/.test(text);

/** A call that skips, a mark on a row that was there, or a condition around the whole test. */
function newSkip(was: Unit, now: Unit, { gone, fresh }: Difference): Loosening | undefined {
  const hadRows = rowCount(gone) > 0;
  const stops = (unit: Unit): boolean => skips(unit) || (hadRows && isSkippedRow(unit));
  const before = gone.filter(stops);
  const after = fresh.filter(stops);
  if (after.length > before.length) return { how: "skipped", was, now: after[0] };
  return hedgesAround(now).length > hedgesAround(was).length ? { how: "skipped", was, now: now.parent } : undefined;
}

/** Rows may become statements again, as long as their values stay. */
function lostRows({ gone, fresh }: Difference): Loosening | undefined {
  // A loop over a name has that name as its row, and the table's rows stand for themselves.
  const rows = gone.filter(
    (unit) => unit.slot === "row" && rowCount(definers(unit).flatMap(({ children }) => children)) === 0,
  );
  if (rows.length <= rowCount(fresh)) return undefined;
  const kept = new Set(wordsIn(fresh));
  const lost = rows.find((row) => !wordsIn([row]).every((word) => kept.has(word)));
  return lost && { how: "fewer rows", was: lost };
}

/** A statement that was only added, and that assigns to what an assertion or a loop reads. */
function overwrite(was: Unit, now: Unit, { gone, fresh }: Difference): Loosening | undefined {
  if (gone.length > 0) return undefined;
  const readers = [...claimsOf(now).map(({ unit }) => unit), ...within(now).filter(({ slot }) => slot === "row")];
  const read = new Set(readers.flatMap(({ reads }) => [...reads]));
  const writer = fresh.find(({ assigns, writes }) => assigns && writes.some((name) => read.has(name)));
  return writer && { how: "overwritten", was, now: writer };
}

function looseningOf({ of, twin, loss }: Altered, elsewhere: Elsewhere, comparison: Comparison): Loosening | undefined {
  if (!twin || loss.how === "skipped") return undefined;
  const was = of.unit;
  const now = twin.unit;
  const changes = difference(was, now);
  const standIn = comparison.standIn(was, now);
  const isCut = loss.how === "cut" && changes.gone.length === 0;
  return (
    (of.kind === "helper" ? undefined : newSkip(was, now, changes)) ??
    (standIn && { ...standIn, how: "replaced" }) ??
    lostClaim(was, now, elsewhere, changes) ??
    lostRows(changes) ??
    (isCut ? { ...loss, how: "cut" } : overwrite(was, now, changes))
  );
}

export interface TestChange extends Altered {
  /** How it checks less than it did, if it does. */
  loosening?: Loosening;
}

/** Tells of each changed test how it checks less. Its assertions may have moved into the `added` tests and helpers. */
export function withLoosenings(altered: Altered[], added: Guarded[], comparison: Comparison): TestChange[] {
  const running =
    altered.length > 0 ? added.filter(({ kind, unit }) => kind === "test" && unit.marks.length === 0) : [];
  const elsewhere: Elsewhere = {
    claims: grouped(
      running.flatMap(({ unit }) => claimsOf(unit)),
      ({ text }) => text,
    ),
    helpers: new Map(added.filter(({ kind }) => kind === "helper").map(({ name, unit }) => [name, unit])),
  };
  return mapPaced(altered, (each) => ({ ...each, loosening: looseningOf(each, elsewhere, comparison) }));
}
