import { type FC, useMemo } from "hono/jsx/dom";
import type { Entry } from "../../../loop/store/journal.ts";
import type { Atlas } from "../../charts/drawing.ts";
import { when } from "../format.ts";
import { usePolled } from "../poll.ts";
import { addressOf } from "../route.ts";
import { marksOf } from "./marks.ts";
import { Viewer } from "./viewer.tsx";

interface Props {
  name: string;
  /** The active states now, outermost first. */
  states: string[];
  entries: Entry[];
  /** The index of a past entry, to show that moment. */
  picked?: number;
}

/** The loop's chart, now or at the picked moment. */
export const LoopChart: FC<Props> = ({ name, states, entries, picked }) => {
  const atlas = usePolled<Atlas>(`${addressOf(name)}/chart`);
  const past = picked === undefined ? undefined : entries[picked];
  const marks = useMemo(
    () => marksOf(atlas?.edges ?? [], past?.states ?? states, entries.slice(0, (picked ?? entries.length) + 1)),
    [atlas, states.join(), entries, picked],
  );
  if (!atlas) return <div class="chart-viewer" />;
  return <Viewer atlas={atlas} marks={marks} hasJournal moment={past ? `At ${when(past.at)}` : "Now"} />;
};
