import { grouped } from "../../../base/grouped.ts";
import { statements } from "../code/blocks.ts";
import { field, type Syntax, spelled } from "../code/syntax.ts";
import type { Edit } from "../edits.ts";
import type { InspectorFinding } from "../finding.ts";
import type { Line } from "../lines.ts";
import { excerpt, lineAt, lineStarts } from "../quote.ts";
import { findAll, isFunction, isInTests, isSource, parseSource } from "./functions.ts";

/** A changed source file, with what the step wrote in it. */
export interface Written {
  path: string;
  old: string;
  text: string;
  /** The functions that have a new line. */
  functions: Syntax[];
  /** The values of its top-level constants. */
  constants: Map<string, Syntax | undefined>;
  /** Whether any of a node's lines is new. */
  isNew(node: Syntax): boolean;
  placeOf(node: Syntax): Pick<InspectorFinding, "file" | "line" | "new">;
}

const constantsOf = (root: Syntax | undefined): Written["constants"] =>
  new Map(
    (root ? statements(root) : []).map((each) => [
      spelled(field(each, "name") ?? field(each, "left")),
      field(each, "value") ?? field(each, "right"),
    ]),
  );

async function written({ path, old = "", now: text = "" }: Edit, added: Line[]): Promise<Written> {
  const starts = lineStarts(text);
  const fresh = added.map(({ line }) => line);
  // `lineAt` also counts the new lines up to a given one, since they are in order.
  const upTo = (line: number): number => (line < (fresh[0] ?? 0) ? 0 : lineAt(fresh, line));
  const isNew = ({ at, end }: Syntax): boolean => upTo(lineAt(starts, end - 1)) > upTo(lineAt(starts, at) - 1);
  const root = await parseSource(path, text);
  const functions = findAll(root, isFunction).filter((node) => isNew(node) && !isInTests(node));
  const placeOf: Written["placeOf"] = ({ at, end }) => ({
    file: path,
    line: lineAt(starts, at),
    new: excerpt(text.slice(at, end).split("\n")),
  });
  return { path, old, text, functions, constants: constantsOf(root), isNew, placeOf };
}

/** One file at a time, so that one syntax tree is alive. */
export async function* writtenSource(edits: Edit[], lines: Line[]): AsyncGenerator<Written> {
  const byFile = grouped(lines, ({ file, from }) => (from ? undefined : file));
  for (const edit of edits) {
    const added = byFile.get(edit.path);
    if (added && isSource(edit.path)) yield await written(edit, added);
  }
}
