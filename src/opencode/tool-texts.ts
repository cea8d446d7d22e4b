import { join } from "node:path";
import { FILES, readText } from "../base/files.ts";
import { shipped } from "../base/package.ts";

/** Reads `prompts/tools.md`, which has a line for each tool. It is not a template, to keep start-up fast. */
export function descriptions(dir: string): Record<string, string> {
  const text = `${readText(shipped("prompts", "tools.md"))}\n${readText(join(dir, FILES.prompts, "tools.md")) ?? ""}`;
  return Object.fromEntries([...text.matchAll(/^(\w+): (.+)$/gm)].map(([, name, description]) => [name, description]));
}

/** What the agent is told when a call is refused. Uses the built-in prompt if the project's lacks this reason. */
export async function refusalText(dir: string, why: string): Promise<string> {
  const { readPrompts } = await import("../config/prompts.ts");
  return readPrompts(dir)("refusal", { why }) || readPrompts(shipped())("refusal", { why });
}
