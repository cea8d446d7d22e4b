import Elk, { type ELK, type ElkNode } from "elkjs/lib/elk-api.js";
import type { Drawing } from "../../charts/drawing.ts";
import type { Point, Rect, Route, Size } from "./geometry.ts";
import { routesInGrid } from "./grid.ts";

/** Where a drawing's parts go. In a grid, only its arrows are left to place. */
export interface Layout {
  routes: Route[];
  places?: Record<string, Point>;
  size?: Size;
}

const OPTIONS = {
  "elk.padding": "[top=8,left=8,bottom=8,right=8]",
  "elk.edgeLabels.inline": "true",
  "elk.spacing.nodeNode": "18",
  "elk.spacing.edgeNode": "16",
  "elk.spacing.edgeEdge": "14",
  "elk.spacing.nodeSelfLoop": "22",
  "elk.layered.spacing.nodeNodeBetweenLayers": "16",
  "elk.layered.spacing.edgeNodeBetweenLayers": "16",
  "elk.layered.cycleBreaking.strategy": "MODEL_ORDER",
  "elk.layered.nodePlacement.strategy": "NETWORK_SIMPLEX",
  "elk.layered.considerModelOrder.strategy": "NODES_AND_EDGES",
};

let started: ELK | undefined;

/** ELK is 1.6 MB, so its worker starts when the first group is opened, and again if it could not be fetched. */
function elk(): ELK {
  const workerFactory = (): Worker => Object.assign(new Worker("elk.js"), { onerror: () => (started = undefined) });
  started ??= new Elk.default({ workerFactory });
  return started;
}

const rectsOf = (element: HTMLElement, selector: string): Rect[] =>
  [...element.querySelectorAll<HTMLElement>(selector)].map(({ offsetLeft, offsetTop, offsetWidth, offsetHeight }) => ({
    x: offsetLeft,
    y: offsetTop,
    width: offsetWidth,
    height: offsetHeight,
  }));

async function layered({ boxes, arrows }: Drawing, element: HTMLElement, direction: string): Promise<Required<Layout>> {
  const sizes = rectsOf(element, ".box");
  const labels = rectsOf(element, ".arrow-label");
  const graph: ElkNode = {
    id: "the drawing",
    children: boxes.map(({ id }, index) => ({ ...sizes[index], id })),
    edges: arrows.map(({ from, to }, index) => ({
      id: `arrow ${index}`,
      sources: [from],
      targets: [to],
      // ELK leaves no room for a label that has no text.
      labels: [{ ...labels[index], text: "label" }],
    })),
  };
  const done: ElkNode = await elk().layout(graph, { layoutOptions: { ...OPTIONS, "elk.direction": direction } });
  const routes = (done.edges ?? []).map(({ sections = [], labels = [] }) => {
    const { x, y, width, height } = labels[0] as Rect;
    const points = sections.flatMap(({ startPoint, bendPoints = [], endPoint }) => [
      startPoint,
      ...bendPoints,
      endPoint,
    ]);
    return { points, label: { x: x + width / 2, y: y + height / 2 } };
  });
  const places = Object.fromEntries((done.children ?? []).map(({ id, x = 0, y = 0 }) => [id, { x, y }]));
  return { routes, places, size: { width: done.width ?? 0, height: done.height ?? 0 } };
}

/** Measures the boxes and labels in `element`, and lays them out rightwards, or downwards if that fits better. */
export async function layOut(drawing: Drawing, element: HTMLElement, room: number): Promise<Layout> {
  if (drawing.grid) {
    const rects = rectsOf(element, ".box").map((rect, index) => [drawing.boxes[index]?.id, rect]);
    return { routes: routesInGrid(drawing.arrows, Object.fromEntries(rects)) };
  }
  const wide = await layered(drawing, element, "RIGHT");
  if (wide.size.width <= room) return wide;
  const tall = await layered(drawing, element, "DOWN");
  return tall.size.width < wide.size.width ? tall : wide;
}
