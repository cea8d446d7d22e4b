import { isBinary } from "../../git/diff.ts";
import type { Edit } from "./edits.ts";
import { isCode } from "./paths.ts";
import { surplus } from "./surplus.ts";

export interface Line {
  file: string;
  line: number;
  text: string;
  /** For a line that only moved: the file that it came from. */
  from?: string;
  /** Whether it equals a removed line, apart from formatting. */
  reformatted?: boolean;
}

const linesOf = (file: string, text?: string): Line[] =>
  (text === undefined || (isBinary(text) && !isCode(file)) ? [] : text.split("\n")).flatMap((each, index) =>
    each.trim() ? { file, line: index + 1, text: each } : [],
  );

const trimmed = ({ text }: Line): string => text.trim();
const squeezed = ({ text }: Line): string => text.replace(/[\s"';,]+/g, "");

/** The lines that a file did not have before, whatever their order and indentation. */
export function addedLines(edits: Edit[]): Line[] {
  const versions = edits.map(({ path, old, now }) => ({ old: linesOf(path, old), now: linesOf(path, now) }));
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
