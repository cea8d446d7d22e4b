export interface TestResult {
  /** An id that is unique in the run, and the same in the next run. */
  id: string;
  /** The test's name with its suites, but without its file. */
  name: string;
  /** Relative to the project. For Go it is the package's folder. */
  file?: string;
  status: "passed" | "failed" | "skipped";
  message?: string;
}

export const hasPassed = ({ status }: Pick<TestResult, "status">): boolean => status === "passed";
export const hasFailed = ({ status }: Pick<TestResult, "status">): boolean => status === "failed";

/** What one runner has reported, before its paths and messages are tidied. */
export interface Reading {
  tests: Omit<TestResult, "id">[];
  incomplete?: string;
}

/** Ends the name of a result that stands for a whole file, package or suite: it did not load, or its hook failed. */
export const OUTSIDE = "(outside any test)";

/** The reading of a runner that ran no test, because the code did not compile or load. */
export const failedToLoad = (message: string): Reading => ({ tests: [{ name: OUTSIDE, status: "failed", message }] });

export const endedEarly = (what: string): string => `${what} ended before it had reported all its tests`;
