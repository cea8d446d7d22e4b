import type { ToolEvent } from "../handler-api.ts";

/** After the agent calls `signal` with one of these types, it is not prompted again until the user writes. */
export const PAUSING_SIGNALS = ["need_approval", "need_clarification", "blocked"];

export const SIGNALS = ["answer", "revise_needed", "escalate", "handoff", "progress", ...PAUSING_SIGNALS];

// A function's file must work on both versions of OpenCode, which name some tools and arguments differently. This table
// gives the name that a file uses for each such tool, and for the tool's main argument.

const IN_FILES: Record<string, { tool?: string; argument: string }> = {
  shell: { tool: "bash", argument: "command" },
  subagent: { tool: "task", argument: "subagent_type" },
  patch: { tool: "apply_patch", argument: "patchText" },
  edit: { argument: "filePath" },
  read: { argument: "filePath" },
};

/** A file may also call a tool by its kind: `shell` is `bash`. */
export const toolNamed = (name: string): string => (Object.hasOwn(IN_FILES, name) && IN_FILES[name]?.tool) || name;

interface Call {
  name: string;
  kind: string;
  args: Record<string, unknown>;
  subject?: string;
}

export function asToolEvent({ name, kind, args, subject }: Call, output: string): ToolEvent {
  const { tool = name, argument } = IN_FILES[kind] ?? {};
  return { tool, args: argument && subject !== undefined ? { ...args, [argument]: subject } : args, output };
}
