import { type FC, useEffect, useRef, useState } from "hono/jsx/dom";
import type { Arrow, Box, Drawing } from "../../charts/drawing.ts";
import { headOf, type Point, type Route, shaftOf } from "./geometry.ts";
import { routesInGrid } from "./grid.ts";
import { type Marks, markOfEdges, markOfStates, sideExitOf } from "./marks.ts";

interface Props {
  drawing: Drawing;
  marks: Marks;
  open(group: string): void;
}

const at = (point?: Point): Record<string, string> => (point ? { left: `${point.x}px`, top: `${point.y}px` } : {});

export const verdictOf = (label: string): string | undefined => /^(pass|fail)\b/.exec(label)?.[0];

export const Label: FC<Pick<Arrow, "label" | "guard">> = ({ label, guard }) => (
  <>
    {label && <b>{label}</b>} {guard && <code title={guard}>[{guard}]</code>}
  </>
);

const BoxView: FC<Props & { box: Box }> = ({ drawing, marks, open, box }) => {
  const { id, title, description, kind, states } = box;
  const mark = markOfStates(states, marks);
  const sideExit = drawing.boxes.find((each) => each.id === sideExitOf(box, marks))?.title;
  return (
    <li
      class="box"
      data-id={id}
      data-kind={kind}
      data-mark={mark}
      aria-current={mark === "here" ? "step" : undefined}
      style={{ gridArea: id }}
    >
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

const Lines: FC<Props & { routes: Route[] }> = ({ drawing, marks, routes }) => (
  <svg class="lines" aria-hidden="true">
    {routes.map(({ points }, index) => {
      const arrow = drawing.arrows[index] as Arrow;
      return (
        <g class="arrow" data-verdict={verdictOf(arrow.label)} data-mark={markOfEdges(arrow.edges, marks)}>
          <path d={shaftOf(points)} />
          <polygon points={headOf(points)} />
        </g>
      );
    })}
  </svg>
);

/** Routes the arrows between the boxes that CSS has placed, and again after a resize. A narrow screen has no arrows. */
function useRoutes({ arrows }: Drawing, element: { current: HTMLElement | null }): Route[] {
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
  const { drawing, marks } = props;
  const element = useRef<HTMLDivElement>(null);
  const routes = useRoutes(drawing, element);
  const gridTemplateAreas = drawing.grid.map((row) => `"${row}"`).join(" ");
  return (
    <div ref={element} class="diagram" data-placed={routes.length > 0 ? "" : undefined}>
      <Lines {...props} routes={routes} />
      <ul class="boxes" style={{ gridTemplateAreas, "--rows": String(drawing.grid.length) }}>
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
            data-verdict={verdictOf(arrow.label)}
            data-mark={markOfEdges(arrow.edges, marks)}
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
