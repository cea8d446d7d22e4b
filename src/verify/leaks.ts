import { join } from "node:path";
import { blobsOf, changes, type FileChange, type ObjectSource, sizes } from "../git/diff.ts";
import { unlessTooLarge } from "../languages/parse.ts";
import { envValues, isEnvFile } from "../workspace/env-values.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Finding } from "./evidence.ts";
import { withTexts } from "./inspector/edits.ts";
import { addedLines } from "./inspector/lines.ts";
import { leaksIn } from "./inspector/secrets.ts";

const BATCH_BYTES = 8_000_000;

/** The user's work may be of any size, so it is read a part at a time. */
async function batchesBySize(store: ObjectSource, changed: FileChange[]): Promise<FileChange[][]> {
  const size = await sizes(store, blobsOf(changed));
  const batches: FileChange[][] = [];
  let room = 0;
  for (const change of changed) {
    const bytes = blobsOf([change]).reduce((sum, id) => sum + (size.get(id) ?? 0), 0);
    if (bytes >= room) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push(change);
    room -= bytes;
  }
  return batches;
}

/** The secrets and conflict markers that `tree` adds. The rest of the user's own work is not judged here. */
export async function findLeaks(
  workspace: Workspace,
  base: string,
  tree: string,
  signal: AbortSignal,
): Promise<Finding[]> {
  const store = { root: workspace.repository.root, base, signal };
  const changed = await changes(store, base, tree);
  const tracked = changed.filter(({ path }) => isEnvFile(path)).map(({ path }) => join(store.root, path));
  const secrets = [...workspace.secrets(), ...envValues(tracked)];
  const findings: Finding[] = [];
  for (const batch of await batchesBySize(store, changed)) {
    // A file that is too large to read is data, and is passed over.
    const edits = (await withTexts(store, batch).catch(unlessTooLarge)) ?? [];
    findings.push(...(await leaksIn({ ...store, secrets }, edits, addedLines(edits))));
  }
  return findings;
}
