import type { Part, TextPart } from "@opencode-ai/sdk";

/** What LoopCraft writes into a part's metadata, to know the message again. */
export type Mark =
  | { kind: "command"; name: string; args: string; flags?: unknown }
  | { kind: "note" }
  | { kind: "prompt"; chapter?: string }
  /** The user's message, sent into a turn of ours. */
  | { kind: "joined"; chapter?: string };

export const marked = (mark: Mark): { metadata: { loopcraft: Mark } } => ({ metadata: { loopcraft: mark } });

export const markOf = (parts: Part[]): Mark | undefined =>
  parts
    .map((part) => (part.type === "text" ? (part.metadata?.loopcraft as Mark | undefined) : undefined))
    .find(Boolean);

/** Whether the user wrote it. */
export const isTyped = (part: Part): part is TextPart => part.type === "text" && !part.synthetic && !part.ignored;
