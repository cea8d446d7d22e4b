// Routes the arrows of an overview between boxes that CSS has already placed.
import type { Arrow } from "../../charts/drawing.ts";

export type Point = { x: number; y: number };
type Rect = Point & { width: number; height: number };

/** An arrow's corners, and where its label goes: on the line, or to one side. */
export interface Route {
  points: Point[];
  label: Point;
  side?: "above" | "below" | "left";
}

/** The gap between a box and the nearest line, and the gap between two parallel lines. */
const CLEARANCE = 17;
const LANE = 19;
/** The gap between two arrows that join the same boxes. */
const SPREAD = 18;

type Ends = { from: Rect; to: Rect };
type Shape = "vertical" | "horizontal" | "over" | "around";

const point = (x: number, y: number): Point => ({ x, y });
const right = ({ x, width }: Rect): number => x + width;
const bottom = ({ y, height }: Rect): number => y + height;
const middle = ({ x, y, width, height }: Rect): Point => ({ x: x + width / 2, y: y + height / 2 });
const halfway = (a: Point, b: Point): Point => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
const flip = ({ x, y }: Point): Point => ({ x: y, y: x });
const flipRect = (rect: Rect): Rect => ({ ...flip(rect), width: rect.height, height: rect.width });
const flipEnds = ({ from, to }: Ends): Ends => ({ from: flipRect(from), to: flipRect(to) });
const lengthOf = ({ from, to }: Ends): number => Math.abs(from.x - to.x) + Math.abs(from.y - to.y);

/** The x of a vertical line between the two boxes, or undefined if they do not overlap or a box is in the way. */
function corridor({ from, to }: Ends, all: Rect[]): number | undefined {
  const left = Math.max(from.x, to.x);
  const end = Math.min(right(from), right(to));
  const x = (left + end) / 2;
  const isBetween = (box: Rect): boolean =>
    box.x < x && x < right(box) && box.y > Math.min(from.y, to.y) && box.y < Math.max(from.y, to.y);
  return left < end && !all.some(isBetween) ? x : undefined;
}

function shapeOf(ends: Ends, all: Rect[]): Shape {
  if (corridor(ends, all) !== undefined) return "vertical";
  if (corridor(flipEnds(ends), all.map(flipRect)) !== undefined) return "horizontal";
  return ends.from.y === ends.to.y ? "over" : "around";
}

function vertical({ from, to }: Ends, shift: number): Point[] {
  const x = (corridor({ from, to }, []) ?? 0) + shift;
  return (from.y < to.y ? [bottom(from), to.y] : [from.y, bottom(to)]).map((y) => ({ x, y }));
}

/** An arrow above a row. It uses the near side of each box, because vertical arrows use the middle. */
function over({ from, to }: Ends, lane: number): Route {
  const y = from.y - CLEARANCE - lane * LANE;
  const inset = CLEARANCE + lane * LANE;
  const port = (box: Rect, other: Rect): number => (box.x < other.x ? right(box) - inset : box.x + inset);
  const start = port(from, to);
  const end = port(to, from);
  const points = [point(start, from.y), point(start, y), point(end, y), point(end, to.y)];
  return { points, label: { x: (start + end) / 2, y } };
}

/** An arrow through the right margin. It reaches a box that is not at the right edge through the top margin. */
function around({ from, to }: Ends, lane: number, all: Rect[]): Route {
  const edge = Math.max(...all.map(right));
  const corner = { x: edge + CLEARANCE + 8 + lane * LANE, y: Math.min(...all.map(({ y }) => y)) - CLEARANCE - 4 };
  const leg = (box: Rect, other: Rect): Point[] => {
    const y = middle(box).y + Math.sign(box.y - other.y) * (lane - 0.5) * LANE;
    const { x } = middle(box);
    return right(box) === edge ? [point(edge, y), point(corner.x, y)] : [point(x, box.y), point(x, corner.y), corner];
  };
  const points = [...leg(from, to), ...leg(to, from).reverse()];
  const [first, second] = points.filter(({ y }) => y === corner.y);
  if (first && second) return { points, label: halfway(first, second) };
  // The margin is too narrow for the label, so the label goes in the gap below the upper box.
  return { points, label: { x: corner.x, y: Math.min(bottom(from), bottom(to)) + LANE }, side: "left" };
}

/** A route for each arrow. When arrows share a margin, the shorter arrow runs inside, so that they do not cross. */
export function routesInGrid(arrows: Arrow[], rects: Record<string, Rect>): Route[] {
  const all = Object.values(rects);
  const lines = arrows.map(({ from, to }) => {
    const ends = { from: rects[from], to: rects[to] } as Ends;
    return { ...ends, shape: shapeOf(ends, all), pair: [from, to].sort().join() };
  });
  return lines.map((line) => {
    const { shape, from, pair } = line;
    const beside = lines.filter((each) => each.shape === shape && (shape === "around" || each.from.y === from.y));
    const lane = beside.sort((a, b) => lengthOf(a) - lengthOf(b)).indexOf(line);
    if (shape === "over") return over(line, lane);
    if (shape === "around") return around(line, lane, all);
    const twins = lines.filter((each) => each.pair === pair);
    const shift = (twins.indexOf(line) - (twins.length - 1) / 2) * SPREAD;
    const points = shape === "vertical" ? vertical(line, shift) : vertical(flipEnds(line), shift).map(flip);
    const side = shape === "vertical" ? "left" : shift > 0 ? "below" : "above";
    return { points, label: halfway(...(points as [Point, Point])), side };
  });
}
