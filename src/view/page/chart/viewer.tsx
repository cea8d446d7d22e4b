import { type FC, useLayoutEffect, useRef, useState } from "hono/jsx/dom";
import type { Atlas, Drawing } from "../../charts/drawing.ts";
import { type Camera, useCamera } from "./camera.ts";
import { Caption, Legend } from "./caption.tsx";
import { Diagram } from "./diagram.tsx";
import type { Marks } from "./marks.ts";

interface Props {
  atlas: Atlas;
  marks: Marks;
  hasJournal: boolean;
  /** When the marks are of, in words. */
  moment: string;
}

/** The views, besides the one that each group has. */
const OVERVIEW = "the overview";
const ALL = "all groups";

const drawingsIn = ({ overview, groups }: Atlas, view: string): Drawing[] =>
  view === OVERVIEW ? [overview] : groups.filter(({ id }) => view === ALL || view === id);

const Tools: FC<{ camera: Camera }> = ({ camera: { following, setFollowing, fit, zoom } }) => (
  <div class="chart-tools">
    <button type="button" aria-pressed={String(following)} onClick={() => setFollowing(!following)}>
      Follow
    </button>
    <button type="button" onClick={fit}>
      Fit
    </button>
    <button type="button" aria-label="Zoom out" onClick={() => zoom(0.8)}>
      −
    </button>
    <button type="button" aria-label="Zoom in" onClick={() => zoom(1.25)}>
      +
    </button>
  </div>
);

/** A box that was pressed is gone with its view. The focus goes to the frame, or back to the box of the group left. */
function useFocusAfter(view: string, { frame }: Camera): void {
  const before = useRef(view);
  useLayoutEffect(() => {
    const left = before.current;
    before.current = view;
    const isLost = document.activeElement === document.body || document.activeElement === frame.current;
    const box = frame.current?.querySelector<HTMLElement>(`.gridded [data-id="${left}"] button`);
    if (left !== view && isLost) (box ?? frame.current)?.focus({ preventScroll: true });
  }, [view]);
}

/** One chart: its overview, one group opened, or all of them. */
export const Viewer: FC<Props> = ({ atlas, marks, hasJournal, moment }) => {
  const [view, show] = useState(OVERVIEW);
  const camera = useCamera(view, marks.here);
  useFocusAfter(view, camera);
  return (
    <section class="chart-viewer" aria-label="Chart" onKeyDown={({ key }) => key === "Escape" && show(OVERVIEW)}>
      <header>
        <button type="button" aria-pressed={String(view === OVERVIEW)} onClick={() => show(OVERVIEW)}>
          Overview
        </button>
        <button type="button" aria-pressed={String(view === ALL)} onClick={() => show(view === ALL ? OVERVIEW : ALL)}>
          All guards
        </button>
        <Legend hasJournal={hasJournal} />
        <Tools camera={camera} />
      </header>
      <section
        class="chart-frame"
        aria-label="Diagram"
        tabindex={0}
        ref={camera.frame}
        onScroll={camera.onScroll}
        onPointerMove={camera.onPointerMove}
        onClickCapture={camera.onClickCapture}
      >
        <div class="sheets" style={{ zoom: String(camera.scale) }}>
          {drawingsIn(atlas, view).map((drawing) => (
            <div class="sheet" key={`${view} ${JSON.stringify(drawing)}`}>
              {!drawing.grid && (
                <h2>
                  {drawing.title} <small>{drawing.description}</small>
                </h2>
              )}
              <Diagram drawing={drawing} marks={marks} open={show} placed={camera.follow} />
            </div>
          ))}
        </div>
      </section>
      <Caption atlas={atlas} marks={marks} moment={moment} />
    </section>
  );
};
