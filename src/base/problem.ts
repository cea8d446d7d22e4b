import { closest, distance } from "fastest-levenshtein";
import { cut } from "./excerpt.ts";
import type { Next, Reply } from "./message.ts";

/** An error that the user can fix. Its message names the cause and the fix, and is shown with no stack trace. */
export class Problem extends Error {
  constructor(
    message: string,
    readonly next: Next[] = [],
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Returns the result of `work`, or undefined if `work` throws. */
export function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Returns a Problem instead of throwing it. */
export async function orProblem<T>(work: () => Promise<T> | T): Promise<T | Problem> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Problem) return error;
    throw error;
  }
}

/** An error's message, with advice added for a full disk. */
export function explained(error: unknown): string {
  const message = messageOf(error);
  return /no space left on device/i.test(message)
    ? `The disk is full. Free some space, and try again.\n${cut(message, 400)}`
    : message;
}

export const replyToError = (error: unknown): Reply => ({
  outcome: "refused",
  text: explained(error),
  next: error instanceof Problem ? error.next : [],
});

/** The known name that `name` is most likely a misspelling of. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;
  const lowered = known.map((each) => each.toLowerCase());
  const best = closest(name.toLowerCase(), lowered);
  return distance(name.toLowerCase(), best) <= Math.max(1, best.length / 3) ? known[lowered.indexOf(best)] : undefined;
}

/** Returns `unknown key "x". Did you mean "y"?`, or lists the known names when none is similar. */
export function unknown(kind: string, name: string, known: readonly string[]): string {
  const near = nearest(name, known);
  const advice = near ? `Did you mean "${near}"?` : `Known: ${known.slice(0, 30).join(", ") || "none"}.`;
  return `unknown ${kind} "${name}". ${advice}`;
}
