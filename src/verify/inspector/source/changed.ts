import type { Audit } from "../code/audit.ts";
import { isTestModule } from "../code/files.ts";
import type { Unit } from "../code/outline.ts";
import type { Edit } from "../edits.ts";
import { isSource } from "./functions.ts";

const testParts = (scope: Unit): Unit[] =>
  scope.children.flatMap((unit) => (unit.role?.kind === "test" || isTestModule(unit) ? [unit] : testParts(unit)));

/** A Rust file without its tests. */
function subjectOf(text = "", file?: Unit): string {
  const tests = file ? testParts(file) : [];
  const starts = [0, ...tests.map(({ node }) => node.end)];
  return starts
    .map((start, index) => text.slice(start, tests[index]?.node.at))
    .join("")
    .replace(/\s+/g, "");
}

/** The source files that changed, other than in their tests. */
export function changedSource(edits: Edit[], { files }: Audit): string[] {
  const byPath = (units: Unit[]): Map<string, Unit> => new Map(units.map((unit) => [unit.file.path, unit]));
  const before = byPath(files.old);
  const after = byPath(files.now);
  return edits
    .filter(({ path, old, now }) => isSource(path) && old !== now)
    .filter(
      ({ path, old, now }) =>
        !path.endsWith(".rs") || subjectOf(old, before.get(path)) !== subjectOf(now, after.get(path)),
    )
    .map(({ path }) => path);
}
