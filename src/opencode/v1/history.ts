import type { Message, Part } from "@opencode-ai/sdk";
import type { Origin } from "../fold.ts";
import type { ModelCall } from "../host.ts";
import { isTyped, markOf } from "./marks.ts";

// The history that a call to the model is about to send.

export interface HistoryEntry {
  info: Message;
  parts: Part[];
}

export function originOf({ info, parts }: HistoryEntry): Origin {
  if (info.role === "assistant") return { from: info.summary ? "summary" : "agent" };
  const mark = markOf(parts);
  if (mark?.kind === "prompt") return { from: "loopcraft", chapter: mark.chapter };
  if (mark?.kind === "joined") return { from: "joined", chapter: mark.chapter };
  return { from: parts.some(isTyped) ? "user" : "host" };
}

const takesText = (part: Part, { role }: Message): boolean =>
  part.type === "tool"
    ? ["completed", "error"].includes(part.state.status)
    : part.type === "text" && !part.ignored && role === "user";

export function modelCallOf(messages: HistoryEntry[]): ModelCall | undefined {
  const first = messages.findLast(({ info, parts }) => info.role === "user" && markOf(parts)?.kind !== "joined");
  const newest = messages.flatMap(({ info, parts }) => parts.filter((part) => takesText(part, info))).at(-1);
  return first && { session: first.info.sessionID, turn: first.info.id, newest: newest?.id };
}

function withText(part: Part, text: string | undefined): Part {
  if (text === undefined) return part;
  if (part.type === "text") return { ...part, text: part.text + text };
  if (part.type !== "tool") return part;
  const { state } = part;
  if (state.status === "error") return { ...part, state: { ...state, error: state.error + text } };
  return state.status === "completed" ? { ...part, state: { ...state, output: state.output + text } } : part;
}

/** `added` maps the id of a part to the text to append to that part. */
export const withAdded = (messages: HistoryEntry[], added: Map<string, string> | undefined): HistoryEntry[] =>
  added?.size
    ? messages.map((entry) => ({ ...entry, parts: entry.parts.map((part) => withText(part, added.get(part.id))) }))
    : messages;
