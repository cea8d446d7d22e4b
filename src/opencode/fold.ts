/** Who wrote a message of the history. */
export interface Origin {
  /** `joined` is a user's message during a turn that LoopCraft began. `host` is a message from OpenCode itself. */
  from: "user" | "joined" | "loopcraft" | "agent" | "summary" | "host";
  chapter?: string;
}

/** Drops LoopCraft's prompts and the agent's work from all chapters but the last. User messages and summaries stay. */
export function fold<Message>(messages: Message[], originOf: (message: Message) => Origin): Message[] {
  let current: string | undefined;
  const chapters = messages.map(originOf).map(({ from, chapter }) => {
    if (from === "loopcraft" || from === "joined" || from === "user") current = chapter;
    return from === "loopcraft" || from === "agent" ? current : undefined;
  });
  const last = chapters.findLast(Boolean);
  return messages.filter((_, index) => !chapters[index] || chapters[index] === last);
}
