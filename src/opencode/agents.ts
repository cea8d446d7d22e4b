import { Problem, unknown } from "../base/problem.ts";

interface Rule {
  action: string;
  resource: string;
  effect: string;
}

export const NO_PROVIDER = "OpenCode has no provider. Add one with `opencode auth login`.";

/** Throws unless the agent's rules let it edit files, and each model is known. The last rule that matches wins. */
export function requireAgentAndModels(agent: string, rules: readonly Rule[], models: string[], known: string[]): void {
  const general = rules.filter(({ action, resource }) => ["edit", "*"].includes(action) && resource === "*");
  if (general.at(-1)?.effect === "deny")
    throw new Problem(
      `The agent "${agent}" may not edit files. Switch to an agent that may, such as "build" (Tab), and try again.`,
    );
  if (known.length === 0) throw new Problem(NO_PROVIDER);
  const absent = models.find((model) => !known.includes(model));
  if (absent)
    throw new Problem(`OpenCode has an ${unknown("model", absent, known)} \`opencode models\` lists them all.`);
}

/** The rules of a session that may use only these tools and `loop_spec`, and may read no `.env` file. */
export const readOnlyRules = (tools: string[]): (Rule & { effect: "allow" | "deny" })[] => [
  { action: "*", resource: "*", effect: "deny" },
  ...[...tools, "loop_spec"].map((action) => ({ action, resource: "*", effect: "allow" as const })),
  { action: "read", resource: "*.env*", effect: "deny" },
];

/** Splits `provider/model`. A model's own name may have slashes. */
export function splitModel(model: string): { provider: string; name: string } {
  const [provider = "", ...name] = model.split("/");
  return { provider, name: name.join("/") };
}
