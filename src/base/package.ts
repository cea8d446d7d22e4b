import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const above = (dir: string): string =>
  existsSync(join(dir, "package.json")) || dirname(dir) === dir ? dir : above(dirname(dir));

const root = above(dirname(fileURLToPath(import.meta.url)));

/** The path of a file that ships with LoopCraft. Works from both `src/` and `dist/`. */
export const shipped = (...path: string[]): string => join(root, ...path);

/** The names of the markdown files in a shipped folder, without `.md`. */
export const shippedNames = (folder: string): string[] =>
  readdirSync(shipped(folder)).flatMap((file) => /^(.+)\.md$/.exec(file)?.[1] ?? []);
