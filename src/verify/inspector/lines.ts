import { isBinary } from "../../git/diff.ts";
import type { Edit } from "./edits.ts";
import { isCode } from "./paths.ts";
import { surplus } from "./surplus.ts";

export interface Line {
  /** The changed file, and its path. */
  edit: Edit;
  file: string;
  line: number;
  text: string;
  /** For a line that only moved: the file that it came from. */
  from?: string;
  /** Whether it equals a removed line, apart from formatting. */
  reformatted?: boolean;
}

function linesOf(edit: Edit, whole = ""): Line[] {
  if (isBinary(whole) && !isCode(edit.path)) return [];
  return whole
    .split("\n")
    .flatMap((text, index) => (text.trim() ? { edit, file: edit.path, line: index + 1, text } : []));
}

const trimmed = ({ text }: Line): string => text.trim();
const squeezed = ({ text }: Line): string => text.replace(/[\s"';,]+/g, "");

/** The lines that a file did not have before, whatever their order and indentation. */
export function addedLines(edits: Edit[]): Line[] {
  const versions = edits.map((edit) => ({ old: linesOf(edit, edit.old), now: linesOf(edit, edit.now) }));
  const removed = versions.flatMap(({ old, now }) => surplus(old, now, trimmed));
  const sources = new Map(removed.map((line) => [trimmed(line), line.file]));
  const shapes = new Set(removed.map(squeezed));
  return versions
    .flatMap(({ old, now }) => surplus(now, old, trimmed))
    .map((line) => ({
      ...line,
      from: sources.get(trimmed(line)),
      reformatted: shapes.size > 0 && shapes.has(squeezed(line)),
    }));
}
