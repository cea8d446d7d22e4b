import type { Attempt } from "./attempt.ts";
import { type Guarded, pathOf, refOf } from "./code/guarded.ts";
import { reach } from "./code/reach.ts";
import { testsHolding } from "./mentions.ts";
import { failedWhole, isAmong } from "./names.ts";

/** Whether a test failed at the last commit. An assertion outside any test fails with its file. */
export function isFailing({ failing, prefix }: Attempt, of: Guarded): boolean {
  if (failedWhole(pathOf(of), failing, prefix)) return true;
  if (of.kind === "test") return isAmong(refOf(of), failing, prefix);
  return of.kind === "assertion" && failing.some(({ name }) => pathOf(of) === prefix + name);
}

/** Those of some helpers' and fixtures' names that a failing test uses. */
export async function usedByFailing(attempt: Attempt, names: string[]): Promise<Set<string>> {
  if (attempt.failing.length === 0) return new Set();
  const tests = (await testsHolding(attempt, attempt.base, ...names)).filter((of) => isFailing(attempt, of));
  const used = tests.flatMap(({ unit }) => [unit, ...reach(unit)]).flatMap(({ text, reads }) => [text, ...reads]);
  const words = new Set(used.flatMap((text) => text.split(/[^\w$.-]+/)));
  return new Set(names.filter((name) => words.has(name)));
}
