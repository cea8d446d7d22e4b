/** Who wrote a message of the history. */
export interface Origin {
  /** `joined` is the user, in a turn of LoopCraft's. `host` is OpenCode, such as its "continue" after a compaction. */
  from: "user" | "joined" | "loopcraft" | "agent" | "summary" | "host";
  chapter?: string;
}

/** Leaves out LoopCraft's prompts and the agent's work in all chapters but the last. The user's words and summaries stay. */
export function fold<Message>(messages: Message[], originOf: (message: Message) => Origin): Message[] {
  let current: string | undefined;
  const chapters = messages.map(originOf).map(({ from, chapter }) => {
    if (from === "loopcraft" || from === "joined" || from === "user") current = chapter;
    return from === "loopcraft" || from === "agent" ? current : undefined;
  });
  const last = chapters.findLast(Boolean);
  return messages.filter((_, index) => !chapters[index] || chapters[index] === last);
}
