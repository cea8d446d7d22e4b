import { stripVTControlCharacters } from "node:util";
import { asMessage, type Message, shellCommand } from "../base/message.ts";
import { lines, revealed } from "../base/text.ts";

/**
 * Formats a message and its next commands for a terminal. `loop` names the background loop that the commands are for.
 * Control characters are removed, so that the text cannot control the terminal. Direction controls are shown as codes.
 */
export function forTerminal(message: Message | string, loop?: string): string {
  const { text, next = [] } = asMessage(message);
  const commands = next
    .filter(({ command }) => command !== "open") // Only OpenCode can open a session.
    .map((each) => (each.command === "start" ? each : { ...each, loop: each.loop ?? loop }))
    .map((each) => `${shellCommand(each)}: ${each.purpose}`);
  return stripVTControlCharacters(revealed(lines(text, commands))).replace(/[^\P{Cc}\n\t]/gu, "");
}
