import { shipped } from "../base/package.ts";

/** What the agent is told when a call is refused. Uses the built-in prompt if the project's lacks this reason. */
export async function refusalText(dir: string, why: string): Promise<string> {
  const { readPrompts } = await import("../config/prompts.ts");
  return readPrompts(dir)("refusal", { why }) || readPrompts(shipped())("refusal", { why });
}
