import type { Message } from "../base/message.ts";
import { processWide } from "../base/process-wide.ts";
import type { Severity } from "../session/host.ts";

// An OpenCode that the `loopcraft` command started has no TUI. There the plugin reports on standard output, with a line
// of JSON for each entry. The feed is one-way, so nobody can send a command through it.

/** The variable that switches the feed on. Its value begins each line, to tell the feed from OpenCode's own output. */
export const FEED_PREFIX = "LOOPCRAFT_FEED";

export type FeedEntry =
  /** `isListed` says that the user's own config lists the plugin. */
  | { type: "loaded"; options: Record<string, unknown>; isListed: boolean }
  | { type: "message"; message: Message; severity?: Severity }
  | { type: "tool"; text: string }
  | { type: "asked"; about: "permission" | "question"; session: string; id: string; text: string };

const prefix = processWide("feed", process.env[FEED_PREFIX] ?? "");
// An OpenCode that a check or the agent starts must not inherit the feed.
delete process.env[FEED_PREFIX];

/** Whether the `loopcraft` command has started this OpenCode. */
export const isHeadless = prefix !== "";

export function feed(dir: string, entry: FeedEntry): void {
  if (isHeadless) process.stdout.write(`\n${prefix}${JSON.stringify({ dir, ...entry })}\n`);
}
