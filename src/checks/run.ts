import { mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cut } from "../base/excerpt.ts";
import { OUTPUT_LIMIT, type Outcome, runShell } from "../base/shell.ts";
import type { Exec } from "../sandbox/sandbox.ts";
import { linksOf } from "./chain.ts";
import type { Check } from "./find.ts";
import { type Environment, probeEnvironment } from "./probes.ts";
import { readTests } from "./readers/all.ts";
import { type LintError, readLint } from "./readers/lint.ts";
import { hasFailed, type TestResult } from "./result.ts";
import { goText } from "./runners/go.ts";
import { RUNNERS } from "./runners/index.ts";
import { NODE_REFUSES, nodeReporters } from "./runners/node.ts";
import type { Probing, Traces } from "./runners/runner.ts";
import { projectPath, tidy, withoutDir } from "./tidy.ts";
import { Transcript } from "./transcript.ts";

export interface CheckRun {
  check: Check;
  outcome: Outcome;
  ms: number;
  output: string;
  /** Absent if the results of single tests cannot be read. The exit code then decides. */
  tests?: TestResult[];
  /** How many test runners have reported. For `a && b` this is 1 while `a` fails. */
  runners?: number;
  /** Why some results are missing, if any are. */
  incomplete?: string;
  /** Absent if the linter's errors cannot be read. */
  lint?: LintError[];
}

export interface CheckOptions {
  exec?: Exec;
  dir: string;
  timeoutMs: number;
  signal?: AbortSignal;
  logFile?: string;
  /** Variables to add to this process's. */
  env?: Environment;
  /** The test files that matter, as real and absolute paths. A runner that cannot be narrowed runs the others too. */
  only?: string[];
}

type ProbedOptions = CheckOptions & Pick<Probing, "nodeReporter" | "wasStopped">;

/** How make, npm and Python report a missing command. The shell does that with exit code 127. */
const NOT_FOUND = /^make.*Error 127$|^npm (error|ERR!) Missing script|: No module named pytest$/m;

export async function runCheck(check: Check, options: CheckOptions): Promise<CheckRun> {
  // Runners print real paths.
  const dir = realpathSync.native(options.dir);
  const [usual = "", ...others] = nodeReporters();
  const probing = { ...options, dir, nodeReporter: usual };
  let run = await runWithReporters(check, probing);
  for (const nodeReporter of others) {
    if (run.outcome === "failed" && NODE_REFUSES.test(run.output))
      run = await runWithReporters(check, { ...probing, nodeReporter });
  }
  if (run.outcome === "failed" && RUNNERS.some((runner) => runner.mayHaveStopped?.(run)))
    run = await withoutStopping(run, probing);
  const missing = run.outcome === "failed" && !run.tests && NOT_FOUND.test(run.output);
  if (missing) return { ...run, outcome: "missing" };
  return run.lint?.length ? withWholeChain(run, probing) : run;
}

/** An old failure would hide every later test. If the runner cannot be made to go on, none of its results are used. */
async function withoutStopping(run: CheckRun, options: ProbedOptions): Promise<CheckRun> {
  const again = await runWithReporters(run.check, { ...options, wasStopped: true });
  return again.tests ? again : { ...run, tests: undefined };
}

/** In `eslint . && tsc`, an old error of ESLint's would hide every new one of tsc's. So each command runs by itself. */
async function withWholeChain(run: CheckRun, options: ProbedOptions): Promise<CheckRun> {
  const runs: CheckRun[] = [];
  for (const command of linksOf(run.check.command, options.dir))
    runs.push(await runWithReporters({ ...run.check, command }, { ...options, logFile: undefined }));
  const failed = runs.filter(({ outcome }) => outcome !== "passed");
  // A program may be found only through the package manager, as with Yarn's Plug'n'Play.
  if (failed.length === 0 || failed.some(({ outcome }) => outcome === "missing")) return run;
  return {
    ...run,
    ms: runs.reduce((sum, { ms }) => sum + ms, run.ms),
    output: cut(failed.map(({ output }) => output).join("\n"), OUTPUT_LIMIT),
    lint: failed.every(({ lint }) => lint) ? failed.flatMap(({ lint = [] }) => lint) : undefined,
  };
}

async function runWithReporters(check: Check, { exec = runShell, dir, ...options }: ProbedOptions): Promise<CheckRun> {
  const reports = mkdtempSync(join(tmpdir(), "loopcraft-"));
  try {
    // The start time is read from the file system, since its clock lags the process's.
    const began = statSync(reports).mtimeMs;
    const transcript = new Transcript();
    const readsTests = check.kind !== "lint" && check.kind !== "types";
    const env = probeEnvironment({ ...options, dir, reports, readsTests });
    const onLine = (line: string): void => transcript.add(line);
    const { outcome, ms, output } = await exec(check.command, {
      ...options,
      cwd: dir,
      env,
      onLine,
      writable: [reports],
    });
    const { lines } = transcript;
    const traces = { dir, reports, began, command: check.command, passed: outcome === "passed", lines, output };
    const results = outcome === "timeout" ? {} : await (readsTests ? testsOf : lintOf)(traces, transcript);
    const shown = /^\{"Time":/m.test(output) ? cut(goText(lines), OUTPUT_LIMIT) : output;
    return { check, outcome, ms, output: withoutDir(shown, dir), ...results };
  } finally {
    rmSync(reports, { recursive: true, force: true });
  }
}

async function testsOf(traces: Traces, transcript: Transcript): Promise<Partial<CheckRun>> {
  const readings = await readTests(traces);
  const incomplete = transcript.incomplete ?? readings.find((reading) => reading.incomplete)?.incomplete;
  // A name that begins with a dot is a probe's own folder.
  const runners = readdirSync(traces.reports).filter((name) => !name.startsWith(".")).length;
  const tests = readings.flatMap((reading) => reading.tests);
  return {
    ...(readings.length > 0 && { tests: tidy(tests, traces.dir), runners }),
    // A runner that is told to go on after a failure may exit with 0.
    ...(tests.some(hasFailed) && { outcome: "failed" }),
    ...(incomplete && { incomplete: withoutDir(incomplete, traces.dir) }),
  };
}

function lintOf({ passed, lines, dir }: Traces, transcript: Transcript): Pick<CheckRun, "lint"> {
  if (passed) return { lint: [] };
  const errors = transcript.isCut ? undefined : readLint(lines.join("\n"));
  return errors ? { lint: errors.map((error) => ({ ...error, file: projectPath(error.file, dir) })) } : {};
}
