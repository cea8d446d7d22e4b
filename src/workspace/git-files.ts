import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { union, without } from "../base/lists.ts";
import { orNothing } from "../base/problem.ts";
import { writeText } from "../base/write.ts";
import type { Repository } from "../git/repository.ts";
import type { Workspace } from "./workspace.ts";

// On Linux, the sandbox cannot keep a direct write out of the .git of the user's checkout. So git's hooks and config
// are copied before each turn, and compared after it.

const copiesIn = ({ gitDir }: Repository): string => join(gitDir, "loopcraft", "before-turn");

/** Editors and `git push -u` write these sections of the config all the time, and none of them runs a program. */
const HARMLESS_SECTION = /^\[(branch|lfs|gui|maintenance)\b.*\n([^[\n].*\n|\n)*/gm;

function filesIn(folder: string): string[] {
  const hooks = orNothing(() => readdirSync(join(folder, "hooks"))) ?? [];
  return ["config", ...hooks.filter((name) => !name.endsWith(".sample")).map((name) => `hooks/${name}`)];
}

function contentOf(folder: string, file: string): string | undefined {
  const text = orNothing(() => readFileSync(join(folder, file), "latin1"));
  if (text === undefined || file === "config") return text?.replace(HARMLESS_SECTION, "");
  return `${statSync(join(folder, file)).mode & 0o100}${text}`;
}

const differs = (repository: Repository, file: string): boolean =>
  contentOf(repository.commonDir, file) !== contentOf(copiesIn(repository), file);

const allFiles = (repository: Repository): string[] =>
  union(filesIn(repository.commonDir), filesIn(copiesIn(repository)));

/** Call before the agent can write. The copy of a file that an earlier turn has changed is kept. */
export function copyGitFiles({ repository, record }: Workspace): void {
  if (record.facts.hasCopiedGitFiles) return;
  for (const file of without(allFiles(repository), record.facts.changedGitFiles)) {
    const original = join(repository.commonDir, file);
    const copy = join(copiesIn(repository), file);
    const stats = statSync(original, { throwIfNoEntry: false });
    rmSync(copy, { force: true });
    if (stats?.isFile()) writeText(copy, readFileSync(original), { mode: stats.mode, flush: false });
  }
  record.update({ hasCopiedGitFiles: true });
}

/** Call when a turn has ended. */
export function compareGitFiles({ repository, record }: Workspace): void {
  if (!record.facts.hasCopiedGitFiles) return;
  const changed = allFiles(repository).filter((file) => differs(repository, file));
  record.update({ hasCopiedGitFiles: false, changedGitFiles: changed });
}

/** The files that this step's turns have changed, and that are still changed. Paths are from the git root. */
export const changedGitFiles = ({ repository, record }: Workspace): { file: string; copies: string }[] =>
  record.facts.changedGitFiles
    .filter((file) => differs(repository, file))
    .map((file) => ({
      file: relative(repository.root, join(repository.commonDir, file)),
      copies: relative(repository.root, copiesIn(repository)),
    }));

export const describeGitFiles = (workspace: Workspace): string[] =>
  changedGitFiles(workspace).map(
    ({ file, copies }) =>
      `${file} changed during the agent's turn. Until the next step, ${copies}/ has the earlier files.`,
  );
