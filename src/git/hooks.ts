import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { cut } from "../base/excerpt.ts";
import { readBytes } from "../base/files.ts";
import { runShell } from "../base/shell.ts";
import { git, gitOrNothing } from "./git.ts";
import type { Repository } from "./repository.ts";

/** Where hook managers keep what their pre-commit hook runs. */
const MANAGED = [".husky/pre-commit", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml"];

/** Since git 2.54 a hook may be defined in the config, with no file. */
export const configuredHooks = async ({ root }: Repository): Promise<string> =>
  (await gitOrNothing(root, ["config", "--get-regexp", "^hook\\."])) ?? "";

export const hasHook = (name: string, folder: string, configured: string): boolean =>
  existsSync(join(folder, name)) || configured.split("\n").some((line) => line.endsWith(`.event ${name}`));

const folderOf = async ({ root }: Repository): Promise<string> =>
  resolve(root, await git(root, ["rev-parse", "--git-path", "hooks"]));

/** Changes when the pre-commit hook is edited, removed or switched off. */
export async function hookStamp(repository: Repository): Promise<string> {
  const hook = join(await folderOf(repository), "pre-commit");
  const hash = createHash("sha256").update(await configuredHooks(repository));
  for (const file of [hook, ...MANAGED].map((path) => resolve(repository.root, path)))
    hash
      .update(`${statSync(file, { throwIfNoEntry: false })?.mode}`)
      .update(readBytes(file, Number.POSITIVE_INFINITY) ?? "");
  return hash.digest("hex").slice(0, 16);
}

/** Matches the lines in which pre-commit, lint-staged, lefthook and test runners report a job that passed. */
const WENT_WELL =
  /\.{3}(\(no files to check\))?(Passed|Skipped)$|^\s*(\[(STARTED|COMPLETED|SUCCESS|SKIPPED|INFO)\]|[✔✓√]|ok \d|PASS )|\(skip\)/;

/** The output of a failed hook, without the lines about jobs that passed. */
export function errorOfHook(said: string): string {
  const rest = said.split("\n").filter((line) => !WENT_WELL.test(line));
  return rest.join("\n").trim() || said;
}

const MESSAGE_HOOKS = [
  'git hook run --ignore-missing prepare-commit-msg -- "$LOOPCRAFT_MESSAGE" message',
  'git hook run --ignore-missing commit-msg -- "$LOOPCRAFT_MESSAGE"',
].join(" && ");

/** Tries the commit messages on the user's hooks for up to `timeMs`, and returns the first one that is refused. */
export async function refusalOfMessage(
  repository: Repository,
  messages: string[],
  timeMs: number,
  signal?: AbortSignal,
): Promise<{ message: string; said: string } | undefined> {
  const { root: cwd } = repository;
  if (!hasHook("commit-msg", await folderOf(repository), await configuredHooks(repository))) return undefined;
  // Before 2.36, git cannot run a hook by itself.
  if ((await gitOrNothing(cwd, ["--list-cmds=builtins"]))?.split("\n").includes("hook") !== true) return undefined;
  const folder = await mkdtemp(join(tmpdir(), "loopcraft-"));
  const end = Date.now() + timeMs;
  const env = { LOOPCRAFT_MESSAGE: join(folder, "COMMIT_EDITMSG") };
  try {
    for (const message of messages) {
      await writeFile(env.LOOPCRAFT_MESSAGE, `${message}\n`);
      const { outcome, output } = await runShell(MESSAGE_HOOKS, { cwd, env, signal, timeoutMs: end - Date.now() });
      if (outcome === "failed") return { message, said: cut(errorOfHook(output), 1000) || "(nothing)" };
      if (outcome !== "passed" || Date.now() >= end) return undefined;
    }
    return undefined;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
