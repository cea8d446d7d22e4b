// Searches in the whole project, and not only in the changed files.
import { texts } from "../../git/diff.ts";
import { git, gitOrNothing, records } from "../../git/git.ts";
import { unlessTooLarge } from "../../languages/parse.ts";
import type { Attempt } from "./attempt.ts";
import { isFailing } from "./names.ts";
import { mayHoldTests } from "./paths.ts";
import { itemsIn, readTestFiles, TEST_CODE_LIMIT, type TestItem } from "./tests/items.ts";
import { codeOf } from "./tests/scope.ts";

const MOST_TEXTS = 500;
const MOST_FILES = 200;

export const filesOf = async ({ root, signal }: Attempt, tree: string): Promise<string[]> =>
  records(await git(root, ["ls-tree", "-r", "-z", "--name-only", tree], { signal }));

/** The files of a tree that contain any of these texts. */
export async function filesContaining({ root }: Attempt, tree: string, wanted: string[]): Promise<string[]> {
  if (wanted.length === 0) return [];
  const patterns = [...new Set(wanted)].slice(0, MOST_TEXTS).flatMap((each) => ["-e", each]);
  const found = await gitOrNothing(root, ["grep", "-lzIF", ...patterns, tree]);
  return records(found ?? "").map((each) => each.slice(tree.length + 1));
}

/** The tests in those files. A file that is too large is skipped and not refused, since the step may not have touched it. */
export async function testsMentioning(attempt: Attempt, tree: string, wanted: string[]): Promise<TestItem[]> {
  const paths = (await filesContaining(attempt, tree, wanted)).filter(mayHoldTests).slice(0, MOST_FILES);
  const found = await texts(
    attempt,
    paths.map((path) => `${tree}:${path}`),
  );
  const tests: TestItem[][] = [];
  let room = TEST_CODE_LIMIT;
  for (const path of paths) {
    const now = found.get(`${tree}:${path}`) ?? "";
    if (now.length > room) continue;
    room -= now.length;
    tests.push(
      (await readTestFiles([{ path, now }], "now", attempt.signal).catch(unlessTooLarge))?.flatMap(itemsIn) ?? [],
    );
  }
  return tests.flat().filter(({ kind }) => kind !== "helper");
}

/** Of these names of helpers or fixtures, those that a failing test uses. */
export async function usedByFailing(attempt: Attempt, names: string[]): Promise<Set<string>> {
  if (attempt.failing.length === 0) return new Set();
  const tests = (await testsMentioning(attempt, attempt.base, names)).filter((test) => isFailing(attempt, test));
  const used = tests
    .flatMap(({ statement }) => [statement, ...codeOf(statement)])
    .flatMap(({ text, reads }) => [text, ...reads]);
  const words = new Set(used.flatMap((text) => text.split(/[^\w$.-]+/)));
  return new Set(names.filter((name) => words.has(name)));
}
