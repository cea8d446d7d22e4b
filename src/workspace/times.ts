import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** The clock of a file system lags the process's by a few milliseconds. */
const CLOCK_LAG_MS = 10;

/** The time of the last change to a file, or to any in a folder. Links are not followed. */
function lastChange(file: string): number {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.ctimeMs ?? 0;
  return readdirSync(file).reduce((last, name) => Math.max(last, lastChange(join(file, name))), 0);
}

/** Whether a file, or any in a folder, was written after that time. */
export function isNewer(root: string, path: string, at: number): boolean {
  const changedAt = lastChange(join(root, path));
  return changedAt > 0 && changedAt > at - CLOCK_LAG_MS;
}
