import type { Next } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";

const MAX_GOAL_BYTES = 100_000;

export const START: Next = { command: "start", args: "<goal>", purpose: "start one" };

const HEADING = /^\s*(?:<!--[^>]*-->\s*)*(?:#{1,6}[ \u00a0]+(\S.*)|(\S.*)\n={3,}\s)/;

/** The goal's title is its first heading, if it begins with one as a ticket does. */
export const titleOf = (goal: string): string => oneLine(HEADING.exec(goal)?.slice(1).find(Boolean) ?? goal);

/** The goal with a tracker's title as its heading, unless it has one of its own. */
export const withTitle = (goal: string, title: string | null | undefined): string =>
  title?.trim() && !goal.startsWith("# ") ? `# ${oneLine(title)}\n\n${goal}`.trim() : goal;

export function requireGoal(goal: string): void {
  const bytes = Buffer.byteLength(goal);
  if (!goal.trim()) throw new Problem("There is no loop to resume.", [START]);
  if (bytes > MAX_GOAL_BYTES)
    throw new Problem(
      `The goal has ${bytes} bytes, and the limit is 100 kB. Put it in a file, and give the file's name in the goal.`,
    );
}
