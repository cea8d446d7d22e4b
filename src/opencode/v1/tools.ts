import { type ToolDefinition, tool } from "@opencode-ai/plugin";
import type { ToolCall } from "../host.ts";
import type { Tool } from "../wiring.ts";

/** Each tool's kind, and the argument that is its subject. */
const KINDS: Record<string, [kind: ToolCall["kind"], subject: string]> = {
  bash: ["shell", "command"],
  edit: ["edit", "filePath"],
  write: ["edit", "filePath"],
  multiedit: ["edit", "filePath"],
  apply_patch: ["patch", "patchText"],
  task: ["subagent", "subagent_type"],
  read: ["read", "filePath"],
};

const WRITES_NOTHING = /^(grep|glob|list|webfetch|websearch|todo\w+|question|skill|invalid)$/;

/** The tool with which the agent asks the user. */
export const QUESTION = "question";

export function callOf(session: string, name: string, args: Record<string, unknown> = {}): ToolCall {
  const known = Object.hasOwn(KINDS, name) && KINDS[name];
  if (known) return { session, name, args, kind: known[0], subject: String(args[known[1]]) };
  return { session, name, args, kind: WRITES_NOTHING.test(name) ? "read" : "other" };
}

/** An MCP tool's result has `content` in place of `output`. */
export function outputOf(result?: { output?: string; content?: { text?: string }[] }): string {
  return result?.output ?? result?.content?.map(({ text = "" }) => text).join("\n") ?? "";
}

/** Stand-in tools are left out, because OpenCode 1 has all of them itself. */
export const definitionsOf = (tools: Tool[]): Record<string, ToolDefinition> =>
  Object.fromEntries(
    tools
      .filter(({ isStandIn }) => !isStandIn)
      .map(({ name, description, args, run }) => [
        name,
        tool({
          description,
          args: args(tool.schema as never) as never,
          execute: (given, { sessionID, agent }) => run(given as never, { session: sessionID, agent }),
        }),
      ]),
  );
