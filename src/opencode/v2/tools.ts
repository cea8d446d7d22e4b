import type { ToolEditor } from "@opencode/plugin/promise/tool";
import { z } from "zod";
import { type ToolCall, type ToolKinds, toolCallOf } from "../host.ts";
import type { Tool } from "../tools.ts";

export const SHELL = "shell";

const KINDS: ToolKinds = {
  [SHELL]: ["shell", "command"],
  edit: ["edit", "path"],
  write: ["edit", "path"],
  patch: ["patch", "patchText"],
  subagent: ["subagent", "agent"],
  read: ["read", "path"],
  grep: ["search", "path"],
  opencode_session_move: ["relocate", "directory"],
  opencode_worktree_remove: ["relocate", "directory"],
};

const Arguments = z.record(z.string(), z.unknown()).catch({});

export const callOf = (session: string, name: string, input: unknown): ToolCall =>
  toolCallOf(KINDS, session, name, Arguments.parse(input));

function schemaOf({ args }: Tool): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(z.object(args(z)), { io: "input" });
  return schema;
}

/** Adds the tools, and returns the names of the tools that were added. */
export function addTools(editor: ToolEditor, tools: Tool[]): string[] {
  const wanted = tools.filter(({ name, isStandIn }) => !(isStandIn && editor.get(name)));
  for (const tool of wanted)
    editor.add({
      name: tool.name,
      description: tool.description,
      input: schemaOf(tool) as never,
      // Otherwise the model could call it only from a script.
      options: { codemode: false },
      execute: async (args, { sessionID, agent }) => ({
        content: await tool.run(args as never, { session: sessionID, agent }),
      }),
    });
  return wanted.map(({ name }) => name);
}

/** OpenCode refuses an object where a tool declares a string, but models often send one. So pass it as JSON text. */
export function withObjectsAsText(tool: Tool, args: Record<string, unknown>): Record<string, unknown> {
  const { properties = {} } = schemaOf(tool);
  const isText = (name: string): boolean => (properties[name] as { type?: string } | undefined)?.type === "string";
  const objects = Object.entries(args).filter(([name, value]) => isText(name) && value && typeof value === "object");
  return { ...args, ...Object.fromEntries(objects.map(([name, value]) => [name, JSON.stringify(value)])) };
}
