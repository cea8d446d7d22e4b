import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path/posix";
import picomatch from "picomatch";
import { cut } from "../base/excerpt.ts";
import { FILES, inStore } from "../base/files.ts";
import { orNothing } from "../base/problem.ts";
import { lines } from "../base/text.ts";
import { type Check, toCheck } from "../checks/find.ts";
import { type Allowances, type Failure, judge, remember } from "../checks/ratchet.ts";
import { type CheckOptions, type CheckRun, runCheck } from "../checks/run.ts";
import type { Config } from "../config/config.ts";
import { inCheckTurn } from "../workspace/lock.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Results } from "./evidence.ts";

// Running a loop's checks, and holding their results against what is known.

export type Run = CheckRun & { log: string };

/** How to run a loop's checks. */
export interface Runner {
  workspace: Workspace;
  config: Config;
  /** By check, how long it took at the baseline. */
  ms: Record<string, number>;
  /** The commit that the work began from, for tools that read a diff. */
  since?: string;
  /** Names the logs. */
  label: string;
  signal: AbortSignal;
}

export const timeLimit = ({ config, ms }: Pick<Runner, "config" | "ms">, { name }: Check): number =>
  Math.max(config.checkTimeoutSeconds * 1000, 3 * (ms[name] ?? 0));

type Where = Pick<CheckOptions, "dir" | "env">;

function inWorkspace({ workspace, since }: Runner): Where {
  const { root, prefix, dir } = workspace.repository;
  const notes = workspace.record.facts.private.find((path) => path === prefix + FILES.architecture);
  return { dir, env: { LOOPCRAFT_BASE: since, LOOPCRAFT_PRIVATE: notes && join(root, notes) } };
}

export async function run(runner: Runner, check: Check, where: Where = inWorkspace(runner)): Promise<Run> {
  const { workspace, config, label, signal } = runner;
  const path = [
    "loops",
    workspace.loop,
    "logs",
    `${label}-${check.name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 40)}.log`,
  ];
  const logFile = inStore(workspace.dir, ...path);
  const result = await inCheckTurn(workspace.repository, config.concurrentChecks, signal, () =>
    runCheck(check, { ...where, timeoutMs: timeLimit(runner, check), signal, logFile }),
  );
  return { ...result, log: [FILES.store, ...path].join("/") };
}

export const resultsOf = (runs: Run[]): Results =>
  Object.fromEntries(runs.map((each) => [each.check.name, remember(each)]));

export function describeUnusable({ check, outcome, output }: Run): string {
  const what = {
    missing: 'was not found. Install it, or set "checks"',
    timeout: 'did not end in time. Raise "checkTimeoutSeconds", or set "checks"',
  }[outcome as string];
  const cause = what ?? 'fails already, and its results cannot be read test by test. Fix it, or set "checks"';
  return lines(`\`${check.command}\` ${cause} in ${FILES.config}.`, cut(output, 600));
}

/** Whether tests may vanish from a file: one that the plan `named`, from the project, or one of `paths`, from the root. */
export function mayChange(prefix: string, named: string[], paths: string[]): Allowances["mayChange"] {
  const fromRoot = paths.map((path) => relative(`/${prefix}`, `/${path}`));
  const all = [...named.map((path) => path.replace(/^\.\/|\/$/g, "")), ...fromRoot].filter(Boolean);
  const matches = picomatch(
    named.flatMap((path) => [path, `${path.replace(/\/$/, "")}/**`]),
    { dot: true },
  );
  const isInGoPackage = (path: string, folder: string): boolean => path.endsWith(".go") && dirname(path) === folder;
  return (file) =>
    file === undefined
      ? all.length > 0
      : matches(file) || all.some((path) => path === file || isInGoPackage(path, file));
}

/** Reads the project's files in `dir`. Where a runner names no file, no name counts as computed. */
export function isComputed(dir: string): Allowances["isComputed"] {
  const texts = new Map<string, string | undefined>();
  const read = (file: string): string | undefined => orNothing(() => readFileSync(join(dir, file), "utf8"));
  return ({ file, name }) => {
    if (file === undefined) return false;
    if (!texts.has(file)) texts.set(file, read(file));
    return texts.get(file)?.includes(name.split(/ > |::/).at(-1) ?? "") === false;
  };
}

export interface Task {
  /** Steps' own commands. */
  own: string[];
  checks: Check[];
  known: Results;
  allowances: Allowances;
  /** Whether the user has accepted a failure, so that the checks behind it are still run. */
  isAccepted(failure: Failure, check: Check): boolean;
}

/** A project's check is held against what it gave before. A step's own must pass, and test something. */
function failuresOf(result: Run, { own, checks, known, allowances }: Task): Failure[] {
  const { check, tests } = result;
  const isProjects = checks.includes(check);
  const tolerate = allowances.tolerate && !own.includes(check.command);
  const failures = judge(result, isProjects ? known[check.name] : undefined, { ...allowances, tolerate });
  const isIdle = !isProjects && failures.length === 0 && tests?.every(({ status }) => status === "skipped");
  const message = `\`${check.command}\` ran no test.`;
  return isIdle
    ? [{ check: check.name, kind: "incomplete", name: check.name, message, passedBefore: false }]
    : failures;
}

export interface Runs {
  runs: Run[];
  /** Those of the last run. */
  failures: Failure[];
  accepted: Failure[];
}

/** Runs the steps' own commands and then the project's checks, each once, up to the first that fails. */
export async function runChecks(runner: Runner, task: Task): Promise<Runs> {
  const apart = task.own.filter((command) => !task.checks.some((check) => check.command === command));
  const [runs, accepted]: [Run[], Failure[]] = [[], []];
  for (const check of [...apart.map((command) => toCheck("step", command)), ...task.checks]) {
    const result = await run(runner, check);
    const all = failuresOf(result, task);
    const failures = all.filter((failure) => !task.isAccepted(failure, check));
    runs.push(result);
    accepted.push(...all.filter((failure) => task.isAccepted(failure, check)));
    if (failures.length > 0) return { runs, failures, accepted };
  }
  return { runs, failures: [], accepted };
}
