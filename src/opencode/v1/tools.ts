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
  list: ["read"],
  invalid: ["read"],
};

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
