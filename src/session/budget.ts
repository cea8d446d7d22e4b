import { join } from "node:path";
import { z } from "zod";
import { FILES, inStore, readText } from "../base/files.ts";
import type { Next } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { parseTyped } from "../base/schema.ts";
import { dollars } from "../base/text.ts";
import { writeText } from "../base/write.ts";

export const Limits = z.object({ enabled: z.boolean(), maxActions: z.number(), maxCostUsd: z.number() });
export type Limits = z.output<typeof Limits>;

/** The default limits: `ATTENDED` in the user's own session, and `UNATTENDED` for a loop that nobody watches. */
export const ATTENDED: Limits = { enabled: false, maxActions: 200, maxCostUsd: 2 };
const UNATTENDED: Limits = { enabled: true, maxActions: 2000, maxCostUsd: 20 };

export const Spent = z.object({
  actions: z.number(),
  tokens: z.number(),
  costUsd: z.number(),
  /** A model with no price was used, so the cost is too low. */
  unpriced: z.boolean(),
});
export type Spent = z.output<typeof Spent>;

/** The tokens and cost of one call to a model. */
export interface Usage {
  tokens: number;
  costUsd: number;
}

export const NOTHING_SPENT: Spent = { actions: 0, tokens: 0, costUsd: 0, unpriced: false };

/** The value of a limit that is off while the other limit is on. */
export const NO_LIMIT = Number.MAX_SAFE_INTEGER;

export const addSpent = (one: Spent, other: Spent): Spent => ({
  ...addUsage(one, other),
  actions: one.actions + other.actions,
  unpriced: one.unpriced || other.unpriced,
});

export const addAction = (spent: Spent): Spent => ({ ...spent, actions: spent.actions + 1 });

export const addUsage = (spent: Spent, { tokens, costUsd }: Usage): Spent => ({
  ...spent,
  tokens: spent.tokens + tokens,
  costUsd: Math.round((spent.costUsd + costUsd) * 1e8) / 1e8,
  unpriced: spent.unpriced || (tokens > 0 && costUsd === 0),
});

export const actionsSpent = (spent: Spent, limits?: Limits): boolean =>
  Boolean(limits?.enabled && spent.actions >= limits.maxActions);

export const costSpent = (spent: Spent, limits?: Limits): boolean =>
  Boolean(limits?.enabled && spent.costUsd >= limits.maxCostUsd);

export function describeBudget(limits: Limits, spent: Spent): string {
  const of = (limit: number, text: string): string => (limits.enabled && limit < NO_LIMIT ? ` of ${text}` : "");
  const actions = of(limits.maxActions, `${limits.maxActions}`);
  const cost = of(limits.maxCostUsd, dollars(limits.maxCostUsd));
  const line = `${spent.actions}${actions} actions, ${spent.tokens.toLocaleString("en")} tokens, ${dollars(spent.costUsd)}${cost}`;
  const unpriced = spent.unpriced ? " The model has no price, so its cost is not counted." : "";
  return `Spent ${line}.${limits.enabled ? "" : " No spending limit."}${unpriced}`;
}

/** The command to offer beside `describeBudget` while there is no limit. */
export const budgetCommands = ({ enabled, maxActions, maxCostUsd }: Limits): Next[] =>
  enabled
    ? []
    : [{ command: "budget", args: "on", purpose: `set a limit of ${maxActions} actions and ${dollars(maxCostUsd)}` }];

/** What `/loop_budget` has set. It wins over the config, for this loop and later ones. */
export const Override = z.object({
  enabled: z.boolean().optional(),
  maxActions: z.int().positive().optional(),
  maxCostUsd: z.number().positive().optional(),
});
export type Override = z.output<typeof Override>;

/** The budget that the user has set for a project: in its config, and then with `/loop_budget`. */
export const chosenBudget = (dir: string, configured: Override): Override => ({ ...configured, ...readOverride(dir) });

/** A user who has switched the budget on has chosen the lower limits, for unattended loops too. */
export const unattendedDefaults = (chosen: Override): Limits => (chosen.enabled ? ATTENDED : UNATTENDED);

/** Names the limits of an unattended loop, unless the user has switched the budget on or off. */
export function describeUnattended(subject: string, chosen: Override): string | undefined {
  if (chosen.enabled !== undefined) return undefined;
  const { maxActions, maxCostUsd } = { ...UNATTENDED, ...chosen };
  const limits = `${dollars(maxCostUsd)} or ${maxActions.toLocaleString("en")} actions`;
  return `${subject} stops at ${limits}. To change that, set "budget" in ${FILES.config}.`;
}

const amount = (pattern: RegExp, expected: string): z.ZodType<number> =>
  z
    .string()
    .regex(pattern, expected)
    .transform((text) => Number(text.replace("$", "")))
    .pipe(z.number().positive(expected));

const Arguments = z.strictObject({
  action: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["on", "off", "set"]))
    .default("set"),
  maxActions: amount(/^\d{1,15}$/, "expected a whole number above 0").optional(),
  maxCostUsd: amount(/^\$?(\d{1,15}(\.\d*)?|\.\d+)$/, "expected dollars above 0, such as 5.00").optional(),
});

/** Reads `action=set maxActions=500 maxCostUsd=5.00`. */
export function parseOverride(text: string): Override {
  const pairs = text
    .trim()
    .replace(/\s*=\s*/g, "=")
    .split(/\s+/)
    .map((word) => {
      const [key = "", ...value] = (word.includes("=") ? word : `action=${word}`).split("=");
      return [
        Object.keys(Arguments.shape).find((known) => known.toLowerCase() === key.toLowerCase()) ?? key,
        value.join("="),
      ];
    });
  const { action, ...limits } = parseTyped(Arguments, Object.fromEntries(pairs), () => "The budget is unchanged");
  if (action === "set" && Object.keys(limits).length === 0)
    throw new Problem("The budget is unchanged: set needs a limit, such as maxActions=500 maxCostUsd=5.00");
  return { ...limits, enabled: action !== "off" };
}

export function readOverride(dir: string): Override {
  const file = `${FILES.store}/budget.json`;
  try {
    return Override.parse(JSON.parse(readText(join(dir, file)) ?? "{}"));
  } catch {
    throw new Problem(`${file} cannot be read. Delete it, and set the budget again.`);
  }
}

export const writeOverride = (dir: string, override: Override): void =>
  writeText(inStore(dir, "budget.json"), JSON.stringify(override));
