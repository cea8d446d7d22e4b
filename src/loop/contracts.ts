import type { ActorContract, Contract, Declared, GuardContract } from "../chart/contract.ts";
import type { Group, LoopContext, Patch } from "./context.ts";
import type { Environment } from "./environment.ts";
import type { Carried, Event, Result } from "./events.ts";

/** What the proofs follow through the chart. */
type Fact =
  /** The user has just typed /loop_approve. */
  | "user_approval"
  /** That, or `autoApprove` is on; and with it, that nothing but a plan is approved unread. */
  | "consent"
  | "nothing_unread"
  | "approved"
  | "within_budget"
  | "cost_watched"
  | "action_left"
  /** The files are hashed; and the stages that this hash has passed. */
  | "collected"
  | "inspected"
  | "checked"
  | "experimented"
  | "asked"
  | "weighed"
  | "reviewed"
  | "final_checked"
  | "concluded";

type Bound =
  | "attempts"
  | "plan_retries"
  | "patience"
  | "models"
  | "reruns"
  | "rejudgings"
  | "questions"
  | "steps"
  | "extra_steps"
  | "baseline";

export type Terms = Partial<
  Record<"needs" | "ensures" | "invalidates", Fact[]> & Record<"checks" | "spends" | "resets", Bound[]>
>;

export const VERIFIED: Fact[] = ["inspected", "checked", "experimented", "asked", "weighed", "reviewed"];

/** What no longer holds once the files may have changed. */
export const ABOUT_THE_FILES: Fact[] = ["collected", ...VERIFIED, "final_checked", "concluded"];

type Word<Answer> = (context: LoopContext, event: Event, arg: string) => Answer;

export type Guard = Declared<Word<boolean>, GuardContract>;
export type Update = Declared<Word<Patch>, Contract>;

export const guard = (
  contract: GuardContract & Partial<Record<"ifTrue" | "ifFalse", Terms>>,
  test: Word<boolean>,
): Guard => Object.assign(test, { contract });

export const update = (contract: Terms, change: Word<Patch>): Update => Object.assign(change, { contract });

type Outcomes = Record<string, Terms & { writes: Group[] }>;

/** One of the outcomes, with a patch to the groups that it writes and to no other. */
export type ResultOf<Its extends Outcomes> = {
  [Name in keyof Its]: Carried & {
    outcome: Name;
    patch?: Pick<Patch, Its[Name]["writes"][number]> &
      Partial<Record<Exclude<Group, Its[Name]["writes"][number]>, never>>;
  };
}[keyof Its];

/** An actor may be cut short and run again, so each leaves the world fit for that. */
export interface LoopActor {
  contract: ActorContract;
  /** A restored loop need not know that this actor began, so the actor does not wait for a save. */
  needsNoSave?: boolean;
  run(environment: Environment, context: LoopContext, signal: AbortSignal): Promise<Result>;
}

export const actor = <const Its extends Outcomes>({
  run,
  needsNoSave,
  ...contract
}: Terms & {
  outcomes: Its;
  needsNoSave?: boolean;
  run(environment: Environment, context: LoopContext, signal: AbortSignal): Promise<ResultOf<NoInfer<Its>>>;
}): LoopActor => ({ contract, needsNoSave, run: run as LoopActor["run"] });
