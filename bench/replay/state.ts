// What a loop has stored: its state file and its journal.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Entry } from "../../src/loop/store/journal.ts";

export interface Finding {
  source: string;
  strength?: string;
  name?: string;
  file?: string;
  line?: number;
  message: string;
}

interface Work {
  question?: Finding[];
  verdict?: { stage: string; faults: Finding[] };
}

export interface Context {
  id: string;
  plan: { steps: Step[] };
  step: Work;
}

export interface Step {
  status: string;
  verdicts: string[];
  caveats: string[];
  evidence?: string[];
}

export interface Flag {
  step: number;
  rule: string;
  file?: string;
  message: string;
}

export interface State {
  phase: string;
  reason?: { code: string; message: string };
  steps: Step[];
  flags?: Flag[];
  mutants?: { tried: number; survived: unknown[] };
  snapshot: { context: Context };
}

export const readState = (dir: string): State =>
  JSON.parse(readFileSync(join(dir, ".opencode/loop-state.json"), "utf8"));

/** From 1, and 0 when no step is open. */
export const activeStep = (context: Context): number =>
  context.plan.steps.findIndex(({ status }) => status === "active") + 1;

/** What the agent's next turn is asked, or is sent back for. */
export function findingsOf(context: Context): Finding[] {
  const findings = context.step.question ?? context.step.verdict?.faults ?? [];
  return findings.map(({ source, strength = "refusal", name, file, line, message }) => {
    return { source, strength, name, file, line, message };
  });
}

export function readJournal(dir: string, { snapshot }: State): Entry[] {
  const text = readFileSync(join(dir, ".opencode/loopcraft/loops", snapshot.context.id, "journal.jsonl"), "utf8");
  return text.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
}

/** Milliseconds by innermost state, over the entries that `counts` takes. */
export function timeByState(journal: Entry[], counts: (entry: Entry) => boolean): Record<string, number> {
  const times: Record<string, number> = {};
  for (const [index, entry] of journal.entries()) {
    const state = entry.states.at(-1)?.split(".").at(-1) ?? "";
    if (counts(entry)) times[state] = (times[state] ?? 0) + (journal[index + 1] ?? entry).at - entry.at;
  }
  return times;
}
