import type { Config } from "../config/config.ts";

/** A part that a model plays in a loop. */
export interface Role {
  /** Its keys under `models` in the config. The first that is set counts. */
  models: Exclude<keyof Config["models"], "fallback">[];
  /** It works in a new session, where it can only read. Otherwise it works in the loop's session. */
  ownSession: boolean;
  /** The tag of the states in which it works, and the tools of LoopCraft's that are offered there. */
  tag: string;
  tools: string[];
}

export const ROLES = {
  tester: { models: ["test", "plan"], ownSession: true, tag: "specifying", tools: ["loop_spec"] },
  planner: { models: ["plan"], ownSession: false, tag: "planning", tools: ["loop_plan", "loop_report"] },
  agent: {
    models: ["execute"],
    ownSession: false,
    tag: "executing",
    tools: ["loop_report", "loop_stop_servers", "loop_restore"],
  },
  reviewer: { models: ["review"], ownSession: true, tag: "running", tools: [] },
} satisfies Record<string, Role>;

/** The chart names who asks a model: a role, or a stage. Every stage asks as the reviewer. */
export const roleOf = (asker: string): Role => ROLES[asker as keyof typeof ROLES] ?? ROLES.reviewer;
