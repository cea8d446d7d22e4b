import type { Message } from "../base/message.ts";
import { processWide } from "../base/process-wide.ts";
import type { Severity } from "../session/host.ts";

// An OpenCode that the `loopcraft` command has started has no TUI. There the plugin reports on standard output, a line
// of JSON for each entry. It goes one way only, so no command can come in by it.

/** The variable that switches the feed on. Its value begins each line, which sets those apart from OpenCode's own. */
export const FEED_PREFIX = "LOOPCRAFT_FEED";

export type FeedEntry =
  /** `isListed` says that the user's own config lists the plugin. */
  | { type: "loaded"; options: Record<string, unknown>; isListed: boolean }
  | { type: "message"; message: Message; severity?: Severity }
  | { type: "tool"; text: string }
  | { type: "asked"; about: "permission" | "question"; session: string; id: string; text: string };

const prefix = processWide("feed", process.env[FEED_PREFIX] ?? "");
// An OpenCode that a check or the agent starts is not the command's.
delete process.env[FEED_PREFIX];

/** Whether the `loopcraft` command has started this OpenCode. */
export const isFed = prefix !== "";

export function feed(dir: string, entry: FeedEntry): void {
  if (isFed) process.stdout.write(`\n${prefix}${JSON.stringify({ dir, ...entry })}\n`);
}

/** A command's reply reaches its sender as the answer. */
export function feedToast(dir: string, message: Message, severity: Severity): void {
  if (!("outcome" in message)) feed(dir, { type: "message", message, severity });
}
