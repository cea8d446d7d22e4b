import { join } from "node:path";
import { z } from "zod";
import { readText } from "../base/files.ts";
import { writeText } from "../base/write.ts";
import { linkedGitDir } from "../git/linked.ts";

/** What a worktree that LoopCraft made knows of itself. It is kept in the worktree's own git folder. */
const Background = z.object({
  name: z.string(),
  base: z.string(),
  /** The project's folder in the user's checkout, whose settings it takes, and the top of that checkout. */
  checkout: z.string(),
  checkoutRoot: z.string(),
  /** The ignored files that it and its copies get from the checkout, by their paths from the top. */
  included: z.array(z.string()),
  /** The untracked files that it was set up with, which no step commits. */
  own: z.array(z.string()),
  /** What the checkout has and the worktree lacks, for the approval. */
  lacks: z.array(z.string()),
});
export type Background = z.output<typeof Background>;

const fileIn = (gitDir: string): string => join(gitDir, "loopcraft", "background.json");

export const markBackground = (gitDir: string, background: Background): void =>
  writeText(fileIn(gitDir), JSON.stringify(background));

export function backgroundOf(dir: string): Background | undefined {
  const gitDir = linkedGitDir(dir);
  const text = gitDir && readText(fileIn(gitDir), Number.POSITIVE_INFINITY);
  return text ? Background.parse(JSON.parse(text)) : undefined;
}

/** The folder whose settings hold for a project: a background loop takes the checkout's, committed or not. */
export const settingsDir = (dir: string): string => backgroundOf(dir)?.checkout ?? dir;
