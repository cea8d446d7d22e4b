import { basename, dirname, join, relative } from "node:path";
import { z } from "zod";
import { readText } from "../base/files.ts";
import { writeText } from "../base/write.ts";
import { commonDirOf, linkedGitDir } from "../git/linked.ts";

/** The facts about a background loop's worktree. They are stored in the worktree's own git folder. */
const Background = z.object({
  name: z.string(),
  base: z.string(),
  /** The project's folder in the user's checkout, which has the settings, and the top of that checkout. */
  checkout: z.string(),
  checkoutRoot: z.string(),
  /** The ignored files that are copied from the checkout to the worktree and its copy. Paths are from the git root. */
  included: z.array(z.string()),
  /** The untracked files that setting up the worktree made. No step commits them. */
  own: z.array(z.string()),
  /** Warnings about files that the checkout has and the worktree lacks. They are shown with the plan. */
  lacks: z.array(z.string()),
});
export type Background = z.output<typeof Background>;

const fileIn = (gitDir: string): string => join(gitDir, "loopcraft", "background.json");

export const markBackground = (gitDir: string, background: Background): void =>
  writeText(fileIn(gitDir), JSON.stringify(background));

/** If the repository was moved, the checkout is where git now finds the repository's main work tree. */
function followMove(stored: Background, dir: string): Background {
  const commonDir = commonDirOf(dir);
  if (!commonDir || basename(commonDir) !== ".git" || commonDirOf(stored.checkoutRoot) === commonDir) return stored;
  const checkoutRoot = dirname(commonDir);
  return { ...stored, checkoutRoot, checkout: join(checkoutRoot, relative(stored.checkoutRoot, stored.checkout)) };
}

export function backgroundOf(dir: string): Background | undefined {
  const gitDir = linkedGitDir(dir);
  const text = gitDir && readText(fileIn(gitDir), Number.POSITIVE_INFINITY);
  return text ? followMove(Background.parse(JSON.parse(text)), dir) : undefined;
}

/** The folder to read settings from. A background loop uses the checkout's settings, committed or not. */
export const settingsDir = (dir: string): string => backgroundOf(dir)?.checkout ?? dir;
