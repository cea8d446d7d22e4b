import type { ActorContract, Contract, Declared, GuardContract } from "../chart/contract.ts";
import type { Group, LoopContext, Patch } from "./context.ts";
import type { Environment } from "./environment.ts";
import type { ActorNews, Event, Result } from "./events.ts";

/** What the proofs follow through the chart. */
type Fact =
  /** The user has just typed /loop_approve. */
  | "user_approval"
  /** The user has typed /loop_approve, or has given `autoApprove` or `--yes`. */
  | "consent"
  /** The user has read the proposal, or it is nothing but a plan. */
  | "nothing_unread"
  /** The tester has had its turn, or is not due. */
  | "specified"
  | "approved"
  | "within_budget"
  | "cost_watched"
  | "action_left"
  /** Who owns a change that is made now. Each handover records the files. */
  | "loop_has_files"
  | "user_has_files"
  | "backed_up"
  | "baseline_taken"
  /** The files are hashed into a tree. */
  | "collected"
  /** A stage has judged that tree, or is not due. At a step it has passed too. */
  | "judged"
  | `judged(${string})`
  | "no_refusal"
  | "agent_asked"
  | "doubts_resolved"
  | "concluded";

type Limit =
  | "attempts"
  | "plan_retries"
  | "retry_time"
  | "models"
  | "reruns"
  | "rejudgings"
  | "questions"
  | "steps"
  | "extra_steps"
  | "repairs"
  | "baseline";

export type Terms = Partial<
  Record<"needs" | "ensures" | "invalidates", Fact[]> & Record<"checks" | "spends" | "resets", Limit[]>
>;

/** What is no longer true once the files may have changed. */
export const ABOUT_THE_FILES: Fact[] = [
  "collected",
  "judged",
  "no_refusal",
  "agent_asked",
  "doubts_resolved",
  "concluded",
];

/** What all work on the steps needs. */
export const READY: Fact[] = ["approved", "loop_has_files", "backed_up", "baseline_taken"];

/** A model's turn needs a look at the budget before it, and a watch on the cost during it. */
export const MODEL_CALL: Fact[] = ["within_budget", "cost_watched"];

export const HANDS_OVER = { ensures: ["user_has_files"], invalidates: ["loop_has_files"] } satisfies Terms;

type Implementation<Answer> = (context: LoopContext, event: Event, arg: string) => Answer;

export type Guard = Declared<Implementation<boolean>, GuardContract>;
export type Update = Declared<Implementation<Patch>, Contract>;

export const guard = (
  contract: GuardContract & Partial<Record<"ifTrue" | "ifFalse", Terms>>,
  test: Implementation<boolean>,
): Guard => Object.assign(test, { contract });

export const update = (contract: Terms, change: Implementation<Patch>): Update => Object.assign(change, { contract });

type Outcomes = Record<string, Terms & { writes: Group[] }>;

/** One of the outcomes. Its patch may change only the groups of the context that the outcome `writes`. */
export type ResultOf<Its extends Outcomes> = {
  [Name in keyof Its]: ActorNews & {
    outcome: Name;
    patch?: Pick<Patch, Its[Name]["writes"][number]> &
      Partial<Record<Exclude<Group, Its[Name]["writes"][number]>, never>>;
  };
}[keyof Its];

type Run<Output> = (
  environment: Environment,
  context: LoopContext,
  signal: AbortSignal,
  arg: string,
) => Promise<Output>;

/** An actor may be cut short at any point and run again, and must be written for that. */
export interface LoopActor {
  contract: ActorContract;
  /** True if a restored loop need not know that the actor began. The actor then does not wait for a save. */
  needsNoSave?(context: LoopContext, arg: string): boolean;
  run: Run<Result>;
}

export const actor = <const Its extends Outcomes>({
  run,
  needsNoSave,
  ...contract
}: Terms &
  Pick<LoopActor, "needsNoSave"> & {
    outcomes: Its;
    tags?: string[];
    run: Run<ResultOf<NoInfer<Its>>>;
  }): LoopActor => ({ contract, needsNoSave, run: run as LoopActor["run"] });
