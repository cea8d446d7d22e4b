import { createHash } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { cut } from "../base/excerpt.ts";
import { readBytes, readText } from "../base/files.ts";
import { isInside, realPath } from "../base/paths.ts";
import { orNothing } from "../base/problem.ts";
import { type Outcome, quoted, runShell } from "../base/shell.ts";
import { writeText } from "../base/write.ts";
import { describeBlocked } from "../sandbox/blocked.ts";
import { confined } from "../sandbox/current.ts";
import { git, gitOrNothing } from "./git.ts";
import type { Repository } from "./repository.ts";

/** Where hook managers keep what their hooks run. */
const MANAGED = [".husky/pre-commit", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml"];

/** The user's git hooks. */
export interface Hooks {
  folder: string;
  /** Since git 2.54 a hook may be defined in the config, with no file. These are the lines of that config. */
  configured: string;
}

export async function readHooks({ root }: Repository): Promise<Hooks> {
  const [folder, configured = ""] = await Promise.all([
    git(root, ["rev-parse", "--git-path", "hooks"], { hooks: [] }),
    gitOrNothing(root, ["config", "--get-regexp", "^hook\\."]),
  ]);
  return { folder: resolve(root, folder), configured };
}

export const hasHook = (name: string, { folder, configured }: Hooks): boolean =>
  existsSync(join(folder, name)) || configured.split("\n").some((line) => line.endsWith(`.event ${name}`));

const textOf = (file: string): string => orNothing(() => readText(file)) ?? "";

/** git ignores a file that is not executable. */
const filesOf = ({ folder }: Hooks): string[] =>
  (orNothing(() => readdirSync(folder)) ?? [])
    .filter((name) => /^[a-z-]+$/.test(name))
    .map((name) => join(folder, name))
    .filter((file) => (statSync(file, { throwIfNoEntry: false })?.mode ?? 0) & 0o111);

/** The hooks that `git lfs install` writes run none of the project's code, and need the user's credentials. */
const isOfLfs = (file: string): boolean =>
  /^#!\/bin\/sh\ncommand -v git-lfs .*\ngit lfs [a-z-]+ "\$@"\n$/.test(textOf(file));

/** The folder with the project's own scripts. husky has every hook in .husky/_, and each runs its script in .husky. */
const scriptsOf = ({ folder }: Hooks): string => (basename(folder) === "_" ? dirname(folder) : folder);

/** Whether a push runs any of the project's code. */
export const hasOwnPrePush = (hooks: Hooks): boolean =>
  hasHook("pre-push", { ...hooks, folder: scriptsOf(hooks) }) && !isOfLfs(join(scriptsOf(hooks), "pre-push"));

/** With these variables, a hook that makes a scratch repository would change the user's. git does not need them. */
const WITHOUT_GITS_VARIABLES = "/usr/bin/env -u GIT_DIR -u GIT_WORK_TREE -u GIT_INDEX_FILE -u GIT_CONFIG_PARAMETERS";

/**
 * Gives `work` the arguments with which git runs each hook in the sandbox. git itself stays outside, so that it can
 * sign and push.
 */
export async function withConfinedHooks<T>(hooks: Hooks, work: (settings: string[]) => Promise<T>): Promise<T> {
  const files = filesOf(hooks);
  const commands = [...hooks.configured.matchAll(/^(hook\..+?\.command) (.*(?:\n(?!hook\.).*)*)/gm)];
  if (files.length + commands.length === 0) return work([]);
  const prefix = `${WITHOUT_GITS_VARIABLES} ${confined()?.sandbox?.prefix({ purpose: "hook" }) ?? ""}`;
  const folder = await mkdtemp(join(tmpdir(), "loopcraft-hooks-"));
  try {
    for (const file of files) {
      const script = `#!/bin/sh\nexec ${isOfLfs(file) ? "" : prefix} ${quoted(file)} "$@"\n`;
      writeText(join(folder, basename(file)), script, { mode: 0o755, flush: false });
    }
    const wrapped = commands.map(([, key, command]) => `${key}=${prefix} /bin/sh -c ${quoted(`${command} "$@"`)} sh`);
    return await work([`core.hooksPath=${folder}`, ...wrapped].flatMap((setting) => ["-c", setting]));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Whether one of these paths is a hook, a hook manager's config, or a file that a hook names. */
export function touchesHooks({ root }: Repository, hooks: Hooks, paths: string[]): boolean {
  const folder = scriptsOf(hooks);
  const scripts = filesOf(hooks).flatMap((file) => [file, join(folder, basename(file))]);
  const linked = scripts.map((file) => relative(root, realPath(file)));
  const named = [...scripts, ...MANAGED.map((path) => join(root, path))].map(textOf).join("\n") + hooks.configured;
  return (
    (scripts.length > 0 || hooks.configured !== "") &&
    paths.some(
      (path) => isInside(folder, join(root, path)) || [...MANAGED, ...linked].includes(path) || named.includes(path),
    )
  );
}

/** Whether the pre-commit hook, or what its manager runs, mentions a branch. */
export function asksForBranch({ root }: Repository, hooks: Hooks): boolean {
  const files = [join(hooks.folder, "pre-commit"), ...MANAGED.map((path) => join(root, path))];
  const text = files.map(textOf).join("\n") + hooks.configured;
  return hasHook("pre-commit", hooks) && /branch|symbolic-ref|abbrev-ref/i.test(text);
}

/** Changes when the pre-commit hook is edited, removed or switched off. */
export async function hookStamp(repository: Repository): Promise<string> {
  const { folder, configured } = await readHooks(repository);
  const hash = createHash("sha256").update(configured);
  for (const file of [join(folder, "pre-commit"), ...MANAGED].map((path) => resolve(repository.root, path)))
    hash
      .update(`${statSync(file, { throwIfNoEntry: false })?.mode}`)
      .update(readBytes(file, Number.POSITIVE_INFINITY) ?? "");
  return hash.digest("hex").slice(0, 16);
}

/** Matches the lines in which pre-commit, lint-staged, lefthook and test runners report a job that passed. */
const WENT_WELL =
  /\.{3}(\(no files to check\))?(Passed|Skipped)$|^\s*(\[(STARTED|COMPLETED|SUCCESS|SKIPPED|INFO)\]|[✔✓√]|ok \d|PASS )|\(skip\)/;

/** The output of a failed hook, without the lines about jobs that passed, and with what the sandbox has refused it. */
export function errorOfHook(said: string): string {
  const rest = said.split("\n").filter((line) => !WENT_WELL.test(line));
  const blocked = confined()?.sandbox?.blockedIn(said, { purpose: "hook" }) ?? [];
  return [rest.join("\n").trim() || said, ...blocked.map(describeBlocked)].join("\n");
}

/** Runs the user's hooks on a commit's message, with no commit. Returns the message as they leave it. */
export async function runMessageHooks(
  repository: Repository,
  message: string,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<{ outcome: Outcome; message: string; said: string }> {
  const { root: cwd, gitDir } = repository;
  const hooks = await readHooks(repository);
  // Before 2.36, git cannot run a hook by itself.
  const canRun =
    hasHook("commit-msg", hooks) && (await gitOrNothing(cwd, ["--list-cmds=builtins"]))?.split("\n").includes("hook");
  if (!canRun) return { outcome: "passed", message, said: "" };
  const file = join(gitDir, `LOOPCRAFT_EDITMSG_${process.pid}`);
  return withConfinedHooks(hooks, async (settings) => {
    const run = ["git", ...settings, "hook", "run", "--ignore-missing"].map(quoted).join(" ");
    const command = `${run} prepare-commit-msg -- ${quoted(file)} message && ${run} commit-msg -- ${quoted(file)}`;
    await writeFile(file, `${message}\n`);
    const { outcome, output } = await runShell(command, { cwd, signal, timeoutMs });
    return { outcome, message: textOf(file) || message, said: cut(errorOfHook(output), 1000) || "(nothing)" };
  }).finally(() => rm(file, { force: true }));
}

/** Tries the commit messages on the user's hooks for up to `timeMs`, and returns the first one that is refused. */
export async function refusalOfMessage(
  repository: Repository,
  messages: string[],
  timeMs: number,
  signal?: AbortSignal,
): Promise<{ message: string; said: string } | undefined> {
  if (!hasHook("commit-msg", await readHooks(repository))) return undefined;
  const end = Date.now() + timeMs;
  for (const message of messages) {
    const { outcome, said } = await runMessageHooks(repository, message, end - Date.now(), signal);
    if (outcome === "failed") return { message, said };
    if (outcome !== "passed" || Date.now() >= end) return undefined;
  }
  return undefined;
}
