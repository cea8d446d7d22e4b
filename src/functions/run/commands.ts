import { asTyped } from "../../base/command.ts";
import { cut } from "../../base/excerpt.ts";
import { union } from "../../base/lists.ts";
import { type Condition, leaves } from "../../chart/condition.ts";
import type { SessionEnvironment } from "../environment.ts";
import type { FunctionRun } from "./run.ts";

// The user's own commands, which `command_succeeds(…)` asks about.

const OUTPUT_CHARACTERS = 4000;

export const isCommand = (name: string): boolean => name === "command_succeeds" || name === "command_fails";

/**
 * Rewrites `not command_succeeds` as `command_fails`, and the reverse. A command that has not run has neither succeeded
 * nor failed, so a plain "not" would wrongly be true.
 */
export function withoutNegatedCommands(condition: Condition, isNegated = false): Condition {
  if ("not" in condition) {
    const inner = withoutNegatedCommands(condition.not, !isNegated);
    return "name" in condition.not && "not" in inner ? inner.not : { not: inner };
  }
  if ("all" in condition) return { all: condition.all.map((part) => withoutNegatedCommands(part, isNegated)) };
  if ("any" in condition) return { any: condition.any.map((part) => withoutNegatedCommands(part, isNegated)) };
  if (!isNegated || !isCommand(condition.name)) return condition;
  return { not: { ...condition, name: condition.name === "command_fails" ? "command_succeeds" : "command_fails" } };
}

/** The commands in the conditions that apply in the function's current phase. */
export function commandsOf(run: FunctionRun): string[] {
  const { transitions, observe } = run.definition;
  const conditions = [run.awaited, ...[...transitions, ...observe].map(({ when }) => when)];
  const all = conditions.flatMap((each) => (each ? leaves(each) : []));
  return union(all.flatMap(({ name, arg = "" }) => (isCommand(name) ? arg : [])));
}

/** Passes each param as an environment variable, so that the shell never splits or runs its value. */
function withParams(
  template: string,
  params: Record<string, string>,
): { command: string; env: Record<string, string> } {
  const keys = Object.keys(params);
  const variable = (key: string): string => `LOOPCRAFT_PARAM_${keys.indexOf(key) + 1}`;
  const command = template.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\\'"]+/gs, (piece) => {
    const [before, after] = { '"': ["", ""], "'": [`'"`, `"'`] }[piece[0] ?? ""] ?? ['"', '"'];
    return piece.replace(/(?<!\$)\{([^{}\s]+)\}/g, (whole, key: string) =>
      keys.includes(key) ? `${before}\${${variable(key)}}${after}` : whole,
    );
  });
  return { command, env: Object.fromEntries(keys.map((key) => [variable(key), params[key] ?? ""])) };
}

export async function runCommands(
  runs: FunctionRun[],
  environment: SessionEnvironment,
  signal?: AbortSignal,
): Promise<void> {
  for (const run of runs) {
    const commands: FunctionRun["memory"]["commands"] = {};
    for (const template of commandsOf(run)) {
      const { runShell } = await import("../../base/shell.ts");
      const { maskIn } = await import("../../verify/secrets.ts");
      const { command, env } = withParams(asTyped(template), run.memory.params);
      const timeoutMs = environment.config().checkTimeoutSeconds * 1000;
      environment.toast(`Running ${template}`);
      const mask = (text: string): Promise<string> => maskIn(environment.dir, text);
      const { outcome, output } = await runShell(command, { cwd: environment.dir, env, timeoutMs, signal, mask });
      const said = outcome === "timeout" ? `${output}\nThe command timed out.` : output;
      commands[template] = { succeeded: outcome === "passed", output: cut(said.trim(), OUTPUT_CHARACTERS) };
    }
    if (Object.keys(commands).length > 0) run.learn({ commands });
  }
}
