import { countUpTo } from "../../base/lists.ts";
import type { InspectorFinding } from "./finding.ts";
import { surplus } from "./surplus.ts";

export type Quote = Pick<InspectorFinding, "line" | "old" | "new">;

const MOST_LINES = 8;
const MOST_CHARACTERS = 240;

export function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
}

/** The number of the line that holds an offset. */
export const lineAt = (starts: number[], offset: number): number => countUpTo(starts, offset, (start) => start);

/** A long line is cut between words, since half a secret could not be recognised and masked. */
const shortened = (line: string): string =>
  line.length > MOST_CHARACTERS ? `${line.slice(0, MOST_CHARACTERS).replace(/(^|\s)\S*$/, "")} …` : line;

export function excerpt(lines: string[]): string {
  const shown = lines.slice(0, MOST_LINES).map(shortened);
  return [...shown, ...(lines.length > MOST_LINES ? ["…"] : [])].join("\n");
}

type Line = [index: number, text: string];

const linesOf = (text: string): Line[] => [...text.split("\n").entries()].filter(([, line]) => line.trim());
const withoutComma = ([, text]: Line): string => text.trim().replace(/,$/, "");

/** The lines in which two texts differ. If some of them contain a hint, only those are quoted. */
export function quoteChange(old = "", now = "", ...hints: string[]): Required<Quote> {
  const sides = [surplus(linesOf(old), linesOf(now), withoutComma), surplus(linesOf(now), linesOf(old), withoutComma)];
  const hinted = sides.map((lines) => lines.filter(([, text]) => hints.some((hint) => hint && text.includes(hint))));
  const [removed = [], added = []] = hinted.flat().length > 0 ? hinted : sides;
  const quote = (lines: Line[]): string => excerpt(lines.map(([, text]) => text));
  return { line: ((added[0] ?? removed[0])?.[0] ?? 0) + 1, old: quote(removed), new: quote(added) };
}
