import { useEffect, useMemo, useState } from "hono/jsx/dom";
import pLimit from "p-limit";
import type { Entry } from "../../loop/store/journal.ts";

/** The loop wrote each line as an `Entry`, so only a line that a crash cut short is expected to be wrong. */
function parse(line: string): Entry | undefined {
  try {
    const entry: Entry = JSON.parse(line);
    return Array.isArray(entry.states) && Array.isArray(entry.moves) ? entry : undefined;
  } catch {
    return undefined;
  }
}

/** One loop's journal, as far as it has been fetched. A torn line is left out. */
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
    // The last line may be one that is being written.
    this.unfinished = read.at(-1) ? "" : (lines.at(-1) ?? "");
    this.entries = this.entries.concat(read.filter((entry) => entry !== undefined));
  }
}

/** The journal at this address, which has grown to `bytes`. */
export function useJournal(url: string, bytes: number, isLost: boolean): Entry[] {
  const journal = useMemo(() => new Journal(url), [url]);
  const inOrder = useMemo(() => pLimit(1), [url]);
  const [entries, setEntries] = useState(journal.entries);
  // A read that a lost connection cut short is made again when that is back.
  useEffect(() => {
    inOrder(() => journal.readTo(bytes)).then(
      () => setEntries(journal.entries),
      () => {},
    );
  }, [journal, bytes, isLost]);
  return entries;
}
