import { grouped } from "../../../base/grouped.ts";
import { mapPaced } from "../garbage.ts";
import { isInSight, isNamedAsTest } from "../paths.ts";
import { type Comparison, type Loss, TRIES } from "./compare.ts";
import { bodyOf, type Guarded, pathOf } from "./guarded.ts";
import { Lookalikes } from "./lookalikes.ts";
import { within } from "./outline.ts";

/** An old test that does not live on as it was, with what it has become. */
export interface Altered {
  of: Guarded;
  /** Nothing, if it is gone. */
  twin?: Guarded;
  loss: Loss;
}

export interface Pairing {
  /** What lives on unharmed, and as what. */
  kept: Map<Guarded, Guarded>;
  altered: Altered[];
  /** What comes from no old one. */
  fresh: Guarded[];
}

/** What is not yet paired, of the old and of the new. */
type Sides = [left: Set<Guarded>, free: Set<Guarded>];

type Identity = (each: Guarded) => string;
const byPlace: Identity = (each) => `${each.kind} ${pathOf(each)} ${each.title}`;
const byName: Identity = (each) => `${each.kind} ${each.name}`;
const byBody: Identity = (each) => `${each.kind} ${bodyOf(each) || each.name}`;

function judge(was: Guarded, now: Guarded, comparison: Comparison): Loss | undefined {
  if (was.kind === "helper") return comparison.definition(was.unit, now.unit);
  const from = pathOf(was);
  const to = pathOf(now);
  const hidden = (isInSight(from) && !isInSight(to)) || (isNamedAsTest(from) && !isNamedAsTest(to));
  if (hidden && was.kind === "test")
    return { how: "skipped", was: was.unit, now: now.unit, detail: `a move to ${to}, where runners do not look` };
  return comparison.test(was.unit, now.unit);
}

/** Takes out of `left` and `free` the pairs that have one identity, and fit. */
function takePairs(
  [left, free]: Sides,
  identity: Identity,
  fits: (was: Guarded, now: Guarded) => boolean,
): [Guarded, Guarded][] {
  // A group is in reverse, so that the usual twin is taken from its end, in constant time.
  const groups = grouped(left.size > 0 ? [...free].reverse() : [], identity);
  return mapPaced([...left], (was): [Guarded, Guarded][] => {
    const group = groups.get(identity(was)) ?? [];
    const twin = group.slice(-TRIES).findLast((now) => fits(was, now));
    if (!twin) return [];
    group.splice(group.lastIndexOf(twin), 1);
    left.delete(was);
    free.delete(twin);
    return [[was, twin]];
  }).flat();
}

/** Finds the new or longer test in which all of an old one lives on, as when two are joined. */
function absorber(old: Guarded[], current: Guarded[], comparison: Comparison): (was: Guarded) => Guarded | undefined {
  const bodies = new Set(old.map(bodyOf));
  const grown = current.filter((each) => each.kind === "test" && !bodies.has(bodyOf(each)));
  const statements = grown.flatMap((now) => within(now.unit).map(({ text }) => ({ text, now })));
  const holders = grouped(statements, ({ text }) => text);
  return (was) =>
    holders
      .get(within(was.unit).at(-1)?.text ?? "")
      ?.slice(0, TRIES)
      .find(({ now }) => !judge(was, now, comparison))?.now;
}

/** The pairs in which nothing was lost. A namesake that is itself an old test, changed in its place, is no twin. */
function takeWhole(sides: Sides, comparison: Comparison): [Guarded, Guarded][] {
  const isWhole = (was: Guarded, now: Guarded): boolean => !judge(was, now, comparison);
  const inPlace = takePairs(sides, byPlace, isWhole);
  const held = new Set([...sides[0]].map(byPlace));
  const changed = new Set([...sides[1]].filter((now) => held.has(byPlace(now))));
  const moved = takePairs(sides, byName, (was, now) => !changed.has(now) && isWhole(was, now));
  return [...inPlace, ...moved, ...takePairs(sides, byBody, isWhole)];
}

type Successor = [was: Guarded, twin: Guarded | undefined];

/** For those that have no twin by name or body. A helper that is gone fails whatever still needs it. */
function takeLost([left, free]: Sides, holderOf: (was: Guarded) => Guarded | undefined): Successor[] {
  const lookalikes = new Lookalikes(free);
  const lost = [...left].filter(({ kind }) => kind !== "helper");
  return mapPaced(lost, (was): Successor => {
    const twin = (was.kind === "test" ? holderOf(was) : undefined) ?? lookalikes.of(was);
    if (twin) free.delete(twin);
    return [was, twin];
  });
}

/** Knows each old test again, from the surest way to the loosest: it may have been moved, renamed and changed. */
export function pair(old: Guarded[], current: Guarded[], comparison: Comparison): Pairing {
  const sides: Sides = [new Set(old), new Set(current)];
  const kept = new Map(takeWhole(sides, comparison));
  const successors: Successor[] = [
    ...takePairs(sides, byPlace, () => true),
    ...[byName, byBody].flatMap((identity) => takePairs(sides, identity, ({ kind }) => kind !== "helper")),
    ...(sides[0].size > 0 ? takeLost(sides, absorber(old, current, comparison)) : []),
  ];
  const altered = mapPaced(successors, ([of, twin]): Altered[] => {
    const loss = twin ? judge(of, twin, comparison) : { how: "removed" as const, was: of.unit };
    return loss ? [{ of, twin, loss }] : [];
  });
  return { kept, altered: altered.flat(), fresh: [...sides[1]] };
}
