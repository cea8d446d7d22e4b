import type { Contract } from "./contract.ts";
import type { Edge, Node } from "./graph.ts";

/** For each node that these edges lead to from `start`, the edges of a shortest way there. */
export function waysFrom(start: Node, usable: (edge: Edge) => boolean): Map<Node, Edge[]> {
  const ways = new Map<Node, Edge[]>([[start, []]]);
  for (const [node, way] of ways)
    for (const edge of node.edges) if (usable(edge) && !ways.has(edge.to)) ways.set(edge.to, [...way, edge]);
  return ways;
}

/** The edges that lie on a cycle, in groups within which every edge can be reached from every other. */
function knots(edges: Edge[]): Edge[][] {
  const usable = new Set(edges);
  const nodes = [...new Set(edges.map(({ from }) => from))];
  const reach = new Map(nodes.map((node) => [node, waysFrom(node, (edge) => usable.has(edge))]));
  const leadsTo = (from: Node, to: Node): boolean => reach.get(from)?.has(to) ?? false;
  const groups = new Map<Node | undefined, Edge[]>();
  for (const edge of edges.filter(({ from, to }) => leadsTo(to, from))) {
    const first = nodes.find((node) => leadsTo(node, edge.from) && leadsTo(edge.from, node));
    groups.set(first, [...(groups.get(first) ?? []), edge]);
  }
  return [...groups.values()];
}

type Use = keyof Pick<Contract, "checks" | "spends" | "resets">;

const boundsOf = (use: Use, edges: Edge[]): string[] =>
  edges.flatMap(({ words }) => words.flatMap((word) => word[use] ?? []));

/** A bound that these edges check and spend, and never refill. */
const runsOut = (edges: Edge[]): string | undefined =>
  boundsOf("checks", edges).find(
    (bound) => boundsOf("spends", edges).includes(bound) && !boundsOf("resets", edges).includes(bound),
  );

/** The shortest cycle in a knot on which nothing runs out; or the knot, if it takes several cycles to refill each other. */
function example(knot: Edge[]): Edge[] {
  const inside = new Set(knot);
  const cycles = knot.map((edge) => [edge, ...(waysFrom(edge.to, (each) => inside.has(each)).get(edge.from) ?? [])]);
  return cycles.filter((cycle) => !runsOut(cycle)).sort((a, b) => a.length - b.length)[0] ?? knot;
}

/**
 * A cycle that can go on for ever, if these edges have one. A bound that a knot checks and spends, and never refills,
 * ends every cycle that does both; so the search goes on among the cycles that leave one of the two out.
 */
export function endlessCycle(edges: Edge[]): Edge[] | undefined {
  for (const knot of knots(edges)) {
    const bound = runsOut(knot);
    if (!bound) return example(knot);
    const never = (use: Use): Edge[] => knot.filter((edge) => !boundsOf(use, [edge]).includes(bound));
    const cycle = endlessCycle(never("checks")) ?? endlessCycle(never("spends"));
    if (cycle) return cycle;
  }
  return undefined;
}
