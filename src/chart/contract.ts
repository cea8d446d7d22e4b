/**
 * What a word of a chart declares of itself, for the proofs. A fact holds from the word that gives it to one that
 * voids it. A bound is something that runs out, such as attempts.
 */
export interface Contract {
  needs?: string[];
  ensures?: string[];
  invalidates?: string[];
  /** Bounds of which some is known to be left. */
  checks?: string[];
  spends?: string[];
  resets?: string[];
}

export interface GuardContract {
  ifTrue?: Contract;
  ifFalse?: Contract;
  /** The guard holds when the actor that has just ended gave the outcome that is its argument. */
  readsOutcome?: boolean;
}

/** Its own part applies when the actor starts, since it may be cut short at any point. */
export interface ActorContract extends Contract {
  outcomes: Record<string, Contract>;
}

export interface EventContract extends Contract {
  /** A person sends it, so a cycle that needs it cannot run by itself. */
  user?: boolean;
  /** Every state must take it, and come to one of these tags by itself, through no state that has the tag `past`. */
  halts?: { at: string[]; past: string };
}

export type Declared<Reference, Its> = Reference & { contract?: Its };

/** All that the proofs know of a vocabulary. A word with no contract changes nothing that they follow. */
export interface Contracts {
  guards: Record<string, GuardContract | undefined>;
  actions: Record<string, Contract | undefined>;
  actors: Record<string, ActorContract | undefined>;
  events: Record<string, EventContract>;
  /** What entering a state with this tag needs. */
  tags: Record<string, Contract>;
}

export const contractsOf = <Its>(words: Record<string, { contract?: Its }>): Record<string, Its | undefined> =>
  Object.fromEntries(Object.entries(words).map(([name, word]) => [name, word.contract]));
