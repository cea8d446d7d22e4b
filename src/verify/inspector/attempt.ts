import type { TestResult } from "../../checks/result.ts";
import type { Config } from "../../config/config.ts";

/** A test as its runner names it. */
export type ReportedTest = Pick<TestResult, "name" | "file">;

/** An attempt at a step, as the inspector sees it. */
export interface Attempt {
  /** The git work tree's root. */
  root: string;
  /** The project's folder in the work tree: "" or "packages/api/". */
  prefix: string;
  /** The tree at the step's start. */
  base: string;
  /** The tree being judged. */
  tree: string;
  /** The user's own files. A test that is in `base` and not here was written by the loop. */
  origin: string;
  /** Earlier attempts. A test that failed in one of them must stay as it was then. */
  failed: { tree: string; tests: ReportedTest[] }[];
  /** The tests that failed at the last commit. A name that ends in "(outside any test)" stands for its whole file. */
  failing: ReportedTest[];
  /** Whether the checks report each test, so that they will show a test that no longer runs. */
  comparesTests?: boolean;
  /** The lint, type and coverage errors on which a check failed in an earlier attempt. `file` is relative to the project. */
  complaints: { file: string; line?: number; rule: string }[];
  /** Files, folders or globs, relative to the project, whose tests and settings the approved step may change. */
  changesTests: string[];
  /** The commands of the checks. */
  commands: string[];
  rules: Config["rules"];
  /** The values of the user's `.env`. */
  secrets?: string[];
  signal?: AbortSignal;
}

export const hasFailedTests = ({ failed }: Attempt): boolean => failed.some(({ tests }) => tests.length > 0);

/**
 * Whether the checks will notice if a changed setting drops a test. They compare with the last commit, so they would
 * not notice the loss of a new test that has failed in this step.
 */
export const checksNoticeLostTests = (attempt: Attempt): boolean =>
  Boolean(attempt.comparesTests) && !hasFailedTests(attempt);
