import type { Config, Hooks } from "@opencode-ai/plugin";
import type { Part } from "@opencode-ai/sdk";
import type { Reply } from "../../base/message.ts";
import { COMMANDS } from "../commands.ts";
import { marked } from "./marks.ts";

const RESPONSE = "~effect/http/HttpServerResponse";

/**
 * Only a throw keeps a command from calling the model. OpenCode sends a thrown value of this shape as the HTTP
 * response. That is undocumented. If it changes, callers get a 500, and the command still works.
 */
export const handled = (reply: Reply): Error =>
  Object.assign(new Error("answered by LoopCraft"), {
    [RESPONSE]: RESPONSE,
    status: 200,
    cookies: { cookies: {} },
    headers: { "content-type": "application/json" },
    body: { _tag: "Uint8Array", contentType: "application/json", body: Buffer.from(JSON.stringify(reply)) },
  });

/** Only `chat.message` knows the user's agent and model, so a command is marked here and answered there. */
export const markCommand: Hooks["command.execute.before"] = async ({ command: name, arguments: args }, { parts }) => {
  const part = { type: "text", text: name, ...marked({ kind: "command", name, args }) };
  if (Object.hasOwn(COMMANDS, name)) parts.splice(0, parts.length, part as unknown as Part);
};

export function addCommands(config: Config): void {
  config.command ??= {};
  // A placeholder beyond the last word drops the arguments, so OpenCode cannot run !`commands` or read @files in them.
  for (const [name, { description }] of Object.entries(COMMANDS))
    config.command[name] = { template: `${name} $999999999`, description };
}
