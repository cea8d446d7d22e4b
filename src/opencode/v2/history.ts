import type { SessionRequest } from "@opencode/plugin/promise/session";
import type { Source, Sources } from "./origins.ts";

// The history that a call to the model is about to send.

type Message = SessionRequest["messages"][number];
type Part = Message["content"][number];

export interface HistoryEntry {
  message: Message;
  source: Source;
}

export async function entriesOf({ sessionID, messages }: SessionRequest, sources: Sources): Promise<HistoryEntry[]> {
  const ids = messages.flatMap(({ id, role }) => (role === "user" && id ? id : []));
  const known = await sources.of(sessionID, ids);
  return messages.map((message) => {
    const isAgent = message.role === "assistant" || message.role === "tool";
    return { message, source: isAgent ? { from: "agent" } : (known.get(message.id ?? "") ?? { from: "host" }) };
  });
}

/** The messages that have arrived since the agent's last message or tool result. */
export const newMessages = (entries: HistoryEntry[]): HistoryEntry[] =>
  entries
    .slice(entries.findLastIndex(({ source }) => source.from === "agent") + 1)
    .filter(({ message }) => message.role === "user");

/**
 * Drops the messages that the model must not get, since OpenCode hides none. These are LoopCraft's notes, and each
 * LoopCraft prompt that was interrupted before its turn began, which OpenCode would send with the next message.
 */
export function forTheModel(entries: HistoryEntry[]): HistoryEntry[] {
  let next: Source["from"] | undefined;
  const isSent = ({ source: { from, special } }: HistoryEntry): boolean => {
    const isWithdrawn = from === "loopcraft" && (next === "loopcraft" || next === "user");
    if (from !== "host" && special !== "goal") next = from;
    return special !== "note" && !isWithdrawn;
  };
  return entries.toReversed().filter(isSent).toReversed();
}

/** The id of the message that began the turn. A summary also begins a turn, because it replaces the history. */
export const turnOf = (entries: HistoryEntry[]): string =>
  entries.findLast(({ source }) => ["user", "loopcraft", "summary"].includes(source.from))?.message.id ?? "";

const idOf = (message: Message): string | undefined =>
  message.role === "tool" ? message.content.findLast((part) => part.type === "tool-result")?.id : message.id;

/** The last tool result or message to the model. */
export function newestOf(entries: HistoryEntry[]): string | undefined {
  const newest = entries.findLast(({ message }) => message.role === "tool" || message.role === "user");
  return newest && idOf(newest.message);
}

function withText(part: Part, text: string): Part {
  if (part.type !== "tool-result") return part;
  const { result } = part;
  if (result.type === "content")
    return { ...part, result: { ...result, value: [...result.value, { type: "text", text }] } };
  const before = typeof result.value === "string" ? result.value : JSON.stringify(result.value);
  return { ...part, result: { type: result.type === "error" ? "error" : "text", value: before + text } };
}

/** `added` maps the id of a tool result or message to the text to append to it. */
export function messagesOf(entries: HistoryEntry[], added?: Map<string, string>): Message[] {
  return entries.map(({ message, source: { instead } }) => {
    const text = message.role === "assistant" ? undefined : added?.get(idOf(message) ?? "");
    if (text === undefined && instead === undefined) return message;
    const own: readonly Part[] = instead === undefined ? message.content : [{ type: "text", text: instead }];
    const content =
      message.role === "tool"
        ? own.map((part) => withText(part, text ?? ""))
        : [...own, ...(text === undefined ? [] : [{ type: "text", text }])];
    return { ...message, content } as Message;
  });
}
