import { texts } from "../../git/diff.ts";
import { gitOrNothing, records } from "../../git/git.ts";
import type { Attempt } from "./attempt.ts";
import { mayHoldTests, outlines, TEST_CODE_LIMIT } from "./code/files.ts";
import { type Guarded, guardedIn } from "./code/guarded.ts";
import { TooLarge } from "./edits.ts";

/** The files of a tree that hold any of some texts. */
export async function holding({ root }: Attempt, tree: string, ...wanted: string[]): Promise<string[]> {
  if (wanted.length === 0) return [];
  const asked = [...new Set(wanted)].slice(0, 500).flatMap((each) => ["-e", each]);
  const found = await gitOrNothing(root, ["grep", "-lzIF", ...asked, tree]);
  return records(found ?? "").map((each) => each.slice(tree.length + 1));
}

const MOST_FILES = 200;

/** The tests of a tree whose files hold any of some texts. The step need not have touched them, so no size refuses it. */
export async function testsHolding(attempt: Attempt, tree: string, ...wanted: string[]): Promise<Guarded[]> {
  const paths = (await holding(attempt, tree, ...wanted)).filter(mayHoldTests).slice(0, MOST_FILES);
  const found = await texts(
    attempt,
    paths.map((path) => `${tree}:${path}`),
  );
  const tests: Guarded[][] = [];
  let room = TEST_CODE_LIMIT;
  for (const path of paths) {
    const now = found.get(`${tree}:${path}`) ?? "";
    if (now.length > room) continue;
    room -= now.length;
    tests.push((await outlines([{ path, now }], "now", attempt.signal).catch(unlessTooLarge)).flatMap(guardedIn));
  }
  return tests.flat().filter(({ kind }) => kind !== "helper");
}

function unlessTooLarge(error: unknown): never[] {
  if (error instanceof TooLarge) return [];
  throw error;
}
