import { createHash } from "node:crypto";
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../base/hash.ts";
import { orNothing } from "../base/problem.ts";

/** Reading the files blocks this process, so a larger change is left to git. */
const MAX_FILES = 100;
const MAX_FILE_BYTES = 200_000;

/** Returns undefined for a link, a submodule or a large file. */
function hashOfFile(file: string): string | undefined {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats) return "absent";
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
  return createHash("sha256").update(`${stats.mode} `).update(readFileSync(file)).digest("hex");
}

/**
 * A hash of `facts`, and of the modes and bytes of the files. It does not go by their times, which a quick edit can
 * leave as they were. There is none if the files are too many, or one of them has no hash.
 */
export function fingerprintOf(root: string, facts: unknown, paths: string[]): string | undefined {
  if (paths.length > MAX_FILES) return undefined;
  const hashes = paths.map((path) => orNothing(() => hashOfFile(join(root, path))));
  if (hashes.includes(undefined)) return undefined;
  return sha256(JSON.stringify([facts, hashes]));
}
