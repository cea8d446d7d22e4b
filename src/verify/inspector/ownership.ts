import type { Attempt } from "./attempt.ts";
import { mayHoldTests, outlines } from "./code/files.ts";
import { bodyOf, type Guarded, guardedIn, pathOf } from "./code/guarded.ts";
import { editsBetween } from "./edits.ts";

const place = (of: Guarded): string => `${pathOf(of)} ${of.title}`;

/** Tells the user's tests from the loop's. A test stays the user's when an earlier step moved or renamed it. */
export async function ownership(attempt: Attempt): Promise<(of: Guarded) => boolean> {
  const edits = await editsBetween(attempt, attempt.origin, attempt.base, mayHoldTests);
  const touched = new Set(edits.map(({ path }) => path));
  const theirs = (await outlines(edits, "old", attempt.signal)).flatMap(guardedIn);
  const based = theirs.length > 0 ? (await outlines(edits, "now", attempt.signal)).flatMap(guardedIn) : [];
  const stayed = new Set(based.map(place));
  const original = new Set(theirs.map(place));
  const moved = new Set(
    theirs.filter((of) => !stayed.has(place(of))).flatMap((of) => [of.name, bodyOf(of) || of.name]),
  );
  return (of) => !touched.has(pathOf(of)) || original.has(place(of)) || moved.has(of.name) || moved.has(bodyOf(of));
}
