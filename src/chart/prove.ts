import { unknown } from "../base/problem.ts";
import { type Chart, statesOf } from "./chart.ts";
import { leaves } from "./condition.ts";
import type { Contracts, EventContract } from "./contract.ts";
import { endlessCycle, waysFrom } from "./cycles.ts";
import { type Edge, ERROR, Graph, type Node } from "./graph.ts";

/** What is wrong with a chart, and a way through it on which that shows. */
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

/** Whether the fact holds after these words, or else the word that needs it in vain. */
function carry(fact: string, before: boolean, words: Edge["words"]): boolean | string {
  let holds = before;
  for (const { name, needs, ensures, invalidates } of words) {
    if (needs?.includes(fact) && !holds) return name;
    holds = Boolean(ensures?.includes(fact)) || (holds && !invalidates?.includes(fact));
  }
  return holds;
}

/** Follows one fact through the graph, and gives the shortest way to a word that needs it and finds it missing. */
function unmetNeed({ start }: Graph, fact: string): Flaw[] {
  const seen = { holds: new Set<Node>(), lacks: new Set<Node>() };
  const queue = [{ edge: start, holds: false, way: [] as Edge[] }];
  for (const { edge, holds, way } of queue) {
    const after = carry(fact, holds, edge.words);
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
  const words = [graph.start, ...graph.nodes.flatMap(({ edges }) => edges)].flatMap((edge) => edge.words);
  return [...new Set(words.flatMap(({ needs = [] }) => needs))].flatMap((fact) => unmetNeed(graph, fact));
}

function endless(graph: Graph, { events }: Contracts): Flaw[] {
  // A state that stays as it is after an event has gone nowhere.
  const moves = (edge: Edge): boolean => (edge.on ? !events[edge.on]?.user : edge.from.when === "entered");
  const cycle = endlessCycle(graph.nodes.flatMap(({ edges }) => edges.filter(moves)));
  const message =
    "this cycle can go on for ever without the user: it must check and spend a bound that it does not refill";
  return cycle?.[0] ? [{ message, path: pathOf(cycle[0].from, cycle) }] : [];
}

const isOwn = (on: string | undefined): boolean => !on || on === ERROR || /^(always$|onDone$|onError$|after )/.test(on);

/** Events that nothing sends, outcomes that no actor gives or that lead nowhere, and states that nothing leads to. */
function looseEnds(chart: Chart, graph: Graph, { events, actors, guards }: Contracts): Flaw[] {
  return statesOf(chart.root).flatMap((state) => {
    const nodes = graph.nodes.filter((node) => graph.lineage(node.state).includes(state));
    if (!nodes[0]) return { message: `nothing leads to the state ${state.name}`, path: "" };
    const strays = state.transitions.filter(({ on }) => !isOwn(on) && !Object.hasOwn(events, on));
    const outcomes = Object.keys((state.invoke && actors[state.invoke.name]?.outcomes) ?? {});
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

/** A way on which an event that must halt the chart does not. */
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

/** Holds a chart against what its words declare. It passes if there is no flaw. */
export function prove(chart: Chart, contracts: Contracts): Flaw[] {
  const graph = new Graph(chart, contracts);
  return [
    ...unmetNeeds(graph),
    ...endless(graph, contracts),
    ...Object.entries(contracts.events).flatMap(([event, { halts }]) => (halts ? unheeded(graph, event, halts) : [])),
    ...looseEnds(chart, graph, contracts),
  ];
}
