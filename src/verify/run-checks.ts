import { readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { cut } from "../base/excerpt.ts";
import { FILES, inStore } from "../base/files.ts";
import { orNothing } from "../base/problem.ts";
import { lines } from "../base/text.ts";
import { type Allowances, type Failure, toEarlierResult } from "../checks/failures.ts";
import { type Check, toCheck } from "../checks/find.ts";
import { type CheckOptions, type CheckRun, runCheck } from "../checks/run.ts";
import type { Config } from "../config/config.ts";
import { reportedAs } from "../languages/index.ts";
import type { Exec } from "../sandbox/sandbox.ts";
import { inCheckTurn } from "../workspace/lock.ts";
import { ownPythonPath } from "../workspace/python-path.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Finding, Results } from "./evidence.ts";
import { isAmong, isCalled } from "./inspector/names.ts";
import { isNamedAsTest, matcher } from "./inspector/paths.ts";
import { maskedJson } from "./secrets.ts";
import type { Change, Tools } from "./stage.ts";

// Running a loop's checks, with a log of each.

export type LoggedRun = CheckRun & { log: string };

export interface RunContext {
  workspace: Workspace;
  exec: Exec;
  config: Config;
  /** By check, how long it took at the baseline. */
  ms: Record<string, number>;
  /** The name of the log files. */
  label: string;
  signal: AbortSignal;
}

export const runContextFor = ({ config, checkPlan, label }: Change, tools: Tools, signal: AbortSignal): RunContext => ({
  ...tools,
  config,
  ms: checkPlan.ms,
  label,
  signal,
});

export const timeLimit = ({ config, ms }: Pick<RunContext, "config" | "ms">, { name }: Pick<Check, "name">): number =>
  Math.max(config.checkTimeoutSeconds * 1000, 3 * (ms[name] ?? 0));

/** The folder that a command runs in, and the variables that it needs there. */
export type Folder = Pick<CheckOptions, "dir" | "env">;

function workTreeOf({ repository: { root, prefix, dir }, record, background }: Workspace): Folder {
  const notes = record.facts.private.find((path) => path === prefix + FILES.architecture);
  return { dir, env: { LOOPCRAFT_PRIVATE: notes && join(root, notes), ...(background && ownPythonPath(dir)) } };
}

/** Runs `work` where the change's files are: in the work tree, or else in a copy that was set up on that very tree. */
export function inFolderOf<T>(
  { workTree, tree, commit = tree }: Pick<Change, "workTree" | "tree" | "commit">,
  { workspace, config, signal }: RunContext,
  work: (folder: Folder) => Promise<T>,
): Promise<T> {
  if (workTree) return work(workTreeOf(workspace));
  const copy = workspace.copyFor(config);
  return copy.use(commit, (dir, { env }) => work({ dir, env }), signal, { fresh: copy.installed?.tree !== commit });
}

/** Runs a command with a log file, when no other loop of the repository is running its checks. */
export async function withLog<T>(
  { workspace, config, label, signal }: RunContext,
  name: string,
  run: (logFile: string) => Promise<T>,
): Promise<T & { log: string }> {
  const path = ["loops", workspace.loop, "logs", `${label}-${name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 40)}.log`];
  const logFile = inStore(workspace.dir, ...path);
  const result = await inCheckTurn(workspace.repository, config.concurrentChecks, signal, () => run(logFile));
  // The user reads a background loop's messages in their checkout, where a path from the worktree leads nowhere.
  return { ...result, log: workspace.background ? logFile : [FILES.store, ...path].join("/") };
}

export async function runLogged(
  context: RunContext,
  check: Check,
  folder = workTreeOf(context.workspace),
): Promise<LoggedRun> {
  const { workspace, exec, signal } = context;
  const timeoutMs = timeLimit(context, check);
  const run = await withLog(context, check.name, (logFile) =>
    runCheck(check, { ...folder, exec, timeoutMs, signal, logFile }),
  );
  // The names of tests and the linter's errors are stored, and they come from reports, not from the masked output.
  const { tests, lint, incomplete } = run;
  return { ...run, ...JSON.parse(await maskedJson({ tests, lint, incomplete }, workspace)) };
}

export async function runEach(context: RunContext, checks: Check[], folder?: Folder): Promise<LoggedRun[]> {
  const runs: LoggedRun[] = [];
  for (const check of checks) runs.push(await runLogged(context, check, folder));
  return runs;
}

/** The steps' own commands as checks, except those that the project runs anyway. */
export const stepChecks = (own: string[], checks: Check[]): Check[] =>
  own
    .filter((command) => !checks.some((check) => check.command === command))
    .map((command, index) => toCheck(index === 0 ? "step" : `step-${index + 1}`, command));

export const resultsOf = (runs: CheckRun[]): Results =>
  Object.fromEntries(runs.map((each) => [each.check.name, toEarlierResult(each)]));

/** Names a failure in the same way on any tree. A test is the same test whichever check runs it. */
export function failureId({ kind, check, file, name, message }: Failure): string {
  if (name === check) return `the check "${check}"${kind === "exit" ? "" : ` (${kind})`}`;
  return [file, name, kind === "lint" && message, kind === "gone" && "(not run)"].filter(Boolean).join(" ");
}

export const asRefusal = ({ check, name, ...rest }: Failure, key?: string): Finding => ({
  ...rest,
  source: check,
  name: name === check ? "" : name,
  strength: "refusal",
  key,
});

export function describeUnusable({ check, outcome, output }: CheckRun): string {
  const what = {
    missing: 'was not found. Install it, or set "checks"',
    timeout: 'did not end in time. Raise "checkTimeoutSeconds", or set "checks"',
  }[outcome as string];
  const cause = what ?? 'fails already, and its results cannot be read test by test. Fix it, or set "checks"';
  return lines(`\`${check.command}\` ${cause} in ${FILES.config}.`, cut(output, 600));
}

/** Tests may vanish from the files that the plan has `named`, from the project's folder, and from `paths`, from the root. */
export function mayChange(prefix: string, named: string[], paths: string[]): Allowances["mayChange"] {
  const isNamed = matcher(prefix, named);
  // Go names a test's package, which is a folder, and not its file.
  const folders = [...named.map((path) => join(prefix, path)), ...paths].flatMap((path) =>
    reportedAs(path) === "folder" ? dirname(path) : [],
  );
  return (file) => {
    if (file === undefined) return named.length + paths.length > 0;
    const path = join(prefix, file, ".");
    return isNamed(path) || paths.includes(path) || folders.includes(path);
  };
}

/** A test's name is computed if its file in `dir` does not contain it. A test with no file is never computed. */
export function isComputed(dir: string): Allowances["isComputed"] {
  const texts = new Map<string, string | undefined>();
  const read = (file: string): string | undefined => orNothing(() => readFileSync(join(dir, file), "utf8"));
  return ({ file, name }) => {
    if (file === undefined) return false;
    if (!texts.has(file)) texts.set(file, read(file));
    const followers = texts
      .get(file)
      ?.split(name.split(/ > |::/).at(-1) ?? "")
      .slice(1);
    // The beginning of a longer title is not this test's name.
    return followers?.every((text) => /^ ?\w/.test(text)) ?? false;
  };
}

/** A test that a helper defines is reported with the file that calls the helper. */
export function wasRenamed({ evidence, prefix }: Change): Allowances["wasRenamed"] {
  const renamed = evidence.flatMap(({ renamedTests = [] }) => renamedTests);
  return (test) =>
    renamed.some((old) => (isNamedAsTest(old.file) ? isAmong(old, [test], prefix) : isCalled(old, test.name)));
}
