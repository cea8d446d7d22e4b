import { type AnyActorRef, type AnyMachineSnapshot, createActor } from "xstate";
import type { Chart } from "../../chart/chart.ts";
import { compile, type Implementations, testWith } from "../../chart/compile.ts";
import { type Condition, holds, leaves, show } from "../../chart/condition.ts";
import { explain } from "../../chart/explain.ts";
import { restore } from "../../chart/restore.ts";
import type { Definition } from "../load/definition.ts";
import type { Scope } from "./conditions.ts";
import {
  chartOf,
  conditionsOf,
  type Event,
  type LifecycleEvent,
  lifecycleWords,
  type Surroundings,
} from "./lifecycle.ts";
import { fill } from "./params.ts";
import type { SessionStore } from "./session-store.ts";
import { Memory, PHASES, type Phase, Rules, type StoredRun } from "./stored.ts";

/** One function in one session: its actor, and what can be read from its snapshot. */
export class Run implements Scope {
  readonly name: string;
  readonly chart: Chart;
  readonly actor: AnyActorRef;
  readonly sessionStore: SessionStore;
  private readonly rules: Rules;
  private readonly guards: Implementations<Memory, Event>["guards"];

  /** Throws if the chart has no state that the snapshot names. */
  constructor(
    readonly definition: Definition,
    /** The agent in whose view the file was found. */
    readonly agent: string,
    around: Surroundings,
    stored?: StoredRun["snapshot"],
  ) {
    const words = lifecycleWords(definition, around);
    this.name = definition.name;
    this.sessionStore = around.sessionStore;
    this.guards = words.guards;
    this.rules = Rules.parse(definition);
    this.chart = chartOf(definition);
    const machine = compile(this.chart, words);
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

  /** The leaves that keep a gated function from being active, or an active one from being complete. */
  get unmet(): string[] {
    const next = this.is("gated") ? "active" : "complete";
    const exits = explain(this.chart, this.snapshot.value, testWith(this.guards, this.memory, {} as Event));
    const missing = exits.find(({ event, target }) => target === next && event !== "finish")?.unmet ?? [];
    // A handler need not have a say in completion, so the user is not shown its word.
    return [...new Set(missing)]
      .filter((leaf) => leaf !== "handler_done")
      .map((leaf) => fill(leaf, this.memory.params));
  }

  is(tag: Phase | "running" | "speaks" | "due"): boolean {
    return this.snapshot.hasTag(tag);
  }

  /** Says whether the event changed anything. */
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

  /** Whether a condition holds, or would if the `assumed` ones did. */
  holds(condition: Condition, assumed: string[] = []): boolean {
    const test = testWith(this.guards, this.memory, {} as Event);
    return holds(
      condition,
      (word) => assumed.includes(word.name) || (word.name === "gate" ? this.memory.opened : test(word)),
    );
  }

  toStored(): StoredRun {
    const { name, agent, phase, unmet, rules, memory: context } = this;
    const schemaVersion = this.definition.state_schema_version;
    const words = conditionsOf(rules).flatMap(({ condition }) => leaves(condition));
    const holding = words.filter((word) => this.holds(word)).map(show);
    return {
      name,
      agent,
      phase,
      unmet,
      schemaVersion,
      rules,
      holding,
      snapshot: { value: this.snapshot.value, context },
    };
  }
}
