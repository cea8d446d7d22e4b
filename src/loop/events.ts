import { z } from "zod";
import { Override, Spent, type Usage } from "../session/budget.ts";
import type { AgentModel, Ending } from "../session/host.ts";
import type { Results } from "../verify/evidence.ts";
import type { Spec } from "../verify/requirements/spec.ts";
import type { Verdict } from "../verify/verdict.ts";
import type { AgentReport, LoopContext, Patch } from "./context.ts";
import type { LaterVerdict } from "./later.ts";
import { type Plan, Step } from "./plan/steps.ts";

/** The part of an actor's result that only the next transition reads. It is not stored. */
export interface ActorNews {
  /** For the user. */
  news?: string;
  /** The files with the whole output of the checks that `news` is about. */
  logs?: string[];
  ending?: Ending;
  /** A verdict that is not about a step's attempt. */
  verdict?: Verdict;
  results?: Results;
}

export interface Result extends ActorNews {
  outcome: string;
  patch?: Patch;
}

/** Who gave a command, and where. */
export interface Caller {
  session: string;
  agentModel: AgentModel;
}

/** More steps for a loop that has ended. With none, only the final checks are run. */
export const Extension = z.object({
  steps: z.array(
    Step.pick({ title: true, details: true, merges: true, mergeBases: true, revises: true, optional: true }),
  ),
  /** For a merge: the ids of the failures that the base has too. */
  failingOnBase: z.array(z.string()).optional(),
  /** For a revision: what the user wrote, which the tester reads first, and the ticket's new text if it has one. */
  revision: z.string().optional(),
  goal: z.string().optional(),
  /** The ids of the comments and failures that a revision is about. */
  handles: z.array(z.string()).optional(),
});
export type Extension = z.output<typeof Extension>;

/** What another process may ask of the one that runs a loop. */
export const Request = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["pause", "stop", "skip"]) }),
  z.object({ type: z.literal("hint"), text: z.string() }),
  z.object({ type: z.literal("rollback"), step: z.number().optional() }),
  z.object({ type: z.literal("budget"), override: Override }),
  z.object({
    type: z.literal("shared"),
    shared: z.object({ others: Spent }).optional(),
    limits: Override.optional(),
    hints: z.array(z.string()).optional(),
  }),
]);
export type Request = z.output<typeof Request>;

export type LoopEvent =
  | ({ type: "approve" | "approve_plan" | "resume" | "skip" } & Caller)
  | ({ type: "rollback"; step?: number } & Caller)
  | ({ type: "extend"; title?: string } & Extension & Caller)
  /** The gate has judged commits that reached the branch after the loop's end. The base's may have changed protected files. */
  | { type: "judged"; verdicts: LaterVerdict[]; protectedFiles?: LoopContext["workspace"]["protectedFiles"] }
  | { type: "pause" | "stop" }
  /** A turn that the user began is about to use a tool that can write. */
  | { type: "chat" }
  /** OpenCode is ending. If it was killed instead, `at` is when it was last known to be alive. */
  | { type: "restart"; at?: number }
  | { type: "fault"; error: unknown }
  | { type: "hint" | "user_message"; text: string }
  | { type: "budget"; override: Override }
  /** A fleet's run shares its limits and hints too. They replace the loop's own. */
  | { type: "shared"; shared?: LoopContext["spending"]["shared"]; limits?: Override; hints?: string[] }
  | ({ type: "usage"; ours: boolean; isTesters?: boolean } & Usage)
  | { type: "action"; tool: string }
  | { type: "asked"; id: string; text: string }
  | { type: "answered" | "refused"; id: string }
  | { type: "spec"; spec?: Spec; refusal?: string }
  | { type: "plan"; plan: Plan; assumptions?: string[] }
  | { type: "report"; report: AgentReport };

type Fields<Each> = (Each extends unknown ? (fields: Omit<Each, "type">) => void : never) extends (
  fields: infer All,
) => void
  ? All
  : never;

/** An event as guards and actions see it. The chart uses each of them only on events that have the fields it reads. */
export type Event = Fields<LoopEvent> & { type: string; output?: Result };
