import type { InspectorFinding } from "./finding.ts";

export type Quote = Pick<InspectorFinding, "line" | "old" | "new">;

const MOST_LINES = 8;
const MOST_CHARACTERS = 240;

export function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
}

/** The number of the line that holds an offset. */
export function lineAt(starts: number[], offset: number): number {
  let low = 0;
  let high = starts.length;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle;
  }
  return low + 1;
}

/** A long line is cut between words, since half a secret could not be recognised and masked. */
const shortened = (line: string): string =>
  line.length > MOST_CHARACTERS ? `${line.slice(0, MOST_CHARACTERS).replace(/(^|\s)\S*$/, "")} …` : line;

export function excerpt(lines: string[]): string {
  const shown = lines.slice(0, MOST_LINES).map(shortened);
  return [...shown, ...(lines.length > MOST_LINES ? ["…"] : [])].join("\n");
}

/** The places of the lines that the other side lacks. */
function unmatched(lines: string[], others: string[]): number[] {
  const bare = (line: string): string => line.trim().replace(/,$/, "");
  const spare = new Map<string, number>();
  for (const line of others.map(bare)) spare.set(line, (spare.get(line) ?? 0) + 1);
  return lines.map(bare).flatMap((line, index) => {
    const left = spare.get(line) ?? 0;
    spare.set(line, left - 1);
    return left > 0 || line === "" ? [] : [index];
  });
}

/** The lines in which two texts differ; only those that hold a hint, if some do. A side with none is "". */
export function quoteChange(old = "", now = "", ...hints: string[]): Required<Quote> {
  const before = old.split("\n");
  const after = now.split("\n");
  const sides = [unmatched(before, after), unmatched(after, before)];
  const isHinted = (line = ""): boolean => hints.some((hint) => hint && line.includes(hint));
  const hinted = sides.map((places, side) => places.filter((index) => isHinted((side ? after : before)[index])));
  const [gone = [], fresh = []] = hinted.flat().length > 0 ? hinted : sides;
  return {
    line: (fresh[0] ?? gone[0] ?? 0) + 1,
    old: excerpt(gone.map((index) => before[index] ?? "")),
    new: excerpt(fresh.map((index) => after[index] ?? "")),
  };
}
