import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../base/files.ts";
import { union } from "../../base/lists.ts";
import { orNothing, Problem, unknown } from "../../base/problem.ts";
import type { Reference } from "../../chart/condition.ts";
import type { Definition } from "../load/definition.ts";
import { ARTIFACT_NAME, ARTIFACT_RULE } from "../load/schema.ts";
import { openBoxes } from "./blocks.ts";
import { fill } from "./params.ts";
import type { SessionStore } from "./session-store.ts";
import type { Memory } from "./stored.ts";
import { toolNamed } from "./tool-names.ts";

/** All that a condition can ask about. */
export interface Scope {
  definition: Definition;
  memory: Memory;
  sessionStore: SessionStore;
}

const PLAN_FOLDERS = [".opencode/plans", ".rolebox/plans"];

/** The tags that `evidence_met` waits for. */
export const evidenceTags = ({ requires_evidence, observe }: Definition): string[] =>
  union(requires_evidence.length > 0 ? requires_evidence : observe.flatMap((each) => each.set_evidence));

export const missingEvidence = (tags: string[], { evidence }: Memory): string[] =>
  tags.filter((tag) => !Object.hasOwn(evidence, tag));

export const artifactOf = ({ definition, memory, sessionStore }: Scope, name: string): string | undefined =>
  sessionStore.read(name, definition.name, memory.since);

/** The user's answer in this turn, if it came after both the activation and the latest artifact. */
function answer({ memory, sessionStore: { message, capturedAt } }: Scope): string | undefined {
  return message && message.at > Math.max(memory.since, capturedAt) ? message.answer : undefined;
}

function todosComplete(scope: Scope): boolean {
  const { openTodos } = scope.memory;
  const open = openTodos.length > 0 ? openTodos : openBoxes(artifactOf(scope, "plan") ?? "");
  return open.length > 0 && !open.includes(true);
}

function stateEquals({ memory: { state, params } }: Scope, arg: string): boolean {
  const read = (side: string): string => fill(side.trim().replace(/^(["'])(.*)\1$/s, "$2"), params);
  const key = read(arg.slice(0, arg.indexOf("=")));
  const value = read(arg.slice(arg.indexOf("=") + 1));
  const actual = Object.hasOwn(state, key) ? state[key] : undefined;
  return actual !== undefined && (typeof actual === "string" ? actual : JSON.stringify(actual)) === value;
}

/** The name is compared with the folder's files, and never used as a path, so it cannot leave the folder. */
const hasOpenPlan = (folder: string, name: string): boolean =>
  readdirSync(folder)
    .filter((file) => (name ? [`${name}.md`, name].includes(file.toLowerCase()) : /\.md$/i.test(file)))
    .some((file) => openBoxes(readText(join(folder, file)) ?? "").includes(true));

const filled = ({ memory }: Scope, arg: string): string => fill(arg, memory.params).toLowerCase();

/** An empty param leaves its `{placeholder}` in the argument. Treat that as no name. */
const planName = (scope: Scope, arg: string): string => filled(scope, arg).replace(/^\{.*\}$/, "");

export const CONDITIONS: Record<string, (scope: Scope, arg: string) => boolean> = {
  user_approval: (scope) => (answer(scope) ?? "no") !== "no",
  user_confirmed: (scope) => answer(scope) === "yes",
  artifact_exists: (scope, arg) => Boolean(artifactOf(scope, filled(scope, arg))?.trim()),
  plan_todos_complete: todosComplete,
  evidence_met: ({ definition, memory }) => missingEvidence(evidenceTags(definition), memory).length === 0,
  tool_observed: (scope, arg) => scope.memory.tools.includes(toolNamed(filled(scope, arg))),
  signal_observed: (scope, arg) => scope.memory.signals.includes(filled(scope, arg)),
  turn_count: (scope, arg) => scope.memory.turns >= Number(filled(scope, arg)),
  state_eq: stateEquals,
  command_succeeds: ({ memory }, command) => memory.commands[command]?.succeeded === true,
  command_fails: ({ memory }, command) => memory.commands[command]?.succeeded === false,
  plan_incomplete: (scope, arg) =>
    PLAN_FOLDERS.some((folder) =>
      orNothing(() => hasOpenPlan(join(scope.sessionStore.dir, folder), planName(scope, arg))),
    ),
};

/** The conditions that only the user can make true. */
export const USER_CONDITIONS = ["user_approval", "user_confirmed"];

/** What each condition's argument must look like, with `1` standing in for a `{param}`. */
const ARGUMENTS: Record<string, [pattern: RegExp, advice: string]> = {
  artifact_exists: [ARTIFACT_NAME, `needs a name, as in artifact_exists(plan): ${ARTIFACT_RULE}`],
  tool_observed: [/./, "needs a tool's name, as in tool_observed(bash)"],
  signal_observed: [/./, "needs a type, as in signal_observed(answer)"],
  turn_count: [/^\d+$/, "needs a whole number, as in turn_count(3)"],
  state_eq: [/^[^=]+=/, "needs a key and a value, as in state_eq(mode=fast)"],
  command_succeeds: [/\S/, "needs a command, as in command_succeeds(npm test)"],
  command_fails: [/\S/, "needs a command, as in command_fails(npm test)"],
  plan_incomplete: [/^/, ""],
};

/** Throws unless the reference names a known condition (or one in `more`), and has the argument that it needs. */
export function requireCondition({ name, arg = "", at }: Reference, more: string[] = []): void {
  const known = [...Object.keys(CONDITIONS), ...more];
  if (!known.includes(name)) throw new Problem(`${at}: ${unknown("condition", name, known)}`);
  const [pattern, advice] = ARGUMENTS[name] ?? [/^$/, "takes no argument"];
  if (!pattern.test(arg.replace(/\{[^{}\s]+\}/g, "1"))) throw new Problem(`${at}: ${name} ${advice}.`);
}
