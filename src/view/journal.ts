import { orNothing } from "../base/problem.ts";
import { revealed } from "../base/text.ts";
import type { Entry } from "../loop/store/journal.ts";

/** The loop wrote each line as an `Entry`, so only a line that a crash cut short is expected to be wrong. */
function parse(line: string): Entry | undefined {
  const entry: Entry | undefined = orNothing(() => JSON.parse(revealed(line)));
  return Array.isArray(entry?.states) && Array.isArray(entry.moves) ? entry : undefined;
}

/** Parses a journal piece by piece, in the server and in the browser. A line that was cut short is skipped. */
export class JournalReader {
  private unfinished = "";
  private readonly decoder = new TextDecoder();

  /** `position` is the byte of the file at which the next piece begins. */
  constructor(public position = 0) {}

  read(piece: ArrayBuffer): Entry[] {
    const lines = (this.unfinished + this.decoder.decode(piece, { stream: true })).split("\n");
    const entries = lines.map(parse);
    this.position += piece.byteLength;
    // The last line may still be incomplete, so keep it for the next piece.
    this.unfinished = entries.at(-1) ? "" : (lines.at(-1) ?? "");
    return entries.filter((entry) => entry !== undefined);
  }
}
