import { unknown } from "../base/problem.ts";
import { type Chart, statesOf } from "./chart.ts";
import { leaves, show } from "./condition.ts";
import { type Contracts, contractOf, type EventContract } from "./contract.ts";
import { endlessCycle, waysFrom } from "./cycles.ts";
import { type Edge, ERROR, Graph, type Node } from "./graph.ts";

/** What is wrong with a chart, and a path through the chart that shows the flaw. */
export interface Flaw {
  message: string;
  path: string;
}

const pathOf = (first: Node, edges: Edge[]): string =>
  [
    first.state.name,
    ...edges.filter(({ on }) => on).map(({ label, to }) => `${label && `(${label}) `}→ ${to.state.name}`),
  ].join(" ");

const wayTo = (graph: Graph, node: Node, ...then: Edge[]): string =>
  pathOf(graph.start.to, [...(waysFrom(graph.start.to, () => true).get(node) ?? []), ...then]);

/** Returns whether the fact is true after these contracts, or the name of the first contract that needs and lacks it. */
function carry(fact: string, before: boolean, terms: Edge["terms"]): boolean | string {
  let holds = before;
  for (const { name, needs, ensures, invalidates } of terms) {
    if (needs?.includes(fact) && !holds) return name;
    holds =
      Boolean(ensures?.includes(fact)) || (holds && !invalidates?.some((each) => `${fact}(`.startsWith(`${each}(`)));
  }
  return holds;
}

/** Follows one fact through the graph, and returns the shortest way to a place that needs the fact and lacks it. */
function unmetNeed({ start }: Graph, fact: string): Flaw[] {
  const seen = { holds: new Set<Node>(), lacks: new Set<Node>() };
  const queue = [{ edge: start, holds: false, way: [] as Edge[] }];
  for (const { edge, holds, way } of queue) {
    const after = carry(fact, holds, edge.terms);
    const whole = [...way, edge];
    if (typeof after === "string")
      return [{ message: `${after} needs ${fact}, and can be reached without it`, path: pathOf(start.to, whole) }];
    const visited = after ? seen.holds : seen.lacks;
    if (visited.has(edge.to)) continue;
    visited.add(edge.to);
    queue.push(...edge.to.edges.map((next) => ({ edge: next, holds: after, way: whole })));
  }
  return [];
}

function unmetNeeds(graph: Graph): Flaw[] {
  const terms = [graph.start, ...graph.nodes.flatMap(({ edges }) => edges)].flatMap((edge) => edge.terms);
  return [...new Set(terms.flatMap(({ needs = [] }) => needs))].flatMap((fact) => unmetNeed(graph, fact));
}

function endless(graph: Graph, { events }: Contracts): Flaw[] {
  // An event that leaves the chart in the same state is no step of a cycle.
  const moves = (edge: Edge): boolean => (edge.on ? !events[edge.on]?.user : edge.from.when === "entered");
  const cycle = endlessCycle(graph.nodes.flatMap(({ edges }) => edges.filter(moves)));
  const message =
    "this cycle can go on for ever without the user: it must check and spend a retry limit that it does not reset";
  return cycle?.[0] ? [{ message, path: pathOf(cycle[0].from, cycle) }] : [];
}

/** Whether the chart takes this transition by itself, with no event from outside. */
const isOwn = (on: string | undefined): boolean => !on || on === ERROR || /^(always$|onDone$|onError$|after )/.test(on);

/** Events that nothing sends, outcomes that no actor returns or that lead nowhere, and states that nothing leads to. */
function looseEnds(chart: Chart, graph: Graph, { events, actors, guards }: Contracts): Flaw[] {
  return statesOf(chart.root).flatMap((state) => {
    const nodes = graph.nodes.filter((node) => graph.lineage(node.state).includes(state));
    if (!nodes[0]) return { message: `nothing leads to the state ${state.name}`, path: "" };
    const strays = state.transitions.filter(({ on }) => !isOwn(on) && !Object.hasOwn(events, on));
    const outcomes = Object.keys((state.invoke && contractOf(actors, state.invoke)?.outcomes) ?? {});
    const read = state.transitions.flatMap(({ on, guard }) => (on === "onDone" && guard ? leaves(guard) : []));
    const never = read.filter(({ name, arg = "" }) => guards[name]?.readsOutcome && !outcomes.includes(arg));
    const missed = state.invoke
      ? nodes.flatMap(({ misses }) => misses).filter((each) => !Object.hasOwn(events, each))
      : [];
    const messages = [
      ...strays.map(({ on }) => `${state.name} waits for an ${unknown("event", on, Object.keys(events))}`),
      ...never.map(({ arg = "" }) => `${state.name} waits for an ${unknown("outcome", arg, outcomes)}`),
      ...missed.map((outcome) => `${state.name} has no transition for ${outcome}`),
    ];
    return [...new Set(messages)].map((message) => ({ message, path: nodes[0] ? wayTo(graph, nodes[0]) : "" }));
  });
}

/** Tags decide the phase, the tools that are offered and when the lock is released, so they must fit the state. */
function wrongTags(graph: Graph, { actors, restingTags }: Contracts): Flaw[] {
  return graph.nodes.flatMap((node) => {
    if (node.when !== "settled") return [];
    const { name, invoke } = node.state;
    const resting = node.tags.find((tag) => restingTags.includes(tag));
    const movesOn = node.edges.some(({ on }) => isOwn(on));
    const missing = ((invoke && contractOf(actors, invoke)?.tags) ?? []).filter((tag) => !node.tags.includes(tag));
    const messages = [
      !movesOn && !resting && `${name} does nothing by itself, and lacks the tag ${restingTags.join(" or ")}`,
      movesOn && resting && `${name} has the tag ${resting}, and does not rest`,
      invoke && missing.length > 0 && `${show(invoke)} needs the tag ${missing.join(" and ")}, which ${name} lacks`,
    ];
    return messages.flatMap((message) => (message ? { message, path: wayTo(graph, node) } : []));
  });
}

/** Finds a path on which the chart does not halt, although the event must halt it. */
function unheeded(graph: Graph, event: string, { at, past }: NonNullable<EventContract["halts"]>): Flaw[] {
  const isHalted = ({ tags }: Node): boolean => tags.some((tag) => at.includes(tag));
  const isAstray = (node: Node): boolean =>
    node.tags.includes(past) || (!isHalted(node) && !node.edges.some(({ on }) => isOwn(on)));
  for (const node of graph.nodes.filter((each) => each.when === "settled" && !isHalted(each))) {
    const message = `${node.state.name} does not always heed ${event}`;
    if (node.misses.includes(event)) return [{ message, path: wayTo(graph, node) }];
    for (const edge of node.edges.filter(({ on }) => on === event)) {
      const ways = waysFrom(edge.to, ({ on, from }) => isOwn(on) && !isHalted(from));
      const [, astray] = [...ways].find(([each]) => isAstray(each)) ?? [];
      if (astray) return [{ message, path: wayTo(graph, node, edge, ...astray) }];
    }
  }
  return [];
}

/** Checks a chart against the contracts of its guards, actions and actors. */
export function prove(chart: Chart, contracts: Contracts): Flaw[] {
  const graph = new Graph(chart, contracts);
  return [
    ...unmetNeeds(graph),
    ...endless(graph, contracts),
    ...Object.entries(contracts.events).flatMap(([event, { halts }]) => (halts ? unheeded(graph, event, halts) : [])),
    ...wrongTags(graph, contracts),
    ...looseEnds(chart, graph, contracts),
  ];
}
