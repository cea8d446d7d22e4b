import { Problem } from "../base/problem.ts";
import { type Chart, initialsOf, type State, statesOf, type Transition } from "./chart.ts";
import { type Condition, type Reference, show } from "./condition.ts";
import { type Contract, type Contracts, contractOf } from "./contract.ts";

// A chart as a graph that has an edge for both results of every guard. So a proof holds whatever the guards return.

/** A state tries its `always` transitions when it is entered, and again after an event that leaves it in place. */
export interface Node {
  state: State;
  when: "entered" | "tried again" | "settled";
  tags: string[];
  edges: Edge[];
  /** The events and outcomes for which the state has no transition, at least for some values of the guards. */
  misses: string[];
}

export interface Edge {
  from: Node;
  to: Node;
  /** An event, `always`, `onDone`, `onError` or `after …`. Absent if the state only settles. */
  on?: string;
  /** The event or outcome, and the guard, for printing. */
  label: string;
  /** The contracts of the guards, actions and actors on this edge, in the order that they run. */
  terms: (Contract & { name: string })[];
}

type Values = Map<string, { reference: Reference; value: boolean }>;
/** Returns a leaf's value if it is known, and undefined if the leaf may go both ways. */
type Fixed = (reference: Reference) => boolean | undefined;
/** A transition, and the state that it is written in. */
type Offered = [source: State, transition: Transition];
type Case = { holds: boolean; values: Values };

/** Each way that a condition can come out, with the leaves that were read for it. */
function cases(condition: Condition, values: Values, fixed: Fixed): Case[] {
  if ("name" in condition) {
    const known = values.get(show(condition))?.value ?? fixed(condition);
    const set = (value: boolean): Case => ({
      holds: value,
      values: new Map(values).set(show(condition), { reference: condition, value }),
    });
    return known === undefined ? [set(true), set(false)] : [set(known)];
  }
  if ("not" in condition) return cases(condition.not, values, fixed).map((each) => ({ ...each, holds: !each.holds }));
  const [parts, goesOn] = "all" in condition ? [condition.all, true] : [condition.any, false];
  return parts.reduce(
    (sofar, part) => sofar.flatMap((each) => (each.holds === goesOn ? cases(part, each.values, fixed) : each)),
    [{ holds: goesOn, values }],
  );
}

/** Each way to choose among transitions: the first whose guard holds, or none. */
function choices([first, ...rest]: Offered[], fixed: Fixed, values: Values): { taken?: Offered; values: Values }[] {
  if (!first) return [{ values }];
  const { guard } = first[1];
  if (!guard) return [{ taken: first, values }];
  return cases(guard, values, fixed).flatMap((each) =>
    each.holds ? { taken: first, values: each.values } : choices(rest, fixed, each.values),
  );
}

export const ERROR = "xstate.error.*";

export class Graph {
  readonly start: Edge;
  private readonly byName = new Map<string, Node>();
  private readonly parents = new Map<State, State>();
  private readonly states: State[];

  constructor(
    { root }: Chart,
    private readonly contracts: Contracts,
  ) {
    this.states = statesOf(root);
    for (const state of this.states) {
      if (state.invoke && state.states.length > 0)
        throw new Problem(`${state.name}: a state with children may not invoke an actor. Move the actor to a child.`);
      for (const child of state.states) this.parents.set(child, state);
    }
    const entered = initialsOf(root);
    const first = this.node(entered.at(-1) ?? root, "entered");
    const terms = [
      { name: "start", ensures: contracts.atStart },
      ...entered.flatMap((state) => this.onEntering(state)),
    ];
    this.start = { from: first, to: first, label: "", terms };
    for (const node of this.byName.values()) {
      if (node.when === "settled") this.expand(node);
      else this.follow(node, "always", "", []);
    }
  }

  /** The nodes that can be reached, nearest first. */
  get nodes(): Node[] {
    return [...this.byName.values()];
  }

  /** The state and its ancestors, innermost first. */
  lineage(state: State): State[] {
    const parent = this.parents.get(state);
    return [state, ...(parent ? this.lineage(parent) : [])];
  }

  private node(state: State, when: Node["when"]): Node {
    const name = `${state.name} ${when}`;
    const tags = this.lineage(state).flatMap((each) => each.tags);
    const node = this.byName.get(name) ?? { state, when, tags, edges: [], misses: [] };
    this.byName.set(name, node);
    return node;
  }

  private expand(node: Node): void {
    const { invoke } = node.state;
    const outcomes = invoke ? (contractOf(this.contracts.actors, invoke)?.outcomes ?? { done: {} }) : {};
    for (const [outcome, contract] of Object.entries(outcomes))
      this.follow(node, "onDone", outcome, [{ ...contract, name: outcome }]);
    if (invoke) this.follow(node, "onError", "an error", []);
    const names = this.lineage(node.state).flatMap(({ transitions }) => transitions.map(({ on }) => on));
    for (const on of new Set(names)) if (on.startsWith("after ")) this.follow(node, on, on, []);
    for (const [name, contract] of Object.entries(this.contracts.events))
      this.follow(node, name, name, [{ ...contract, name }]);
  }

  /** Adds an edge for each thing that the node may do on this event. */
  private follow(from: Node, on: string, label: string, first: Edge["terms"]): void {
    const offered = this.lineage(from.state).flatMap((state) =>
      state.transitions
        .filter((each) => each.on === on || (on === "onError" && each.on === ERROR))
        .map((each): Offered => [state, each]),
    );
    const fixed: Fixed = (reference) =>
      this.contracts.guards[reference.name]?.readsOutcome && on === "onDone" ? reference.arg === label : undefined;
    for (const { taken, values } of choices(offered, fixed, new Map())) {
      const terms = [...first, ...[...values.values()].map(({ reference, value }) => this.ofGuard(reference, value))];
      if (taken) this.take(from, on, label, taken, terms);
      else if (on === "always") this.settle(from, terms);
      else from.misses.push(label);
    }
  }

  private settle(from: Node, terms: Edge["terms"]): void {
    const { invoke } = from.state;
    const starts =
      invoke && from.when === "entered" ? [{ ...contractOf(this.contracts.actors, invoke), name: show(invoke) }] : [];
    from.edges.push({ from, to: this.node(from.state, "settled"), label: "", terms: [...terms, ...starts] });
  }

  private take(from: Node, on: string, event: string, [source, transition]: Offered, before: Edge["terms"]): void {
    const target = this.states.find(({ name }) => name === transition.target);
    const { left, entered } = target
      ? this.crossing(from.state, source, target, transition.reenter)
      : { left: [], entered: [] };
    const terms = [
      ...before,
      ...this.ofActions([...left.flatMap(({ exit }) => exit), ...transition.actions]),
      ...entered.flatMap((state) => this.onEntering(state)),
    ];
    const leaf = entered.at(-1);
    const guard = on !== "onDone" && transition.guard ? show(transition.guard) : "";
    const label = [event, guard].filter(Boolean).join(", if ");
    const to = leaf ? this.node(leaf, "entered") : this.node(from.state, "tried again");
    from.edges.push({ from, to, on, label, terms });
  }

  /** The states that a transition exits and enters. It leaves its source only for an outside target, or with `reenter`. */
  private crossing(leaf: State, source: State, target: State, reenter = false): Record<"left" | "entered", State[]> {
    const here = this.lineage(leaf);
    const there = this.lineage(target);
    const around = this.lineage(source)
      .slice(1)
      .find((state) => there.slice(1).includes(state));
    const domain = there.includes(source) && !reenter ? source : (around ?? source);
    const entered = [...there.slice(0, there.indexOf(domain)).reverse(), ...initialsOf(target).slice(1)];
    return { left: here.slice(0, here.indexOf(domain)), entered };
  }

  private ofGuard(reference: Reference, value: boolean): Edge["terms"][number] {
    return { ...contractOf(this.contracts.guards, reference)?.[value ? "ifTrue" : "ifFalse"], name: reference.name };
  }

  private ofActions(actions: Reference[]): Edge["terms"] {
    return actions.map(({ name }) => ({ ...this.contracts.actions[name], name }));
  }

  private onEntering({ tags, entry }: State): Edge["terms"] {
    return [...tags.map((name) => ({ ...this.contracts.tags[name], name })), ...this.ofActions(entry)];
  }
}
