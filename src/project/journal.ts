import { appendFileSync } from "node:fs";
import type { StateValue } from "xstate";
import { inStore } from "./files.ts";

/** One line of the journal: an event, and where it left the loop. */
export interface Entry {
  /** Milliseconds since 1970. */
  at: number;
  event: string;
  state: StateValue;
  phase: string;
  step: number;
  attempt: number;
  actions: number;
  costUsd: number;
  /** A pause's code, an effect's outcome, or a tool's name. */
  detail?: string;
}

/** Each loop has a journal of its own, in the store. */
export const journalPath = (loop: string): string[] => ["loops", loop, "journal.jsonl"];

/** Each entry begins its own line, so that one which was torn by a crash spoils no other. */
export const appendJournal = (dir: string, loop: string, entry: Entry): void =>
  appendFileSync(inStore(dir, ...journalPath(loop)), `\n${JSON.stringify(entry)}`);
