import type { Part, TextPart } from "@opencode-ai/sdk";
import type { ParsedMessage } from "../../functions/run/conversation.ts";
import { isTyped } from "./marks.ts";

/** Writes the parsed message back into its parts. OpenCode requires the array to be changed in place. */
export function rewrite(parts: Part[], original: string, { text, notes, instead }: ParsedMessage): void {
  const typed = parts.filter(isTyped);
  const last = parts.at(-1);
  if (!last) return;
  const { sessionID, messageID } = last;
  // Parts are shown in the order of their ids.
  const add = (suffix: string, fields: Pick<TextPart, "text" | "ignored" | "synthetic" | "time">): number =>
    parts.push({ type: "text", id: `${last.id}${suffix}`, sessionID, messageID, ...fields });
  if (text !== original && typed[0]) {
    typed[0].text = text;
    for (const part of typed.slice(1)) parts.splice(parts.indexOf(part), 1);
  }
  if (instead) {
    for (const part of typed) part.ignored = true;
    add("a", { text: instead, synthetic: true });
  }
  if (notes.length > 0)
    add("b", { text: notes.join("\n\n"), ignored: true, time: { start: Date.now(), end: Date.now() } });
}
