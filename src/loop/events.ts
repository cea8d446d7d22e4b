import { z } from "zod";
import { Override, Spent, type Usage } from "../session/budget.ts";
import type { AgentModel, Ending } from "../session/host.ts";
import type { Results } from "../verify/evidence.ts";
import type { Verdict } from "../verify/verdict.ts";
import type { LoopContext, Patch, Report } from "./context.ts";
import type { Plan } from "./plan/steps.ts";

/** What an actor's result carries for the transition that follows, and no further. */
export interface Carried {
  /** For the user. */
  news?: string;
  /** The files with the whole output of the checks that `news` is about. */
  logs?: string[];
  ending?: Ending;
  /** One that is not about a step's attempt. */
  verdict?: Verdict;
  results?: Results;
}

export interface Result extends Carried {
  outcome: string;
  patch?: Patch;
}

/** Who gave a command, and where. */
export interface Caller {
  session: string;
  agentModel: AgentModel;
}

/** A merge of the base that landing could not make by itself, and why. */
export const Merge = z.object({ commit: z.string(), why: z.string() });
type Merge = z.output<typeof Merge>;

/** What another process may ask of the one that runs a loop. */
export const Request = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["pause", "stop", "skip"]) }),
  z.object({ type: z.literal("hint"), text: z.string() }),
  z.object({ type: z.literal("rollback"), step: z.number().optional() }),
  z.object({ type: z.literal("budget"), override: Override }),
  z.object({ type: z.literal("shared"), shared: z.object({ others: Spent }) }),
]);
export type Request = z.output<typeof Request>;

export type LoopEvent =
  | ({ type: "approve" | "resume" | "skip" } & Caller)
  | ({ type: "rollback"; step?: number } & Caller)
  | ({ type: "merge"; merge: Merge } & Caller)
  | { type: "pause" | "stop" }
  /** A turn that the user began is about to use a tool that can write. */
  | { type: "chat" }
  /** OpenCode is ending; or it has ended without a word, and was last seen alive `at` this time. */
  | { type: "restart"; at?: number }
  | { type: "fault"; error: unknown }
  | { type: "hint" | "user_message"; text: string }
  | { type: "budget"; override: Override }
  | { type: "shared"; shared: LoopContext["spending"]["shared"] }
  | ({ type: "usage"; ours: boolean } & Usage)
  | { type: "action"; tool: string }
  | { type: "asked"; id: string; text: string }
  | { type: "answered" | "refused"; id: string }
  | { type: "plan"; plan: Plan }
  | { type: "report"; report: Report };

type Fields<Each> = (Each extends unknown ? (fields: Omit<Each, "type">) => void : never) extends (
  fields: infer All,
) => void
  ? All
  : never;

/** An event as a word sees it. The chart uses each word only on the events whose fields it reads. */
export type Event = Fields<LoopEvent> & { type: string; output?: Result };
