import { randomUUID } from "node:crypto";
import { Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import type { Extension } from "./events.ts";
import { hasEnded, phaseOf, type Snapshot } from "./report/status.ts";

// A revision is one more step for a loop that has ended.

const MAX_REVISION_BYTES = 100_000;

const MAX_TITLE = 100;

export const REVISE = { command: "revise", args: "<text>", purpose: "ask for a change, as one more step" };

/** The first line of the user's text is the step's title. */
export function typedRevision(typed: string): Extension {
  const text = typed.trim();
  const bytes = Buffer.byteLength(text);
  if (!text) throw new Problem("The revision is empty.", [{ ...REVISE, purpose: "say what should change" }]);
  if (bytes > MAX_REVISION_BYTES)
    throw new Problem(`The revision has ${bytes} bytes, and the limit is 100 kB. Split it, or name a file in it.`);
  const [first = "", ...rest] = text.split(/\r?\n/);
  const title = oneLine(first.replace(/^#+ /, ""), MAX_TITLE);
  const details = title.length > MAX_TITLE ? text : rest.join("\n").trim();
  return { steps: [{ title, details: details || undefined, revises: true }], revision: text, handles: [randomUUID()] };
}

/** Whether the loop was halted in this very revision. Giving it again then goes on with it. */
export function isHaltedIn({ value, context }: Snapshot, { steps: [given] }: Extension): boolean {
  const last = context.plan.steps.findLast(({ revises }) => revises);
  return phaseOf(value) !== "done" && last?.title === given?.title && last?.details === given?.details;
}

export function requireRevisable({ value, context }: Snapshot): void {
  const phase = phaseOf(value);
  if (!hasEnded(phase))
    throw new Problem(`Only a loop that has ended can be revised, and this one is ${phase.replace("_", " ")}.`, [
      { command: "hint", args: "<text>", purpose: "tell the agent now" },
      { command: "status", purpose: "see what it waits for" },
    ]);
  if (!context.plan.approved)
    throw new Problem("The loop was stopped before its plan was approved, so it has no work to revise.", [
      context.task.background
        ? { command: "retry", purpose: "start it anew" }
        : { command: "start", args: "<goal>", purpose: "start a new one" },
    ]);
}
