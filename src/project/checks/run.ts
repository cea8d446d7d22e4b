import { type Outcome, runShell } from "../shell.ts";
import type { Check } from "./find.ts";
import type { TestResult } from "./result.ts";

export type { TestResult };

export interface LintError {
  file: string;
  line?: number;
  rule: string;
  message: string;
}

export interface CheckRun {
  check: Check;
  outcome: Outcome;
  ms: number;
  output: string;
  /** Absent when they cannot be read: the exit code then decides. */
  tests?: TestResult[];
  /** Why the results cannot be whole. */
  incomplete?: string;
  /** Absent when they cannot be read. */
  lint?: LintError[];
}

export interface CheckOptions {
  dir: string;
  timeoutMs: number;
  signal?: AbortSignal;
  logFile?: string;
}

export async function runCheck(check: Check, { dir, ...options }: CheckOptions): Promise<CheckRun> {
  const { outcome, ms, output } = await runShell(check.command, { ...options, cwd: dir, env: { CI: "true" } });
  return { check, outcome, ms, output };
}
