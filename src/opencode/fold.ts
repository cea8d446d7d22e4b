import type { Message, Part } from "@opencode-ai/sdk";
import { isTyped, markOf } from "./marks.ts";

export interface Entry {
  info: Message;
  parts: Part[];
}

/** Leaves out LoopCraft's prompts and the agent's work in all chapters but the last. The user's words and summaries stay. */
export function fold(messages: Entry[]): Entry[] {
  let chapter: string | undefined;
  const chapters = messages.map(({ info, parts }) => {
    if (info.role === "assistant") return info.summary ? undefined : chapter;
    const mark = markOf(parts);
    // OpenCode's own messages, such as "continue" after a compaction, go on with the chapter.
    if (mark?.kind === "prompt" || mark?.kind === "joined") chapter = mark.chapter;
    else if (parts.some(isTyped)) chapter = undefined;
    return mark?.kind === "prompt" ? chapter : undefined;
  });
  const last = chapters.findLast(Boolean);
  return messages.filter((_, index) => !chapters[index] || chapters[index] === last);
}
