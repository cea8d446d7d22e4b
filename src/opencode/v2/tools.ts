import type { ToolEditor } from "@opencode/plugin/promise/tool";
import { z } from "zod";
import type { ToolCall } from "../host.ts";
import type { Tool } from "../wiring.ts";

export const SHELL = "shell";

/** The tool with which the agent asks the user. */
export const QUESTION = "question";

/** Each tool's kind, and the argument that is its subject. */
const KINDS: Record<string, [kind: ToolCall["kind"], subject: string]> = {
  [SHELL]: ["shell", "command"],
  edit: ["edit", "path"],
  write: ["edit", "path"],
  patch: ["patch", "patchText"],
  subagent: ["subagent", "agent"],
  read: ["read", "path"],
  opencode_session_move: ["relocate", "directory"],
  opencode_worktree_remove: ["relocate", "directory"],
};

const WRITES_NOTHING = /^(grep|glob|webfetch|websearch|todo\w+|question|skill)$/;

const Arguments = z.record(z.string(), z.unknown()).catch({});

export function callOf(session: string, name: string, input: unknown): ToolCall {
  const args = Arguments.parse(input);
  const known = Object.hasOwn(KINDS, name) && KINDS[name];
  if (known) return { session, name, args, kind: known[0], subject: String(args[known[1]]) };
  return { session, name, args, kind: WRITES_NOTHING.test(name) ? "read" : "other" };
}

export function outputOf(content: string | readonly { type: string; text?: string }[] = ""): string {
  return typeof content === "string" ? content : content.map(({ text = "" }) => text).join("\n");
}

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
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => [
      name,
      isText(name) && value && typeof value === "object" ? JSON.stringify(value) : value,
    ]),
  );
}
