/** A pattern that the user forbids in added lines. */
export interface Rule {
  pattern: string;
  message: string;
  /** Globs, from the project. */
  files?: string | string[];
}

/** A test as its runner names it. `file` is from the project. */
export interface ReportedTest {
  name: string;
  file?: string;
}

/** An attempt at a step, as the inspector sees it. */
export interface Attempt {
  /** The git work tree's root. */
  root: string;
  /** The project's folder inside it: "" or "packages/api/". */
  prefix: string;
  /** The tree at the step's start. */
  base: string;
  /** The tree being judged. */
  tree: string;
  /** The tree of what is the user's. Tests in `base` and not here were written by the loop. */
  origin: string;
  /** Earlier attempts. A test that failed in one is protected as it stood there. */
  failed: { tree: string; tests: ReportedTest[] }[];
  /** The tests that failed at the last commit. A name that ends in "(outside any test)" stands for its whole file. */
  failing: ReportedTest[];
  /** The lint, type and coverage errors on which a check failed in an earlier attempt. `file` is from the project. */
  complaints: { file: string; line?: number; rule: string }[];
  /** Files, folders or globs, from the project, whose tests and settings the approved step may change. */
  changesTests: string[];
  /** The commands of the checks. */
  commands: string[];
  rules: Rule[];
  /** The values of the user's `.env`. */
  secrets?: string[];
  signal?: AbortSignal;
}
