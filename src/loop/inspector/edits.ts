import { blobsOf, type Change, changes, isLockfile, type Store, sizes, texts } from "../../project/diff.ts";

/** A changed file with its text on each side. */
export interface Edit extends Change {
  old?: string;
  now?: string;
}

/** The most that is read of one diff, counting both versions of each changed file. */
export const BYTE_LIMIT = 32 * 1024 * 1024;

export class TooLarge extends Error {}

/** Throws `TooLarge` before it reads anything, so memory is bounded. */
export async function withTexts(store: Store, changed: Change[]): Promise<Edit[]> {
  const blobs = blobsOf(changed);
  const bytes = [...(await sizes(store, blobs)).values()].reduce((sum, size) => sum + size, 0);
  if (bytes > BYTE_LIMIT)
    throw new TooLarge(
      `The changed files hold ${Math.ceil(bytes / 2 ** 20)} MB, over the limit of ${BYTE_LIMIT / 2 ** 20} MB`,
    );
  const text = await texts(store, blobs);
  return changed.map((each) => ({ ...each, old: text.get(each.before ?? ""), now: text.get(each.after ?? "") }));
}

/** The edits between two trees to the paths that matter. */
export async function editsBetween(
  store: Store,
  from: string,
  to: string,
  matters: (path: string) => boolean,
): Promise<Edit[]> {
  const changed = from === to ? [] : await changes(store, from, to);
  return withTexts(
    store,
    changed.filter(({ path }) => matters(path) && !isLockfile(path)),
  );
}
