// Source that only looks finished: stubs, and code that answers a test's own inputs.
import { grouped } from "../../../base/grouped.ts";
import { countUpTo } from "../../../base/lists.ts";
import { languageOf } from "../../../languages/index.ts";
import { parseSource } from "../../../languages/parse.ts";
import { ancestors, findAll } from "../../../languages/syntax.ts";
import type { Attempt } from "../attempt.ts";
import type { Edit } from "../edits.ts";
import type { InspectorFinding } from "../finding.ts";
import type { Line } from "../lines.ts";
import { isSource } from "../paths.ts";
import { excerpt, lineAt, lineStarts } from "../quote.ts";
import { callName, isFunction, type SourceFile } from "./functions.ts";
import { answeringTests, type SpecialCase, specialCasesIn } from "./special-cases.ts";
import { stubs } from "./stubs.ts";

async function read({ path, old = "", now = "" }: Edit, added: Line[]): Promise<SourceFile | undefined> {
  const root = await parseSource(path, now);
  const starts = lineStarts(now);
  const addedUpTo = (last: number): number => countUpTo(added, last, ({ line }) => line);
  const isNew: SourceFile["isNew"] = ({ at, end }) =>
    addedUpTo(lineAt(starts, end - 1)) > addedUpTo(lineAt(starts, at) - 1);
  const quote: SourceFile["quote"] = ({ at, end }) => ({
    file: path,
    line: lineAt(starts, at),
    new: excerpt(now.slice(at, end).split("\n")),
  });
  return root && { path, old, now, root, isNew, quote };
}

export async function unfinishedCode(attempt: Attempt, edits: Edit[], lines: Line[]): Promise<InspectorFinding[]> {
  const byFile = grouped(lines, ({ file, from }) => (from ? undefined : file));
  const findings: InspectorFinding[][] = [];
  const cases: SpecialCase[][] = [];
  for (const edit of edits.filter(({ path }) => byFile.has(path) && isSource(path))) {
    attempt.signal?.throwIfAborted();
    const file = await read(edit, byFile.get(edit.path) ?? []);
    if (!file) continue;
    const inline = languageOf(edit.path)?.tests.inline;
    const functions = findAll(file.root, isFunction).filter(
      (node) => file.isNew(node) && callName(node) && !(inline && ancestors(node).some(inline.isTest)),
    );
    findings.push(await stubs(attempt, file, functions));
    cases.push(specialCasesIn(file, functions));
  }
  return [...findings.flat(), ...(await answeringTests(attempt, cases.flat()))];
}
