import { shipped } from "../../base/package.ts";
import type { Check, Folder, Language } from "../../languages/language.ts";
import type { Reading, TestResult } from "../result.ts";

export type Environment = Record<string, string | undefined>;

/** What a check is about to be run with. */
export interface Probing {
  dir: string;
  /** The folder that the runners are asked to write their reports into. */
  reports: string;
  /** One of `nodeReporters()`. */
  nodeReporter: string;
  /** False for a lint or types check, which is judged by its exit code and its errors. */
  readsTests: boolean;
  env?: Environment;
  /** The test files to run, if not all. The probes get them in `LOOPCRAFT_ONLY`. */
  only?: string[];
  /** A runner may have stopped at a failure, and the check is now run again. */
  wasStopped?: boolean;
}

/** What a finished check leaves to be read. */
export interface Traces {
  dir: string;
  reports: string;
  /** When `reports` was created. */
  began: number;
  command: string;
  passed: boolean;
  lines: string[];
  /** The head and tail of `lines`. */
  output: string;
}

/** One test runner. To add a runner, write one of these and list it in `index.ts`. */
export interface Runner {
  /** Finds the runner in a project for which no language has found tests. */
  findChecks?(folder: Folder): Promise<Check[]>;
  /** How the runner's packages are installed, if no language says so. */
  setup?: Language["setup"];
  /** A program that a script of the same name in `probes/` wraps, to add flags and to narrow the run. */
  shim?: string;
  /** The variables that make the runner report each test, and run only some files. */
  variables?(probing: Probing, env: Environment): Environment;
  /** The folder in each module of a project where the runner leaves its JUnit reports, and the file that marks a module. */
  modules?: { manifest: RegExp; reports: string[] };
  /** The results in the check's output, for a runner that writes no report file. */
  read?(traces: Traces): Reading[];
  /** Returns a message if the runner ended before it had reported all its tests. */
  whyIncomplete?(traces: Traces, readings: Reading[]): string | undefined;
  /** Whether a failed run may have left tests out. The check is then run again, with `wasStopped`. */
  mayHaveStopped?(run: { output: string; tests?: TestResult[] }): boolean;
}

export const probePath = (name: string): string => shipped("src/checks/probes", name);

export const withFlags = (value: string | undefined, flags: string): string => `${value ?? ""} ${flags}`.trim();
