import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readText } from "../base/files.ts";

/** The git folder of the linked worktree that contains `dir`. It runs at every plugin start, so it starts no git. */
export function linkedGitDir(dir: string): string | undefined {
  const stats = statSync(join(dir, ".git"), { throwIfNoEntry: false });
  if (!stats) return dirname(dir) === dir ? undefined : linkedGitDir(dirname(dir));
  const [, path] = (stats.isFile() && /^gitdir: (.+)/.exec(readText(join(dir, ".git")) ?? "")) || [];
  return path && resolve(dir, path);
}
