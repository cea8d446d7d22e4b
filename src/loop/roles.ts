import type { Config } from "../config/config.ts";

/** A part that a model plays in a loop. */
export interface Role {
  /** Its key under `models` in the config. */
  model: Exclude<keyof Config["models"], "fallback">;
  /** It works in a new session, where it can only read. Otherwise it works in the loop's session. */
  ownSession: boolean;
  /** The tag of the states in which it works, and the tools of LoopCraft's that are offered there. */
  tag: string;
  tools: string[];
}

export const ROLES = {
  planner: { model: "plan", ownSession: false, tag: "planning", tools: ["loop_plan", "loop_report"] },
  agent: {
    model: "execute",
    ownSession: false,
    tag: "executing",
    tools: ["loop_report", "loop_stop_servers", "loop_restore"],
  },
  reviewer: { model: "review", ownSession: true, tag: "running", tools: [] },
} satisfies Record<string, Role>;

/** The chart names who asks a model: a role, or a stage. Every stage asks as the reviewer. */
export const roleOf = (asker: string): Role => ROLES[asker as keyof typeof ROLES] ?? ROLES.reviewer;
