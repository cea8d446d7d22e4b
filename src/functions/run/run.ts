import { type AnyActorRef, type AnyMachineSnapshot, createActor } from "xstate";
import type { Chart } from "../../chart/chart.ts";
import { compile, testWith } from "../../chart/compile.ts";
import { type Condition, holds, leaves, show } from "../../chart/condition.ts";
import { explain } from "../../chart/explain.ts";
import { restore } from "../../chart/restore.ts";
import type { Definition } from "../load/definition.ts";
import type { Scope } from "./conditions.ts";
import type { Handlers } from "./handlers.ts";
import { chartOf, conditionsOf, type Guards, lifecycleImplementations, type Outlets } from "./lifecycle.ts";
import { fill } from "./params.ts";
import type { SessionStore } from "./session-store.ts";
import { Memory, PHASES, type Phase, Rules, type StoredRun } from "./stored.ts";

type LifecycleEvent =
  | { type: "activate"; memory: Memory }
  | { type: "learn"; change: Partial<Memory> }
  | { type: "deactivate" | "finish" | "evaluate" | "idle" | "user_message" | "prompted" };

/** One function in one session: its actor, and what can be read from its snapshot. */
export class FunctionRun implements Scope {
  readonly name: string;
  readonly chart: Chart;
  readonly actor: AnyActorRef;
  readonly sessionStore: SessionStore;
  /** The function's `handlers:` module, loaded at each activation. */
  handlers?: Handlers;
  private readonly rules: Rules;
  private readonly guards: Guards;

  /** Throws if the chart has no state that the snapshot names. */
  constructor(
    readonly definition: Definition,
    /** The agent whose folders the file was found in. */
    readonly agent: string,
    outlets: Outlets,
    stored?: StoredRun["snapshot"],
  ) {
    const implementations = lifecycleImplementations(definition, outlets);
    this.name = definition.name;
    this.sessionStore = outlets.sessionStore;
    this.guards = implementations.guards;
    this.rules = Rules.parse(definition);
    this.chart = chartOf(definition);
    const machine = compile(this.chart, implementations);
    const input = Memory.parse({});
    this.actor = stored ? restore(machine, stored.value, stored.context) : createActor(machine, { input });
    this.actor.start();
  }

  private get snapshot(): AnyMachineSnapshot {
    return this.actor.getSnapshot();
  }

  get memory(): Memory {
    return this.snapshot.context;
  }

  get phase(): Phase {
    return PHASES.find((phase) => this.is(phase)) ?? "inactive";
  }

  /** The condition that ends the current phase: the gate, or else `continue_until`. */
  get awaited(): Condition | undefined {
    return this.is("gated") ? this.definition.gate : this.definition.continue_until;
  }

  /** The leaves that keep a gated function from being active, or an active one from being complete. */
  get unmet(): string[] {
    const next = this.is("gated") ? "active" : "complete";
    const exits = explain(this.chart, this.snapshot.value, (leaf) => this.holds(leaf));
    const missing = exits.find(({ event, target }) => target === next && event !== "finish")?.unmet ?? [];
    // `handler_done` is internal, and a handler may not decide completion at all, so the user is not shown it.
    return [...new Set(missing)]
      .filter((leaf) => leaf !== "handler_done")
      .map((leaf) => fill(leaf, this.memory.params));
  }

  is(tag: Phase | "running" | "speaks" | "due"): boolean {
    return this.snapshot.hasTag(tag);
  }

  /** Returns whether the event changed anything. */
  send(event: LifecycleEvent): boolean {
    const before = this.snapshot;
    this.actor.send(event);
    return this.snapshot !== before;
  }

  learn(change: Partial<Memory>): void {
    this.send({ type: "learn", change });
  }

  /** Adds to one of the memory's sets. */
  note(key: "tools" | "signals" | "wanted" | "injects" | "requests", item: string): void {
    if (!this.memory[key].includes(item)) this.learn({ [key]: [...this.memory[key], item] });
  }

  /** Whether a condition is true. The conditions named in `assumed` count as true. */
  holds(condition: Condition, assumed: string[] = []): boolean {
    const guards = { ...this.guards, gate: ({ opened }: Memory): boolean => opened };
    const test = testWith(guards, this.memory, {} as never);
    return holds(condition, (leaf) => assumed.includes(leaf.name) || test(leaf));
  }

  toStored(): StoredRun {
    const { name, agent, phase, unmet, rules, memory: context } = this;
    const schemaVersion = this.definition.state_schema_version;
    const all = conditionsOf(rules).flatMap(({ condition }) => leaves(condition));
    const holding = all.filter((leaf) => this.holds(leaf)).map(show);
    const snapshot = { value: this.snapshot.value, context };
    return { name, agent, phase, unmet, schemaVersion, rules, holding, snapshot };
  }
}
