export interface Point {
  x: number;
  y: number;
}

interface Size {
  width: number;
  height: number;
}

export type Rect = Point & Size;

/** An arrow's corners, and where its label goes: on the line, or to one side. */
export interface Route {
  points: Point[];
  label: Point;
  side?: "above" | "below" | "left";
}

const RADIUS = 9;
const HEAD = { length: 9, halfWidth: 4.5 };

const distance = (a: Point, b: Point): number => Math.hypot(b.x - a.x, b.y - a.y);

function towards(from: Point, to: Point, length: number): Point {
  const share = length / (distance(from, to) || 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

const pair = ({ x, y }: Point): string => `${x.toFixed(1)},${y.toFixed(1)}`;

/** An SVG path with round corners. It ends before the arrow's head, which a thick line would blunt. */
export const shaftOf = (points: Point[]): string =>
  points
    .map((point, index) => {
      const before = points[index - 1];
      const after = points[index + 1];
      if (!before) return `M${pair(point)}`;
      if (!after) return `L${pair(towards(point, before, HEAD.length))}`;
      const radius = Math.min(RADIUS, distance(before, point) / 2, distance(point, after) / 2);
      return `L${pair(towards(point, before, radius))}Q${pair(point)} ${pair(towards(point, after, radius))}`;
    })
    .join("");

/** The corners of an SVG polygon. */
export function headOf(points: Point[]): string {
  const [before, tip] = points.slice(-2) as [Point, Point];
  const base = towards(tip, before, HEAD.length);
  const along = towards(tip, before, HEAD.halfWidth);
  const corner = (side: number): Point => ({
    x: base.x + side * (along.y - tip.y),
    y: base.y - side * (along.x - tip.x),
  });
  return [tip, corner(1), corner(-1)].map(pair).join(" ");
}
