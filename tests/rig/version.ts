// Which OpenCode the tests run. Both versions are installed, and node_modules/.bin/opencode may be either.
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

export type Version = 1 | 2;

const PACKAGES = { 1: "opencode-ai", 2: "opencode2" };
const chosen = process.env.OPENCODE_VERSION || "2";
if (!Object.hasOwn(PACKAGES, chosen)) throw new Error(`OPENCODE_VERSION is "${chosen}". Set it to 1 or 2.`);

export const VERSION = Number(chosen) as Version;

/** A link named `opencode`. It is alone in its folder, so that folder can go on a PATH. */
export function binaryOf(version: Version) {
  const link = fileURLToPath(new URL(`../../node_modules/.cache/opencode-${version}/opencode`, import.meta.url));
  mkdirSync(dirname(link), { recursive: true });
  try {
    symlinkSync(`../../${PACKAGES[version]}/bin/opencode.exe`, link);
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
  }
  return link;
}
