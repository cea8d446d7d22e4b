import { useEffect, useMemo, useState } from "hono/jsx/dom";
import pLimit from "p-limit";
import { orNothing } from "../../base/problem.ts";
import type { Entry } from "../../loop/store/journal.ts";

/** The loop wrote each line as an `Entry`, so only a line that a crash cut short is expected to be wrong. */
function parse(line: string): Entry | undefined {
  const entry: Entry | undefined = orNothing(() => JSON.parse(line));
  return Array.isArray(entry?.states) && Array.isArray(entry.moves) ? entry : undefined;
}

/** The part of a loop's journal that has been fetched so far. A line that was cut short is skipped. */
class Journal {
  entries: Entry[] = [];
  private bytes = 0;
  private unfinished = "";
  private readonly decoder = new TextDecoder();

  constructor(private readonly url: string) {}

  async readTo(bytes: number): Promise<void> {
    if (bytes <= this.bytes) return;
    const response = await fetch(`${this.url}/${this.bytes}`);
    if (!response.ok) return;
    const chunk = await response.arrayBuffer();
    const lines = (this.unfinished + this.decoder.decode(chunk, { stream: true })).split("\n");
    const read = lines.map(parse);
    this.bytes += chunk.byteLength;
    // The last line may still be incomplete, so keep it for the next read.
    this.unfinished = read.at(-1) ? "" : (lines.at(-1) ?? "");
    this.entries = this.entries.concat(read.filter((entry) => entry !== undefined));
  }
}

/** The entries of the journal at `url`. Fetches more whenever `bytes` grows. */
export function useJournal(url: string, bytes: number, isLost: boolean): Entry[] {
  const journal = useMemo(() => new Journal(url), [url]);
  const inOrder = useMemo(() => pLimit(1), [url]);
  const [entries, setEntries] = useState(journal.entries);
  // `isLost` is a dependency, so that a failed read is repeated when the connection is back.
  useEffect(() => {
    const read = inOrder(() => journal.readTo(bytes));
    read.then(() => setEntries(journal.entries)).catch(() => {});
  }, [journal, bytes, isLost]);
  return entries;
}
