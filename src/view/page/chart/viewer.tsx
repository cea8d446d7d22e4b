import { type FC, useLayoutEffect, useRef, useState } from "hono/jsx/dom";
import type { Atlas } from "../../charts/drawing.ts";
import { Caption, Legend } from "./caption.tsx";
import { Diagram } from "./diagram.tsx";
import type { Marks } from "./marks.ts";
import { TransitionTable } from "./table.tsx";

interface Props {
  atlas: Atlas;
  marks: Marks;
  hasJournal?: boolean;
  /** The time that the marks are for, as text. */
  moment: string;
}

/** A view is one of these two, or the id of a group. */
const OVERVIEW = "the overview";
const ALL = "all groups";

const MARGIN = 24;

/** The pressed button disappears with its view. So focus the box of the group that was closed, or else the frame. */
function useFocusAfter(view: string, frame: { current: HTMLElement | null }): void {
  const before = useRef(view);
  useLayoutEffect(() => {
    const closed = before.current;
    before.current = view;
    const isLost = document.activeElement === document.body || document.activeElement === frame.current;
    const box = frame.current?.querySelector<HTMLElement>(`.box[data-id="${closed}"] button`);
    if (closed !== view && isLost) (box ?? frame.current)?.focus({ preventScroll: true });
  }, [view]);
}

/** Scrolls the frame, and never the page, so that the current state is in it. */
function showCurrent(frame: HTMLElement): void {
  frame.scrollTo(0, 0);
  const current = frame.querySelector("[aria-current]")?.getBoundingClientRect();
  const { right, bottom } = frame.getBoundingClientRect();
  if (current) frame.scrollTo(current.right - right + MARGIN, current.bottom - bottom + MARGIN);
}

/** Shows a chart's overview, the table of one group, or the tables of all groups. */
export const Viewer: FC<Props> = ({ atlas, marks, hasJournal, moment }) => {
  const [view, show] = useState(OVERVIEW);
  const frame = useRef<HTMLElement>(null);
  const opened = atlas.groups.filter(({ id }) => view === ALL || view === id);
  useFocusAfter(view, frame);
  // A table that the user is reading stays where it is when the state changes.
  useLayoutEffect(() => showCurrent(frame.current as HTMLElement), [view, view === OVERVIEW && marks.here]);
  return (
    <section class="chart-viewer column" aria-label="Chart" onKeyDown={(e) => e.key === "Escape" && show(OVERVIEW)}>
      <header class="bar">
        <button type="button" aria-pressed={String(view === OVERVIEW)} onClick={() => show(OVERVIEW)}>
          Overview
        </button>
        <button type="button" aria-pressed={String(view === ALL)} onClick={() => show(view === ALL ? OVERVIEW : ALL)}>
          All transitions
        </button>
        <Legend hasJournal={hasJournal} />
      </header>
      <section class="chart-frame column" aria-label="Diagram" tabindex={0} ref={frame}>
        {view === OVERVIEW && <Diagram key={JSON.stringify(atlas.overview)} atlas={atlas} marks={marks} open={show} />}
        {opened.map((group) => (
          <TransitionTable key={group.id} atlas={atlas} group={group} marks={marks} open={show} />
        ))}
      </section>
      <Caption atlas={atlas} marks={marks} moment={moment} />
    </section>
  );
};
