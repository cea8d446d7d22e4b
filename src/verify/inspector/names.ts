// Matches a test in the source with the name and file that its runner reports.
import { posix } from "node:path";
import { OUTSIDE } from "../../checks/result.ts";
import { languageOf, reportedAs } from "../../languages/index.ts";
import type { TestRef } from "../evidence.ts";
import type { Attempt, ReportedTest } from "./attempt.ts";
import type { TestItem } from "./tests/items.ts";

/** `printed` is a runner's name for a test, which may include suites, subtests and parameters. */
export function isCalled({ name, file }: TestRef, printed: string): boolean {
  if (name === "") return true;
  const pieces = name.split(/%[a-z#]|\$\{[^}]*\}|\$[\w.]+|`/);
  if (!pieces.every((piece) => printed.includes(piece))) return false;
  const escaped = pieces.map((piece) => piece.replace(/[^\w\s]/g, "\\$&"));
  const after = languageOf(file)?.tests.namedByString ? "($| > )" : "($|[[(/ ]|::)";
  return new RegExp(`(^|[\\s:./>])${escaped.join(".*")}${after}`, "s").test(printed);
}

function mayBeIn(path: string, prefix: string, { file }: ReportedTest): boolean {
  if (!file || path === prefix + file || reportedAs(path) === "target") return true;
  return reportedAs(path) === "folder" && posix.dirname(path.slice(prefix.length)) === file;
}

export const isAmong = (test: TestRef, reported: ReportedTest[], prefix: string): boolean =>
  reported.some((each) => mayBeIn(test.file, prefix, each) && isCalled(test, each.name));

/** Whether a test failed at the last commit, alone or with its whole file. */
export function isFailing({ failing, prefix }: Attempt, { kind, path, name, title }: TestItem): boolean {
  // A build target that does not compile is reported with no file.
  const failedWhole = (each: ReportedTest): boolean =>
    each.name.endsWith(OUTSIDE) && (each.file ? mayBeIn(path, prefix, each) : reportedAs(path) === "target");
  if (failing.some(failedWhole)) return true;
  if (kind === "test") return isAmong({ file: path, name, title }, failing, prefix);
  return kind === "assertion" && failing.some((each) => path === prefix + each.name);
}
