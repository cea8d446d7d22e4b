import { posix } from "node:path";
import { OUTSIDE } from "../../checks/result.ts";
import type { ReportedTest } from "./attempt.ts";
import type { TestRef } from "./finding.ts";

/** Whether a runner's name for a test, with its suites, subtests and parameters, is that of this test. */
export function isCalled({ name, file }: TestRef, printed: string): boolean {
  if (name === "") return true;
  const pieces = name.split(/%[a-z#]|\$\{[^}]*\}|\$[\w.]+|`/);
  if (!pieces.every((piece) => printed.includes(piece))) return false;
  const quoted = pieces.map((piece) => piece.replace(/[^\w\s]/g, "\\$&"));
  const tail = /\.(py|rs|go)$/.test(file) ? "($|[[/ ]|::)" : "($| > )";
  return new RegExp(`(^|[\\s:./>])${quoted.join(".*")}${tail}`, "s").test(printed);
}

const folderOf = (path: string, prefix: string): string => posix.dirname(path.slice(prefix.length));

/** Go names a package's folder, and Cargo a target, whose unit tests may be in any file. */
function mayBeIn(path: string, prefix: string, { file }: ReportedTest): boolean {
  if (!file || path === prefix + file) return true;
  return path.endsWith(".go") ? folderOf(path, prefix) === file : path.endsWith(".rs");
}

export const isAmong = (test: TestRef, reported: ReportedTest[], prefix: string): boolean =>
  reported.some((each) => mayBeIn(test.file, prefix, each) && isCalled(test, each.name));

/** Whether a file failed as a whole. A crate that does not compile is reported with no file. */
export const failedWhole = (path: string, reported: ReportedTest[], prefix: string): boolean =>
  reported.some(
    (each) => each.name.endsWith(OUTSIDE) && (each.file ? mayBeIn(path, prefix, each) : path.endsWith(".rs")),
  );
