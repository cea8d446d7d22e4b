import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";

// git-crypt's filter looks for its key in the git folder of the work tree, which worktrees and copies do not share.

const KEYS = "git-crypt";

export const hasCryptKeys = (gitDir: string): boolean => existsSync(join(gitDir, KEYS));

export const shareCryptKeys = (from: string, to: string): void => symlinkSync(join(from, KEYS), join(to, KEYS));
