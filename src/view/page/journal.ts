import { useEffect, useMemo, useState } from "hono/jsx/dom";
import pLimit from "p-limit";
import type { Entry } from "../../loop/store/journal.ts";
import { JournalReader } from "../journal.ts";
import type { LoopDetails } from "../review/review.ts";

/** A process that was killed wrote no last entry. This adds the pause that the next OpenCode will record. */
function withCrash(entries: Entry[], loop: LoopDetails | undefined): Entry[] {
  const last = entries.at(-1);
  if (loop?.reason?.code !== "restart" || !last || last.phase === "paused") return entries;
  const { states, phase, reason } = loop;
  const { at, step, attempt, actions, costUsd } = last;
  const moves: Entry["moves"] = [
    ["running", "pausing"],
    ["pausing", "paused"],
  ];
  const pause = { event: "restart", moves, guards: ["", ""], states, phase, reason: reason.message };
  return [...entries, { at, step, attempt, actions, costUsd, ...pause }];
}

/** The entries of the journal at `url`. Fetches more whenever the journal grows. */
export function useJournal(url: string, loop: LoopDetails | undefined, isLost: boolean): Entry[] {
  const reader = useMemo(() => new JournalReader(), [url]);
  const inOrder = useMemo(() => pLimit(1), [url]);
  const [entries, setEntries] = useState<Entry[]>([]);
  async function readOn(): Promise<void> {
    if (!loop || loop.journalBytes <= reader.position) return;
    const response = await fetch(`${url}/${reader.position}`);
    const more = response.ok ? reader.read(await response.arrayBuffer()) : [];
    setEntries((earlier) => earlier.concat(more));
  }
  // `isLost` is a dependency, so that a failed read is repeated when the connection is back.
  useEffect(() => void inOrder(readOn).catch(() => {}), [loop?.journalBytes, isLost]);
  return useMemo(() => withCrash(entries, loop), [entries, loop?.reason?.code]);
}
