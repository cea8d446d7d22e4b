import { grouped } from "../base/grouped.ts";
import type { Contract } from "./contract.ts";
import type { Edge, Node } from "./graph.ts";

/** Maps each node that the usable edges reach from `start` to the edges of a shortest path there. */
export function waysFrom(start: Node, usable: (edge: Edge) => boolean): Map<Node, Edge[]> {
  const ways = new Map<Node, Edge[]>([[start, []]]);
  for (const [node, way] of ways)
    for (const edge of node.edges) if (usable(edge) && !ways.has(edge.to)) ways.set(edge.to, [...way, edge]);
  return ways;
}

/** The strongly connected components: groups of edges in which every edge can be reached from every other. */
function components(edges: Edge[]): Edge[][] {
  const usable = new Set(edges);
  const nodes = [...new Set(edges.map(({ from }) => from))];
  const reach = new Map(nodes.map((node) => [node, waysFrom(node, (edge) => usable.has(edge))]));
  const leadsTo = (from: Node, to: Node): boolean => reach.get(from)?.has(to) ?? false;
  const componentOf = ({ from }: Edge): number => nodes.findIndex((node) => leadsTo(node, from) && leadsTo(from, node));
  const onCycles = edges.filter(({ from, to }) => leadsTo(to, from));
  return [...grouped(onCycles, (edge) => `${componentOf(edge)}`).values()];
}

type Use = keyof Pick<Contract, "checks" | "spends" | "resets">;

const limitsIn = (use: Use, edges: Edge[]): string[] =>
  edges.flatMap(({ terms }) => terms.flatMap((each) => each[use] ?? []));

/** A limit that these edges check and spend, and never reset. */
const runsOut = (edges: Edge[]): string | undefined =>
  limitsIn("checks", edges).find(
    (limit) => limitsIn("spends", edges).includes(limit) && !limitsIn("resets", edges).includes(limit),
  );

/** The shortest cycle on which no limit runs out. If the cycles reset each other's limits, the whole component. */
function example(component: Edge[]): Edge[] {
  const inside = new Set(component);
  const wayBack = ({ from, to }: Edge): Edge[] => waysFrom(to, (each) => inside.has(each)).get(from) ?? [];
  const cycles = component.map((edge) => [edge, ...wayBack(edge)]);
  return cycles.filter((cycle) => !runsOut(cycle)).sort((a, b) => a.length - b.length)[0] ?? component;
}

/**
 * Returns a cycle that can go on for ever, if there is one. If a component checks and spends a limit and never resets
 * it, every cycle that both checks and spends it will end. So search only the cycles that omit one of the two.
 */
export function endlessCycle(edges: Edge[]): Edge[] | undefined {
  for (const component of components(edges)) {
    const limit = runsOut(component);
    if (!limit) return example(component);
    const never = (use: Use): Edge[] => component.filter((edge) => !limitsIn(use, [edge]).includes(limit));
    const cycle = endlessCycle(never("checks")) ?? endlessCycle(never("spends"));
    if (cycle) return cycle;
  }
  return undefined;
}
