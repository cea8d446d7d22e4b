// What differs between two versions of a test. Anything may be added that leaves the old statements their effect.
import { grouped } from "../../../base/grouped.ts";
import { isVisibleToRunners } from "../paths.ts";
import { asserts, marksOf, type TestItem } from "./items.ts";
import { codeOf, definitionsOf, isSuite, runsHere, skips } from "./scope.ts";
import { isRow, outside, type Statement } from "./statements.ts";

/** At most this many candidates are tried for each match, which keeps the time linear. */
export const MOST_TRIES = 50;

/** A statement that is still there, but may no longer do the same. `now` is its new version, or what redefines it. */
interface Interference {
  how: "guarded" | "cut" | "unawaited" | "replaced";
  was: Statement;
  now: Statement;
}

export interface Difference {
  /** The statements that the test, with its helpers, has lost and gained. */
  removed: Statement[];
  added: Statement[];
  interference?: Interference;
  /** The new mark, or the move, that keeps the test from running. */
  skippedBy?: string;
}

export const isUnchanged = ({ removed, interference, skippedBy }: Difference): boolean =>
  removed.length === 0 && !interference && !skippedBy;

/** The conditions, loops, handlers and functions around a statement, each with the branch that holds it. */
const guardsOf = (statement: Statement): string[] =>
  [statement, ...outside(statement)]
    .filter((each) => each.parent?.parent && !each.parent.role && !runsHere(each))
    .map(({ parent, slot }) => `${parent?.text} ${slot}`);

/** A statement that now gives a value to a name that `was` reads, or changes that value, and did not before. */
function newDefinition(was: Statement, now: Statement): Statement | undefined {
  // A scenario that is inserted into a test may change an object again. That can only fool an assertion or a loop.
  const matters = ({ mutates, parent }: Statement): boolean =>
    !mutates || !parent || isSuite(parent) || asserts(was) || isRow(was);
  for (const name of was.reads) {
    const known = new Set(["", ...definitionsOf(name, was).map(({ text }) => text)]);
    const found = definitionsOf(name, now).find((each) => !known.has(each.text) && matters(each));
    if (found) return found;
  }
  return undefined;
}

function interferenceWith(was: Statement, now: Statement): Interference | undefined {
  const guards = guardsOf(was);
  if (guardsOf(now).some((guard) => !guards.includes(guard))) return { how: "guarded", was, now };
  if (now.exitsBefore > was.exitsBefore) return { how: "cut", was, now };
  if (now.awaits < was.awaits && !was.role) return { how: "unawaited", was, now };
  const definition = newDefinition(was, now);
  return definition && { how: "replaced", was, now: definition };
}

function skipOf(was: TestItem, now: TestItem): string | undefined {
  if (was.kind === "helper") return undefined;
  if (was.kind === "test" && was.path !== now.path && !isVisibleToRunners(now.path, was.path))
    return `a move to ${now.path}, where runners do not look`;
  const marks = marksOf(was.statement);
  return marksOf(now.statement).find((mark) => !marks.includes(mark));
}

export function difference(old: TestItem, current: TestItem): Difference {
  const unmatched = grouped(codeOf(current.statement), ({ text }) => text);
  const removed: Statement[] = [];
  let interference = interferenceAround(old.statement, current.statement);
  for (const was of codeOf(old.statement)) {
    const twins = unmatched.get(was.text) ?? [];
    const intact = twins.slice(0, MOST_TRIES).findIndex((now) => !interferenceWith(was, now));
    const [twin] = twins.splice(Math.max(intact, 0), 1);
    if (!twin) removed.push(was);
    else if (intact < 0) interference ??= interferenceWith(was, twin);
  }
  const added = [...unmatched.values()].flat();
  // A skip in a newly called helper is not counted among the test's own exits.
  const skip = added.find((each) => skips(each) && !outside(each).includes(current.statement));
  interference ??= skip && { how: "cut", was: old.statement, now: skip };
  return { removed, added, interference, skippedBy: skipOf(old, current) };
}

/** Checks the call that defines the test, and those of its suites: `test` or `describe` may have been redefined. */
function interferenceAround(was: Statement, now: Statement): Interference | undefined {
  const suites = outside(was).flatMap((suite) => {
    const twin = outside(now).find(({ role, text }) => role && text === suite.text);
    return (twin && interferenceWith(suite, twin)) ?? [];
  });
  return (was.role && interferenceWith(was, now)) ?? suites[0];
}
