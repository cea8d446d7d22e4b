import { appendFileSync } from "node:fs";
import { inStore } from "../../base/files.ts";

/** What was wrong with an attempt. The state file keeps this only for the last one. */
export interface FailedAttempt {
  attempt: number;
  headline?: string;
  /** The first few of `count` findings. An attempt that was blocked or cut short has none. */
  faults: { source: string; name: string; file?: string; line?: number; message: string; old?: string; new?: string }[];
  count: number;
  /** The paths of the checks' whole output, with ", " between them. */
  log?: string;
}

/** One line of the journal: an event, and where it left the loop. */
export interface Entry {
  /** Milliseconds since 1970. */
  at: number;
  event: string;
  /** The active states, outermost first. */
  states: string[];
  /** The transitions that were taken, including those through states that last no time. */
  moves: [from: string, to: string][];
  /** For each move, the guard of its transition in words, or "". */
  guards?: string[];
  phase: string;
  step: number;
  attempt: number;
  actions: number;
  costUsd: number;
  /** A pause's code, an actor's outcome, or a tool's name. */
  detail?: string;
  failure?: FailedAttempt;
  /** Why the loop has just paused, or given up a step. */
  reason?: string;
  /** The paths of the logs that the reason is about. */
  log?: string;
  /** What an approval was for. */
  approved?: "plan" | "changes" | "findings" | "baseline" | "flags";
  /** A hint, what was approved, a new budget, the steps that were added, or the result of a landing. */
  text?: string;
  /** The flags that the event raised. */
  flags?: string[];
  /** A commit that the loop has just made. `step` is the committed step, or the first step that a revert undoes. */
  commit?: { is: "step" | "backup" | "revert"; id: string; step?: number };
}

/** Each loop has a journal of its own, in the store. */
export const journalPath = (loop: string): string[] => ["loops", loop, "journal.jsonl"];

/** Each entry starts with a line break, so an entry that a crash has cut off does not damage the next. */
export const appendJournal = (dir: string, loop: string, entry: Entry): void =>
  appendFileSync(inStore(dir, ...journalPath(loop)), `\n${JSON.stringify(entry)}`);
