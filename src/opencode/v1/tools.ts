import { type ToolDefinition, tool } from "@opencode-ai/plugin";
import type { ToolKinds } from "../host.ts";
import type { Tool } from "../tools.ts";

export const KINDS: ToolKinds = {
  bash: ["shell", "command"],
  edit: ["edit", "filePath"],
  write: ["edit", "filePath"],
  multiedit: ["edit", "filePath"],
  apply_patch: ["patch", "patchText"],
  task: ["subagent", "subagent_type"],
  read: ["read", "filePath"],
  grep: ["search", "path"],
  list: ["read"],
  invalid: ["read"],
};

/** Stand-in tools are left out, because OpenCode 1 has all of them itself. */
export function definitionsOf(tools: Tool[]): Record<string, ToolDefinition> {
  const definitionOf = ({ description, args, run }: Tool): ToolDefinition => ({
    description,
    args: args(tool.schema as never) as never,
    execute: (given, { sessionID, agent }) => run(given, { session: sessionID, agent }),
  });
  return Object.fromEntries(tools.filter(({ isStandIn }) => !isStandIn).map((each) => [each.name, definitionOf(each)]));
}
