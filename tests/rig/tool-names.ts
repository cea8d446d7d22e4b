// Scripts and assertions use the tool names of OpenCode 1. OpenCode 2 has renamed some tools and their arguments.
import type { Reply } from "./model.ts";
import type { Version } from "./version.ts";

const TOOLS_IN_2 = { bash: "shell", task: "subagent", apply_patch: "patch" };

/** An argument that maps to `null` is gone. */
const ARGUMENTS_IN_2 = {
  bash: { description: null },
  read: { filePath: "path" },
  write: { filePath: "path" },
  edit: { filePath: "path" },
  task: { subagent_type: "agent" },
};

export const nameIn1 = (name: string) => Object.keys(TOOLS_IN_2).find((old) => TOOLS_IN_2[old] === name) ?? name;

function callIn2({ name, args = {} }: Reply["tools"][number]) {
  const renamed = ARGUMENTS_IN_2[name] ?? {};
  const kept = Object.entries(args).filter(([key]) => renamed[key] !== null);
  return {
    name: TOOLS_IN_2[name] ?? name,
    args: Object.fromEntries(kept.map(([key, value]) => [renamed[key] ?? key, value])),
  };
}

export const replyIn = <T extends Reply>(version: Version, reply: T): T =>
  version === 2 && reply.tools ? { ...reply, tools: reply.tools.map(callIn2) } : reply;
