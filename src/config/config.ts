import { join } from "node:path";
import { z } from "zod";
import { asTyped } from "../base/command.ts";
import { FILES, readTyped } from "../base/files.ts";
import { readJson } from "../base/json.ts";
import { orNothing } from "../base/problem.ts";
import { parseTyped } from "../base/schema.ts";

const count = z.int().positive();
const command = z.string().trim().min(1, "expected a command").overwrite(asTyped);
export const ModelName = z.string().regex(/^[^/\s]+\/\S+$/, "expected provider/model");

// JSON reads "\b" as a backspace. No line of code has a backspace, so the user meant a word boundary.
const pattern = z
  .string()
  .overwrite((source) => source.replaceAll("\b", "\\b"))
  .refine((source) => orNothing(() => new RegExp(source)), "expected a regular expression");

const names = z.array(z.string().trim().min(1, "expected a name")).optional();

/** What the sandbox allows besides its defaults. */
const Allowed = z.strictObject({ write: names, read: names, sockets: names, env: names });
export type Allowed = z.output<typeof Allowed>;

export const LANDING_METHODS = ["merge", "rebase", "squash"] as const;
export type LandingMethod = (typeof LANDING_METHODS)[number];

// The upper bounds keep each time within what a timer can hold.
export const Config = z.strictObject({
  $schema: z.string().optional(),
  checks: z.record(z.string(), command).optional().describe("Commands by name. By default, LoopCraft finds them."),
  checkTimeoutSeconds: z
    .number()
    .positive()
    .max(86_400)
    .default(600)
    .describe("A check may run for at least this long."),
  turnTimeoutMinutes: z.number().positive().max(10_080).default(60).describe("A longer turn is stopped."),
  maxAttempts: count.default(5).describe("Attempts at a step before the loop pauses."),
  oscillation: z
    .strictObject({ window: count.default(20), repeats: count.min(2).default(3) })
    .prefault({})
    .describe("Pause when one failure comes `repeats` times among the last `window`."),
  onFailure: z
    .enum(["ask", "rollback", "skip"])
    .default("ask")
    .describe("A failed or blocked step pauses the loop, is rolled back first, or is rolled back and skipped."),
  onDoubt: z
    .enum(["ask", "flag"])
    .optional()
    .describe("Whether an unresolved doubt pauses the loop, or is committed with a flag as in a background loop."),
  acceptance: z
    .boolean()
    .default(true)
    .describe("Have a tester write tests from the goal before the work, and run them after the last step."),
  experiments: z.boolean().default(true).describe("Run old and new tests, a clean copy and mutants, in a copy."),
  mutants: z.int().nonnegative().max(1000).default(8).describe("The most deliberate faults to try at the end."),
  setup: z
    .string()
    .trim()
    .optional()
    .describe(
      "Installs the packages in a worktree or copy. By default, the lockfile decides. An empty command skips this.",
    ),
  sandbox: z
    .union([z.boolean(), Allowed], "expected true, false, or an object with write, read, sockets or env")
    .default(true)
    .describe("Confine the agent's commands, the checks and git's hooks. An object lists what else they may use."),
  concurrentChecks: count.max(100).default(1).describe("How many of a repository's loops may run a check at once."),
  architecture: z
    .enum(["commit", "private"])
    .default("commit")
    .describe("Whether a new ARCHITECTURE.md is committed. A background loop never commits it."),
  land: z
    .enum(LANDING_METHODS)
    .optional()
    .describe("How a background loop lands. The default is merge, or rebase where git's merge.ff is only."),
  autoApprove: z.boolean().default(false).describe("Start on the plan without /loop_approve."),
  freshContext: z.boolean().default(true).describe("Leave finished steps out of the model's context."),
  budget: z
    .strictObject({
      enabled: z.boolean().optional(),
      maxActions: count.optional(),
      maxCostUsd: z.number().positive().optional(),
    })
    .prefault({})
    .describe(
      "Limits on tool calls and cost. Unless `enabled` is given, only an unattended loop has limits. /loop_budget wins over these.",
    ),
  review: z.boolean().default(false).describe("Have a model review each diff against ARCHITECTURE.md."),
  rules: z
    .array(
      z.strictObject({ pattern, message: z.string(), files: z.union([z.string(), z.array(z.string())]).optional() }),
    )
    .default([])
    .describe("Patterns that no changed line may match."),
  models: z
    .strictObject({
      test: ModelName.optional(),
      plan: ModelName.optional(),
      execute: ModelName.optional(),
      review: ModelName.optional(),
      fallback: z.union([ModelName, z.array(ModelName)]).optional(),
    })
    .default({})
    .describe(
      "Models for the loop's own prompts. The default is your selected model, and for `test` the planner's. The `fallback` models take over while a model is rate limited or overloaded.",
    ),
  notify: command.optional().describe("Gets the status as JSON on its input when the loop waits or ends."),
  roles: z.record(z.string(), z.string()).default({}).describe("The folder of each agent's functions."),
  disable_functions: z.array(z.string()).default([]).describe("Functions that cannot be activated."),
  continuation: z
    .strictObject({
      max: z.int().nonnegative().default(25),
      cooldownSeconds: z.number().nonnegative().max(3600).default(2),
    })
    .prefault({})
    .describe("Limits on the functions' own prompts."),
});
export type Config = z.output<typeof Config>;

type Layer = Record<string, unknown>;

/** These keys are merged one level down, so that the file can set one limit and leave the rest. */
const GROUPS = ["oscillation", "budget", "models", "continuation"];

export function parseConfig(file: string, text: string): Layer {
  const { data = {}, at } = readJson(file, text);
  parseTyped(Config, data, at);
  return data as Layer;
}

/** Warnings for values that load, but are read differently from how they were typed. */
export function warningsOf(file: string, text: string): string[] {
  const { data, at } = readJson(file, text);
  return ((data as Partial<Config> | undefined)?.rules ?? []).flatMap(({ pattern }, index) =>
    pattern.includes("\b")
      ? `${at(["rules", index, "pattern"])}: in JSON, "\\b" is a backspace. It is taken for a word's boundary, which is written "\\\\b".`
      : [],
  );
}

/** Merges the settings. The project's config file wins over the plugin's options, and those win over the defaults. */
export function readConfig(dir: string, options: Layer = {}): Config {
  parseTyped(Config, options, () => "LoopCraft's options in opencode.json");
  const file = parseConfig(FILES.config, readTyped(join(dir, FILES.config)) ?? "");
  const groups = GROUPS.map((key) => [key, { ...(options[key] as Layer), ...(file[key] as Layer) }]);
  return Config.parse({ ...options, ...file, ...Object.fromEntries(groups) });
}
