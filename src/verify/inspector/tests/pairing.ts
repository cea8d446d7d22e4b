// Finds each old test among the new ones. It may have been moved, renamed and changed.
import { grouped } from "../../../base/grouped.ts";
import { mapCollecting } from "../../../languages/garbage.ts";
import { type Difference, difference, isUnchanged, MOST_TRIES } from "./difference.ts";
import { bodyOf, placeOf, type TestItem } from "./items.ts";
import { codeOf } from "./scope.ts";
import { inside, isValue, wordsIn } from "./statements.ts";

export interface Pair extends Difference {
  old: TestItem;
  /** Absent if the test is gone. */
  now?: TestItem;
}

interface Pairing {
  pairs: Pair[];
  added: TestItem[];
  renamed: TestItem[];
}

const byName = ({ kind, name }: TestItem): string => `${kind} ${name}`;
const byBody = (item: TestItem): string => `${item.kind} ${bodyOf(item)}`;

/** A successor must have this share of an old test's names and values. The lower share does if it has every value. */
const ALIKE = 0.7;
const ALIKE_WITH_VALUES = 0.45;

/** Finds the successor of a test whose name and body both changed. Several tests may have been joined into one. */
function lookalikeFinder(candidates: TestItem[], unpaired: Set<TestItem>): (old: TestItem) => TestItem | undefined {
  const byFile = grouped(candidates, ({ kind, path }) => kind + path);
  const withNewItems = new Set([...unpaired].map(({ kind, path }) => kind + path));
  const words = new Map<TestItem, Set<string>>();
  const likeness = (old: TestItem, own: string[], now: TestItem): number => {
    const theirs = words.get(now) ?? new Set(wordsIn(codeOf(now.statement)));
    words.set(now, theirs);
    const share = own.filter((word) => theirs.has(word)).length / own.length;
    // A test that was there before is a successor only if all of the old test lives on in it.
    if (share === 1 && isUnchanged(difference(old, now))) return 2;
    const hasValues = own.some(isValue) && own.every((word) => !isValue(word) || theirs.has(word));
    if (!unpaired.has(now) || share < (hasValues ? ALIKE_WITH_VALUES : ALIKE)) return 0;
    // Tests with similar bodies are told apart by the tables and helpers that they use.
    const around = wordsIn(codeOf(old.statement));
    return share + around.filter((word) => theirs.has(word)).length / around.length / 100;
  };
  // Tests keep their order, so the search in a file goes on from its last match.
  const lastMatch = new Map<string, number>();
  return (old) => {
    const own = [...new Set(wordsIn(old.kind === "test" ? inside(old.statement) : [old.statement]))];
    const start = Math.max(0, (lastMatch.get(old.path) ?? 0) - MOST_TRIES / 2);
    const sameFile = byFile.get(old.kind + old.path)?.slice(start, start + MOST_TRIES) ?? [];
    // If its file has nothing new, the test may have moved to another file.
    const near = withNewItems.has(old.kind + old.path)
      ? sameFile
      : [...sameFile, ...candidates.slice(start, start + MOST_TRIES)];
    const scores = near.map((now) => (now.kind === old.kind ? likeness(old, own, now) : 0));
    const best = scores.indexOf(Math.max(Number.MIN_VALUE, ...scores));
    if (best >= 0) lastMatch.set(old.path, start + best);
    return near[best];
  };
}

/**
 * `pairs` leaves out the items that are exactly as they were, and the helpers that are gone, since their users will
 * fail. `added` holds the new items that come from no old one, and `renamed` the old tests that have a new title.
 */
export function pairItems(before: TestItem[], after: TestItem[]): Pairing {
  const waiting = new Set(before);
  const unpaired = new Set(after);
  const pairs: Pair[] = [];
  const renamed: TestItem[] = [];
  const pairBy = (
    keyOf: (item: TestItem) => string,
    accepts: (pair: Required<Pick<Pair, "old" | "now">> & Difference) => boolean,
  ): void => {
    // Each group is reversed, so that the usual match is taken from its end in constant time.
    const groups = grouped(waiting.size > 0 ? [...unpaired].reverse() : [], keyOf);
    mapCollecting([...waiting], (old) => {
      const group = groups.get(keyOf(old)) ?? [];
      for (const now of group.slice(-MOST_TRIES).reverse()) {
        const pair = { old, now, ...difference(old, now) };
        if (!accepts(pair)) continue;
        if (!isUnchanged(pair) || pair.added.length > 0) pairs.push(pair);
        if (old.kind === "test" && old.title !== now.title) renamed.push(old);
        group.splice(group.lastIndexOf(now), 1);
        waiting.delete(old);
        unpaired.delete(now);
        return;
      }
    });
  };
  pairBy(placeOf, isUnchanged);
  // An item that was changed in its own place is not the moved copy of a namesake.
  const changedPlaces = new Set([...waiting].map(placeOf));
  pairBy(byName, (pair) => isUnchanged(pair) && !changedPlaces.has(placeOf(pair.now)));
  pairBy(byBody, isUnchanged);
  pairBy(placeOf, () => true);
  for (const old of waiting) if (old.kind === "helper") waiting.delete(old);
  for (const keyOf of [byName, byBody]) pairBy(keyOf, () => true);
  const grown = pairs.flatMap(({ now, added }) => (now && added.length > 0 ? now : []));
  const lookalikeOf = lookalikeFinder([...unpaired, ...grown], unpaired);
  const rest = mapCollecting(waiting, (old): Pair => {
    const now = lookalikeOf(old);
    return now ? { old, now, ...difference(old, now) } : { old, removed: [old.statement], added: [] };
  });
  for (const { old, now } of rest) {
    if (now) unpaired.delete(now);
    if (now && old.kind === "test") renamed.push(old);
  }
  return { pairs: [...pairs, ...rest], added: [...unpaired], renamed };
}
