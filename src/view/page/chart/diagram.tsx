import { type FC, useEffect, useRef, useState } from "hono/jsx/dom";
import type { Arrow, Atlas, Box } from "../../charts/drawing.ts";
import { type Point, type Route, routesInGrid } from "./grid.ts";
import { type Marks, markOfEdges, markOfStates, sideExitOf } from "./marks.ts";

export interface Props {
  atlas: Atlas;
  marks: Marks;
  open(group: string): void;
}

/** The radius of an arrow's corners, and the length of its head. */
const STEP = 8;

/** The point that is one step from `from` towards `to`. Each part of an arrow is horizontal or vertical. */
const towards = (from: Point, to: Point): string =>
  `${from.x + STEP * Math.sign(to.x - from.x)},${from.y + STEP * Math.sign(to.y - from.y)}`;

/** One point's part of an SVG path with round corners. The path ends where the arrow's head begins. */
function segmentOf(point: Point, index: number, points: Point[]): string {
  const before = points[index - 1];
  const after = points[index + 1];
  if (!before) return `M${point.x},${point.y}`;
  return `L${towards(point, before)}${after ? `Q${point.x},${point.y} ${towards(point, after)}` : ""}`;
}

const at = (point?: Point): Record<string, string> => (point ? { left: `${point.x}px`, top: `${point.y}px` } : {});

export const verdictOf = (label: string): string | undefined => /^(pass|fail)\b/.exec(label)?.[0];

export const Label: FC<Pick<Arrow, "label" | "guard">> = ({ label, guard }) => (
  <>
    {label && <b>{label}</b>} {guard && <code title={guard}>[{guard}]</code>}
  </>
);

const BoxView: FC<Props & { box: Box }> = ({ atlas, marks, open, box }) => {
  const { id, title, description, kind, states } = box;
  const mark = markOfStates(states, marks);
  const current = mark === "here" ? "step" : undefined;
  const sideExit = atlas.groups.find((each) => each.id === sideExitOf(box, marks))?.title;
  return (
    <li class="box" data-id={id} data-kind={kind} data-mark={mark} aria-current={current} style={{ "--area": id }}>
      {states.length > 0 ? (
        <button type="button" class="box-title" onClick={() => open(id)}>
          {title}
        </button>
      ) : (
        <b class="box-title">{title}</b>
      )}
      {description && <p>{description}</p>}
      {sideExit && <span class="side-exit">→ {sideExit}</span>}
    </li>
  );
};

/** The attributes that give an arrow and its label their colour. */
const inkOf = ({ label, edges }: Arrow, marks: Marks): object => ({
  "data-verdict": verdictOf(label),
  "data-mark": markOfEdges(edges, marks),
});

/** Each arrow has its own marker, because a marker takes its colour from its parent and not from the line. */
const Lines: FC<Props & { routes: Route[] }> = ({ atlas, marks, routes }) => (
  <svg class="lines" aria-hidden="true">
    {routes.map(({ points }, index) => (
      <g class="arrow" {...inkOf(atlas.overview.arrows[index] as Arrow, marks)}>
        <marker id={`head-${index}`} markerUnits="userSpaceOnUse" orient="auto" overflow="visible">
          <polygon points={`0,-4.5 ${STEP},0 0,4.5`} />
        </marker>
        <path d={points.map(segmentOf).join("")} marker-end={`url(#head-${index})`} />
      </g>
    ))}
  </svg>
);

/** Routes the arrows between the boxes that CSS has placed, and again after a resize. A narrow screen has no arrows. */
function useRoutes(arrows: Arrow[], element: { current: HTMLElement | null }): Route[] {
  const [routes, setRoutes] = useState<Route[]>([]);
  useEffect(() => {
    const diagram = element.current as HTMLElement;
    const observer = new ResizeObserver(() => {
      if (!diagram.querySelector(".lines")?.checkVisibility()) return;
      const rects = [...diagram.querySelectorAll<HTMLElement>(".box")].map((box) => [
        box.dataset.id,
        { x: box.offsetLeft, y: box.offsetTop, width: box.offsetWidth, height: box.offsetHeight },
      ]);
      setRoutes(routesInGrid(arrows, Object.fromEntries(rects)));
    });
    observer.observe(diagram);
    return () => observer.disconnect();
  }, []);
  return routes;
}

/** The overview. Boxes and labels are HTML, so they wrap and take the focus. Give each drawing its own `key`. */
export const Diagram: FC<Props> = (props) => {
  const drawing = props.atlas.overview;
  const element = useRef<HTMLDivElement>(null);
  const routes = useRoutes(drawing.arrows, element);
  const areas = drawing.grid.map((row) => `"${row}"`).join(" ");
  return (
    <div ref={element} class="diagram column" data-placed={routes.length > 0 ? "" : undefined}>
      <Lines {...props} routes={routes} />
      <ul class="boxes" style={{ "--areas": areas, "--rows": String(drawing.grid.length) }}>
        {drawing.boxes.map((box) => (
          <BoxView key={box.id} {...props} box={box} />
        ))}
      </ul>
      <div class="arrow-labels" aria-hidden="true">
        {drawing.arrows.map((arrow, index) => (
          <span
            class="arrow-label"
            data-from={arrow.from}
            data-to={arrow.to}
            {...inkOf(arrow, props.marks)}
            data-side={arrow.guard ? undefined : routes[index]?.side}
            style={at(routes[index]?.label)}
          >
            <Label {...arrow} />
          </span>
        ))}
      </div>
    </div>
  );
};
