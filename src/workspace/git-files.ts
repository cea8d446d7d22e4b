import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { sha256 } from "../base/hash.ts";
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

function stampOf(folder: string, file: string): string {
  const text = orNothing(() => readFileSync(join(folder, file), "latin1"));
  if (text === undefined) return "absent";
  const isExecutable = statSync(join(folder, file)).mode & 0o100;
  const content = file === "config" ? text.replace(HARMLESS_SECTION, "") : `${isExecutable} ${text}`;
  return sha256(content, 16);
}

const allFiles = (repository: Repository): string[] =>
  union(filesIn(repository.commonDir), filesIn(copiesIn(repository)));

/** The files that this step's turns have changed. One that the user has changed since then is theirs again. */
const stillChanged = ({ repository, record }: Workspace): string[] =>
  Object.entries(record.facts.changedGitFiles)
    .filter(([file, stamp]) => stampOf(repository.commonDir, file) === stamp)
    .map(([file]) => file);

/** Call before the agent can write. The copy of a file that an earlier turn has changed is kept. */
export function copyGitFiles(workspace: Workspace): void {
  const { repository, record } = workspace;
  if (record.facts.hasCopiedGitFiles) return;
  for (const file of without(allFiles(repository), stillChanged(workspace))) {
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
  const changed = allFiles(repository)
    .map((file): [string, string] => [file, stampOf(repository.commonDir, file)])
    .filter(([file, stamp]) => stamp !== stampOf(copiesIn(repository), file));
  record.update({ hasCopiedGitFiles: false, changedGitFiles: Object.fromEntries(changed) });
}

/** The changed files, and the folder with their earlier versions. Paths are from the git root. */
export function changedGitFiles(workspace: Workspace): { file: string; copies: string }[] {
  const { root, commonDir } = workspace.repository;
  const copies = relative(root, copiesIn(workspace.repository));
  return stillChanged(workspace).map((file) => ({ file: relative(root, join(commonDir, file)), copies }));
}

export const describeGitFiles = (workspace: Workspace): string[] =>
  changedGitFiles(workspace).map(
    ({ file, copies }) =>
      `${file} changed during the agent's turn. Until the next step, ${copies}/ has the earlier files.`,
  );
