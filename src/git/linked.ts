import { realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readText } from "../base/files.ts";
import { orNothing } from "../base/problem.ts";

/** The git folder of the linked worktree that contains `dir`. It runs at every plugin start, so it starts no git. */
export function linkedGitDir(dir: string): string | undefined {
  const stats = statSync(join(dir, ".git"), { throwIfNoEntry: false });
  if (!stats) return dirname(dir) === dir ? undefined : linkedGitDir(dirname(dir));
  const [, path] = (stats.isFile() && /^gitdir: (.+)/.exec(readText(join(dir, ".git")) ?? "")) || [];
  return path && resolve(dir, path);
}

/** The real path of the git folder that a work tree shares with its repository's others, if that folder exists. */
export function commonDirOf(root: string): string | undefined {
  const own = linkedGitDir(root) ?? join(root, ".git");
  return orNothing(() => realpathSync(basename(dirname(own)) === "worktrees" ? dirname(dirname(own)) : own));
}
