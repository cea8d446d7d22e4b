import { z } from "zod";
import { Problem } from "../base/problem.ts";
import { Config, type LandingMethod } from "../config/config.ts";
import { Override, parseOverride } from "../session/budget.ts";
import { Extension } from "./events.ts";
import { Plan } from "./plan/steps.ts";
import { Queue } from "./shared-budget.ts";
import { Carried, SharedByRun } from "./store/carried.ts";

/** Limits that hold for this loop alone, or for all the loops of its queue. */
const Spending = z.object({ limits: Override.optional(), queue: Queue.optional() });
export type Spending = z.output<typeof Spending>;

/** The commands after which the agent works. */
const AgentCommand = z.discriminatedUnion("type", [
  Spending.extend({
    type: z.literal("start"),
    goal: z.string(),
    /** A plan from the user. The agent then writes none. */
    plan: Plan.optional(),
    checks: Config.shape.checks,
    carried: Carried.optional(),
    /** Nobody watches the loop, so it has a budget unless the user has switched that off. */
    isUnattended: z.boolean().optional(),
    warning: z.string().optional(),
  }),
  Spending.extend({
    type: z.enum(["approve", "resume", "skip"]),
    /** The state that the user saw on the page. The command is refused if the loop has moved on. */
    shown: z.string().optional(),
    /** For `--yes`: approve a plan that has nothing else to read, and nothing but that. */
    planOnly: z.boolean().optional(),
  }),
  /** A landing or a revision sends this. No user types it. */
  Spending.extend({ type: z.literal("extend"), ...Extension.shape }),
]);
export type AgentCommand = z.output<typeof AgentCommand>;

export const LoopCommand = z.discriminatedUnion("type", [
  AgentCommand,
  z.object({ type: z.enum(["status", "pause", "stop"]) }),
  z.object({ type: z.literal("hint"), text: z.string() }),
  z.object({ type: z.literal("rollback"), step: z.number().optional() }),
  z.object({ type: z.literal("budget"), change: Override.optional() }),
  /** A landing sends this, for a stage that needs a reviewer. The reply is the reviewer's answer. */
  z.object({
    type: z.literal("review"),
    question: z.object({ stage: z.string(), prompt: z.string(), values: z.record(z.string(), z.unknown()) }),
  }),
  /** A fleet's worker sends this: all of the run's hints, its limits, and the part of those that is not this loop's. */
  SharedByRun.extend({ type: z.literal("share") }),
]);
export type LoopCommand = z.output<typeof LoopCommand>;

/** The commands for a background loop's branch. */
export type BranchCommand =
  | { type: "land"; method?: LandingMethod }
  | { type: "pr"; includeBase?: boolean; keepsClosed?: boolean }
  | { type: "drop" };

/** All that `send` takes. */
export type Command = LoopCommand | BranchCommand | { type: "revise"; text?: string; fromPr?: boolean };

/** The commands that a user types. */
export type CommandName = Exclude<LoopCommand["type"], "extend" | "review" | "share">;

function parseStep(text: string): number | undefined {
  if (!/^\s*\d{0,9}\s*$/.test(text)) throw new Problem("Give rollback a step's number, such as 2, or nothing.");
  return text.trim() ? Number(text) : undefined;
}

/** Builds a command from its name and the text that the user typed after the name. */
export function parseCommand(type: CommandName, text = ""): LoopCommand {
  if (type === "start") return { type, goal: text };
  if (type === "hint") return { type, text };
  if (type === "rollback") return { type, step: parseStep(text) };
  if (type === "budget") return { type, change: text.trim() ? parseOverride(text) : undefined };
  return { type };
}
