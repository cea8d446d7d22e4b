import { blobsOf, changes, type FileChange, type ObjectSource, texts } from "../../git/diff.ts";
import { OutputTooLong } from "../../git/git.ts";
import { TooLarge } from "../../languages/parse.ts";
import type { Matcher } from "./paths.ts";

/** A changed file with its text on each side. */
export interface Edit extends FileChange {
  old?: string;
  now?: string;
}

/** The most that is read of one diff, counting both versions of each changed file. */
const BYTE_LIMIT = 32_000_000;
const LINE_LIMIT = 1_000_000;

export function refuseOver<T>(limit: number, unit: string, items: T[], sizeOf: (item: T) => number): void {
  const total = items.reduce((sum, item) => sum + sizeOf(item), 0);
  if (total > limit) throw new TooLarge(`The changed files hold ${total} ${unit}, over the limit of ${limit}`);
}

function lineCount(text = ""): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Reads both versions of each file. Throws `TooLarge` as soon as a limit is passed, so that memory is bounded. */
export async function withTexts(store: ObjectSource, changed: FileChange[]): Promise<Edit[]> {
  const blobs = blobsOf(changed);
  const text = await texts(store, blobs, BYTE_LIMIT).catch((error: unknown) => {
    throw error instanceof OutputTooLong ? new TooLarge(`The changed files hold over ${BYTE_LIMIT} bytes`) : error;
  });
  // Files with the same text are read once, but each of them is inspected.
  refuseOver(BYTE_LIMIT, "bytes", blobs, (id) => Buffer.byteLength(text.get(id) ?? ""));
  refuseOver(LINE_LIMIT, "lines", blobs, (id) => lineCount(text.get(id)));
  return changed.map((each) => ({ ...each, old: text.get(each.before ?? ""), now: text.get(each.after ?? "") }));
}

/** The edits between two trees, to the paths that match. */
export async function editsBetween(store: ObjectSource, from: string, to: string, matches: Matcher): Promise<Edit[]> {
  const changed = from === to ? [] : (await changes(store, from, to)).filter(({ path }) => matches(path));
  return withTexts(store, changed);
}
