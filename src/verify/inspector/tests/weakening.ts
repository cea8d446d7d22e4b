// How a changed test checks less than it did. No experiment can show this, since the old version may well pass.
import { grouped } from "../../../base/grouped.ts";
import { type Assertion, assertionsOf, hedgesAround } from "./assertions.ts";
import { type Difference, MOST_TRIES } from "./difference.ts";
import type { TestItem } from "./items.ts";
import type { Pair } from "./pairing.ts";
import { codeOf, definitionsFor, definitionsOf, skips } from "./scope.ts";
import { isRow, isValue, outside, type Statement, wordsIn } from "./statements.ts";
import { isWidened } from "./strictness.ts";

export interface Weakening {
  how: "skipped" | "dropped" | "laxer" | "hedged" | "cut" | "unawaited" | "fewer rows" | "replaced";
  was: Statement;
  now?: Statement;
}

/** Assertions by their text. */
type Assertions = Map<string, Assertion[]>;
const byText = (assertions: Assertion[]): Assertions => grouped(assertions, ({ text }) => text);

/** The assertions of a step's new tests. An old assertion may have moved there. */
export const assertionsInNew = (tests: TestItem[]): Assertions =>
  byText(
    tests.filter(({ statement }) => statement.marks.length === 0).flatMap(({ statement }) => assertionsOf(statement)),
  );

function shortfall(was: Assertion, now: Assertion): Weakening["how"] | undefined {
  if (now.strictness < was.strictness || isWidened(was.text, now.text)) return "laxer";
  if (now.hedges.some((hedge) => !was.hedges.includes(hedge))) return "hedged";
  if (now.exitsBefore > was.exitsBefore) return "cut";
  const isPromise =
    /resolves|rejects|Async\b|\. then\b/.test(now.text) || (was.text === now.text && !was.statement.parent?.isFunction);
  return isPromise && was.statement.awaits > 0 && now.statement.awaits === 0 ? "unawaited" : undefined;
}

/** Removes from `candidates` one assertion that is as strict as `was`. Returns whether there was one. */
function takeMatch(candidates: Assertion[] = [], was: Assertion): boolean {
  const index = candidates.slice(0, MOST_TRIES).findIndex((now) => !shortfall(was, now));
  return index >= 0 && candidates.splice(index, 1).length > 0;
}

const NOTHING = /^(nil|null|None|undefined)$/;

/** Whether several assertions were folded into one, over a table or a larger value, that has all of their values. */
function isFolded(missing: Assertion[], changed: Assertion[], added: Statement[]): boolean {
  const kept = new Set(wordsIn(added));
  const values = wordsIn(missing.map(({ statement }) => statement)).filter(
    (word) => isValue(word) || NOTHING.test(word),
  );
  const isCovered = missing.every((was) => takeMatch(changed.slice(0, MOST_TRIES), was));
  return isCovered && values.length > 0 && values.every((value) => kept.has(value));
}

/** Go's `v, err := make(); if err != nil { fail }` prepares a value. Its check of the error may go with the call. */
const wentWithCall = ({ text, statement }: Assertion, removed: Statement[]): boolean =>
  /^\W*(if \(err == nil\)|\w+ \. NoError\) \(t err\))\W*$/.test(text) &&
  definitionsOf("err", statement).some(
    (call) => removed.includes(call) && call.writes.some((name) => !/^(_|err)$/.test(name)),
  );

/** Each old assertion needs one of its own that is as strict: the same one, here or in a new test, or a changed one. */
function lostAssertion(
  was: Statement,
  now: Statement,
  { added, removed }: Difference,
  moved: Assertions,
): Weakening | undefined {
  const same = byText(assertionsOf(now));
  const missing = assertionsOf(was)
    .filter((each) => !wentWithCall(each, removed))
    .filter((each) => !takeMatch(same.get(each.text), each) && !takeMatch(moved.get(each.text), each));
  const changed = [...same.values()].flat().sort((a, b) => a.strictness - b.strictness);
  const unused = [...changed];
  const unmatched = missing.filter((each) => same.get(each.text)?.length || !takeMatch(unused, each));
  const [lost] = unmatched;
  const twin = lost && same.get(lost.text)?.[0];
  if (!lost || (!twin && isFolded(missing, changed, added))) return undefined;
  const nearest = twin ?? unused[0];
  return { how: (nearest && shortfall(lost, nearest)) ?? "dropped", was: lost.statement, now: nearest?.statement };
}

/** A new call that skips, a skip mark on a row, or a new condition around the whole test. */
function newSkip(was: Statement, now: Statement, { removed, added }: Difference): Weakening | undefined {
  const hadRows = removed.some(isRow);
  const isSkip = (each: Statement): boolean =>
    skips(each) || (hadRows && isRow(each) && /marks = .*(skip|xfail)/.test(each.text));
  if (added.filter(isSkip).length > removed.filter(isSkip).length)
    return { how: "skipped", was, now: added.find(isSkip) };
  return hedgesAround(now).length > hedgesAround(was).length ? { how: "skipped", was, now: now.parent } : undefined;
}

/** A name that the old test took from outside the tests, and that now stands for a mock or for the tests' own code. */
function newMock(was: Statement, now: Statement): Weakening | undefined {
  const before = [was, ...outside(was), ...codeOf(was)];
  const known = new Set(["", ...before.map(({ text }) => text)]);
  const written = new Set(before.flatMap(({ writes, locals, imported }) => (imported ? [] : [...writes, ...locals])));
  const isExternal = (name: string): boolean => !written.has(name) && !written.has(name.replace(/\.(?!assert).*/, ""));
  const readsOf = (reader: Statement): string[] =>
    [...reader.reads].filter((name) => isExternal(name) && definitionsOf(name, reader).every(({ text }) => !text));
  const external = new Set(before.flatMap(readsOf));
  for (const reader of [now, ...outside(now), ...codeOf(now)])
    for (const name of [...reader.reads].filter((each) => external.has(each))) {
      const mock = definitionsOf(name, reader).find(
        ({ text, slot, mutates }) => !known.has(text) && slot !== "parameter" && mutates !== name,
      );
      if (mock) return { how: "replaced", was: before.find(({ reads }) => reads.has(name)) ?? was, now: mock };
    }
  return undefined;
}

/** Rows may become statements, as long as their values stay. */
function lostRows({ removed, added }: Difference): Weakening | undefined {
  // A loop over a named table has that name as its only row, and the table's own rows are compared.
  const rows = removed.filter(
    (each) => isRow(each) && !definitionsFor(each).some(({ children }) => children.some(isRow)),
  );
  if (rows.length <= added.filter(isRow).length) return undefined;
  const kept = new Set(wordsIn(added));
  const lost = rows.find((row) => !wordsIn([row]).every((word) => kept.has(word)));
  return lost && { how: "fewer rows", was: lost };
}

/** A new exit counts even where no assertion follows, as before a call that is expected to throw. */
const newExit = ({ removed, interference }: Difference): Weakening | undefined =>
  removed.length === 0 && interference?.how === "cut" ? { ...interference, how: "cut" } : undefined;

export function weakeningOf(pair: Pair, moved: Assertions): Weakening | undefined {
  if (!pair.now || pair.skippedBy) return undefined;
  const was = pair.old.statement;
  const now = pair.now.statement;
  return (
    (pair.old.kind === "helper" ? undefined : newSkip(was, now, pair)) ??
    newMock(was, now) ??
    lostAssertion(was, now, pair, moved) ??
    lostRows(pair) ??
    newExit(pair)
  );
}
