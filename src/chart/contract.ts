import { type Reference, show } from "./condition.ts";

/**
 * What a guard, action or actor declares about itself, for the proofs. A fact is true from where it is ensured until it
 * is invalidated. Invalidating `passed` also invalidates `passed(checks)`. A limit is something that runs out, such
 * as attempts.
 */
export interface Contract {
  needs?: string[];
  ensures?: string[];
  invalidates?: string[];
  /** Limits that are known not to be reached yet. */
  checks?: string[];
  spends?: string[];
  resets?: string[];
}

export interface GuardContract {
  ifTrue?: Contract;
  ifFalse?: Contract;
  /** The guard is true when the actor that has just ended returned the outcome that is the guard's argument. */
  readsOutcome?: boolean;
}

/** The actor's own contract applies as soon as the actor starts, because the actor may be stopped at any point. */
export interface ActorContract extends Contract {
  outcomes: Record<string, Contract>;
  /** The tags that a state must have to run this actor. */
  tags?: string[];
}

export interface EventContract extends Contract {
  /** A person sends this event, so a cycle that needs it cannot run by itself. */
  user?: boolean;
  /** Every state must take the event, and reach one of the tags `at` without passing a state with the tag `past`. */
  halts?: { at: string[]; past: string };
}

export type Declared<Implementation, Its> = Implementation & { contract?: Its };

/** All that the proofs know about a chart's code. A key may have an argument, as in `run_stage(checks)`. */
export interface Contracts {
  guards: Record<string, GuardContract | undefined>;
  actions: Record<string, Contract | undefined>;
  actors: Record<string, ActorContract | undefined>;
  events: Record<string, EventContract>;
  /** What must be true to enter a state with this tag. */
  tags: Record<string, Contract>;
  /** What is true when the machine starts. */
  atStart?: string[];
  /** A state that does nothing by itself must have one of these tags, and no other state may. */
  restingTags: string[];
}

export const contractsOf = <Its>(all: Record<string, { contract?: Its }>): Record<string, Its | undefined> =>
  Object.fromEntries(Object.entries(all).map(([name, each]) => [name, each.contract]));

/** The contract for the reference's name with its argument, or else for its name alone. */
export const contractOf = <Its>(all: Record<string, Its>, reference: Reference): Its | undefined =>
  all[show(reference)] ?? all[reference.name];
