import { stripVTControlCharacters } from "node:util";
import { asMessage, type Message, shellCommand } from "../base/message.ts";
import { lines } from "../base/text.ts";

/** A terminal cannot go to a session. */
const OPENCODE_ONLY = ["open"];

/** A message with the commands that a terminal takes, for the background loop of this name. No text can steer the terminal. */
export function forTerminal(message: Message | string, loop?: string): string {
  const { text, next = [] } = asMessage(message);
  const commands = next
    .filter(({ command }) => !OPENCODE_ONLY.includes(command))
    .map((each) => (each.command === "start" ? each : { ...each, loop: each.loop ?? loop }))
    .map((each) => `${shellCommand(each)}: ${each.purpose}`);
  return stripVTControlCharacters(lines(text, commands)).replace(/[^\P{Cc}\n\t]/gu, "");
}
